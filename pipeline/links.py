"""The links in `.kgnli/`, through which DVC sees the installed code and finds the command."""

import os
import shutil
import sysconfig
from pathlib import Path

from kgnli import io
from kgnli.pipeline.params import NO_SPLIT
from kgnli.pipeline.workspace import Workspace

_INSTALLED = Path(io.__file__).resolve().parent.parent


def link(workspace: Workspace) -> None:
    for place, target in _links(workspace).items():
        place.parent.mkdir(parents=True, exist_ok=True)
        if place.is_dir() and not place.is_symlink():  # A copy of a workspace may have followed the links.
            shutil.rmtree(place)
        place.unlink(missing_ok=True)
        place.symlink_to(target)
    (workspace.root / NO_SPLIT).write_bytes(b"")


def link_inputs(workspace: Workspace, files: list[Path]) -> None:
    folder = workspace.root / ".kgnli/inputs"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number, file in enumerate(files):
        inside = file.is_relative_to(workspace.root.absolute())  # Such a link must survive a move of the workspace.
        (folder / f"{number}-{file.name}").symlink_to(os.path.relpath(file, folder) if inside else file)


def are_current(workspace: Workspace) -> bool:
    return (workspace.root / ".kgnli/code/pipeline").resolve() == (_INSTALLED / "pipeline").resolve()


def _links(workspace: Workspace) -> dict[Path, Path]:
    folder = workspace.root / ".kgnli"
    packages = ("pipeline", "nli", "retrieval", "embeddings", "kg", "io")
    return {
        **{folder / "code" / package: _INSTALLED / package for package in packages},
        folder / "bin/kgnli": Path(sysconfig.get_path("scripts")) / "kgnli",
        folder / "installed": _INSTALLED / "io/__init__.py",
    }
