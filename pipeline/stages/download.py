"""A URL to `downloads/NAME`."""

from kgnli.pipeline.downloads import fetch
from kgnli.pipeline.workspace import Workspace


def run(workspace: Workspace, name: str) -> None:
    download = workspace.params.downloads[name]
    fetch(download.url, download.sha256, workspace.root, name)
