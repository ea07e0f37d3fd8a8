"""One hash of all the code that a stage runs. DVC does not follow imports, so stages depend on this."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path

from kgnli.io.hashes import hash_path, hash_value
from kgnli.nli.models.registry import MODELS
from kgnli.pipeline import plugins
from kgnli.pipeline.imports import files_run_by
from kgnli.retrieval.methods.registry import METHODS

# The first only exports names. The second only says where things are and checks params, whose values reach a stage
# through DVC or its plan; it would lead to the options of every other stage.
_RUN_BY_NONE = ("kgnli", "kgnli.pipeline.workspace")

_hash_once = cache(hash_path)


def fingerprint(stage: str, *options: Mapping[str, object]) -> str:
    """Of the methods and models, only those count that the `options` name."""
    names = frozenset(name for each in options for name in _names_in(each))
    return hash_files(code_of(stage, names))


def hash_files(files: Mapping[str, Path]) -> str:
    return hash_value({name: _hash_once(file) for name, file in files.items()})


@cache
def code_of(stage: str, names: frozenset[str] = frozenset()) -> dict[str, Path]:
    members = {name: str(getattr(entry, "path", entry)) for name, entry in (*METHODS.items(), *MODELS.items())}
    unused = set(members.values()) - {path for name, path in members.items() if name in names}
    entries = plugins.offered(plugins.FORMATS) if stage == "ingest" else []
    entries += [entry for entry in _methods_offered() if entry.name in names]
    return files_run_by(
        [f"kgnli.pipeline.stages.{stage}", *(entry.module for entry in entries)],
        {"kgnli", *map(plugins.package_of, entries)},
        {*_RUN_BY_NONE, *unused},
    )


@cache
def _methods_offered() -> list[EntryPoint]:
    return plugins.offered(plugins.METHODS)


def _names_in(options: Mapping[str, object]) -> Iterator[str]:
    for key, value in options.items():
        if isinstance(value, Mapping):
            yield from _names_in(value)
        elif isinstance(value, str) and key.endswith(("method", "model")):
            yield value
