"""A URL to `downloads/NAME`."""

import os
import shutil
from pathlib import Path

from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.pipeline.downloads import fetch
from kgnli.pipeline.workspace import Workspace


def run(workspace: Workspace, name: str) -> None:
    download = workspace.params.downloads[name]
    origin = _origin(workspace, name)
    if not origin:
        fetch(download.url, download.sha256, workspace.root, name)
        return
    fetched = fetch(download.url, download.sha256, origin.root, name)
    with atomic_file(workspace.root / "downloads" / name) as scratch:
        scratch.unlink()
        try:
            scratch.hardlink_to(fetched)
        except OSError:
            shutil.copyfile(fetched, scratch)


def _origin(workspace: Workspace, name: str) -> Workspace | None:
    """The workspace that this one is a copy of, if it has the same download.

    `dvc exp run --temp` and `--queue` run in a copy that lacks the files which git ignores.
    """
    origin = Workspace(Path(os.environ.get("DVC_ROOT", workspace.root)))
    if origin.root.resolve() == workspace.root.resolve():
        return None
    try:
        return origin if origin.params.downloads.get(name) == workspace.params.downloads[name] else None
    except InputError:  # Its params.yaml may be half edited while experiments run.
        return None
