"""A URL to `downloads/NAME`."""

from pipeline.downloads import fetch
from pipeline.workspace import Workspace


def run(workspace: Workspace, name: str) -> None:
    download = workspace.params.downloads[name]
    fetch(download.url, download.sha256, workspace.root, name)
