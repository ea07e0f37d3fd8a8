"""The formats and methods that other packages offer, as their entry points name them."""

from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from kgnli.pipeline.imports import files_run_by

FORMATS = "kgnli.formats"
METHODS = "kgnli.methods"


def offered(*groups: str) -> list[EntryPoint]:
    return [entry for group in groups for entry in entry_points(group=group)]


def package_of(entry: EntryPoint) -> str:
    return entry.module.partition(".")[0]


def plugin_files() -> dict[str, Path]:
    entries = offered(FORMATS, METHODS)
    return files_run_by((entry.module for entry in entries), set(map(package_of, entries)))
