"""Refusing to write over what a user would miss. Every command and function that writes a file asks here first."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kgnli.io.errors import InputError
from kgnli.io.sources import split_member
from kgnli.pipeline.workspace import Workspace

_OF_A_WORKSPACE = (
    *("params.yaml", "dvc.yaml", "dvc.lock", "checksums.json", "studies/dvc.yaml", ".gitignore", ".dvcignore"),
    *("out", "metrics", "downloads", ".kgnli", ".dvc", ".git"),
)
# What a file that kgnli wrote has near its start.
_MARKS = {
    ".png": rb"\A\x89PNG.*Matplotlib",
    ".pdf": rb"\A%PDF.*Matplotlib",
    ".svg": rb"<svg.*Matplotlib",
    ".ttl": rb"\APREFIX e: <urn:kgnli:",
    ".graphml": rb'<graphml.*attr.name="premise"',
}
_OTHER_NAME = "Choose another name for it."


def check_output(path: Path, kind: str, inputs: Iterable[str | Path] = ()) -> None:
    """`kind` is the usual suffix of what will be written. Only an earlier output of that kind may be replaced."""
    check_place(path, inputs)
    if path.is_file() and path.stat().st_size and not _is_ours(path, kind):
        cause = f"this exists, and is no {kind[1:]} file that kgnli wrote"
        raise InputError(cause, "Choose another name for the output, or delete this file.", file=path)


def check_place(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """A file or folder to be written must not be, lie in or hold an input, or a part of a workspace."""
    target = path.expanduser().resolve()
    if any(_overlap(target, Path(split_member(each)[0])) for each in inputs):
        raise InputError("the output would overwrite an input", _OTHER_NAME, file=path)
    for workspace in filter(None, (Workspace.find(), Workspace.find(target.parent))):
        if any(_overlap(target, workspace.root / each) for each in _parts_of(workspace)):
            raise InputError("this belongs to the workspace", _OTHER_NAME, file=path)


def _overlap(target: Path, other: Path) -> bool:
    other = other.expanduser().resolve()
    is_same = target.exists() and other.exists() and target.samefile(other)  # As where case does not count.
    return is_same or target.is_relative_to(other) or other.is_relative_to(target)


def _parts_of(workspace: Workspace) -> Iterator[str]:
    yield from _OF_A_WORKSPACE
    params = workspace.params
    yield from (path for kg in params.kgs.values() for path in (kg.source, *kg.name_files))
    yield from (path for dataset in params.datasets.values() for path in dataset.splits.values())
    yield from (path for _, path, _ in params.vector_files())
    yield from (path for run in params.runs.values() for path in run.files)


def _is_ours(path: Path, kind: str) -> bool:
    if kind != ".parquet":
        with path.open("rb") as file:
            return bool(re.search(_MARKS[kind], file.read(1 << 20), re.DOTALL))
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        schema = pq.read_schema(path)
    except pa.ArrowException:
        return False
    return any(key.startswith(b"kgnli") for key in schema.metadata or ()) or "knowledge" in schema.names
