"""The links in `.kgnli/`, through which DVC sees the installed code and finds the command."""

import os
import shutil
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from kgnli import io
from kgnli.pipeline.plugins import plugin_files
from kgnli.pipeline.splits import NO_SPLIT
from kgnli.pipeline.workspace import Workspace

PACKAGE = Path(io.__path__[0]).resolve().parent  # The folder that holds the layers: the package's, or a checkout.
LAYERS = ("pipeline", "trials", "nli", "retrieval", "embeddings", "kg", "io")
KEEP = ".keep"
_PLACEHOLDER = "DVC warns of an empty file or folder.\n"


def link(workspace: Workspace) -> None:
    """Links that are right already are left alone, so stages may call this side by side."""
    folder = (workspace.root / ".kgnli").resolve()
    plugins = plugin_files()
    _fill(folder / "bin", {"kgnli": Path(sysconfig.get_path("scripts")) / "kgnli"})
    _fill(folder / "plugins", {KEEP: None, **plugins})
    _fill(folder / "package", {name: PACKAGE / name for name in LAYERS})
    # DVC fails on a dangling link, but takes a file behind one as deleted. This link leads through the package and
    # back, so `check` loses its output and mends the links when the environment is gone.
    _fill(folder / "linked", {"ok": None})
    _point(folder / "environment", PACKAGE / os.path.relpath(folder / "linked", PACKAGE))
    _point(workspace.root / NO_SPLIT, None)


def link_inputs(workspace: Workspace, files: list[Path]) -> None:
    root = workspace.root.absolute()
    folder = root / ".kgnli/inputs"
    # A link to a file of the workspace must survive a move of the workspace.
    targets = [Path(os.path.relpath(file, folder)) if file.is_relative_to(root) else file for file in files]
    _fill(folder, {KEEP: None, **{f"{number}-{target.name}": target for number, target in enumerate(targets)}})


def keep(folder: Path) -> None:
    """Make a folder that a stage depends on, though it may have nothing to hold."""
    folder.mkdir(parents=True, exist_ok=True)
    _point(folder / KEEP, None)


def are_current(workspace: Workspace) -> bool:
    return (workspace.root / ".kgnli/package/io").resolve() == PACKAGE / "io"


def _fill(folder: Path, entries: Mapping[str, Path | None]) -> None:
    """Make a folder that holds just these. It is never entered through a link, which could lead to the code itself."""
    inner: dict[str, dict[str, Path | None]] = {}
    for name, target in entries.items():
        first, _, rest = name.partition("/")
        inner.setdefault(first, {})[rest] = target
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    for place in folder.iterdir():
        if place.name not in inner:
            _remove(place)
    for name, held in inner.items():
        within = {rest: target for rest, target in held.items() if rest}
        if within:
            _fill(folder / name, within)
        else:
            _point(folder / name, held[""])


def _point(place: Path, target: Path | None) -> None:
    """A link to `target` or, for None, a placeholder."""
    if place.readlink() == target if place.is_symlink() else target is None and _is_placeholder(place):
        return
    _remove(place)
    place.symlink_to(target) if target else place.write_text(_PLACEHOLDER, encoding="utf-8")


def _is_placeholder(place: Path) -> bool:
    return place.is_file() and place.stat().st_size == len(_PLACEHOLDER)


def _remove(place: Path) -> None:
    if place.is_dir() and not place.is_symlink():  # A copy of a workspace may have followed the links.
        shutil.rmtree(place)
    else:
        place.unlink(missing_ok=True)
