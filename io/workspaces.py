"""Finding a workspace, which takes nothing of the pipeline."""

import os
from pathlib import Path


def find_root(start: Path | None = None) -> Path | None:
    """Of the workspace that a folder is in, by default the current one."""
    start = start or Path.cwd()
    for folder in (start, *start.parents):
        stages = folder / "dvc.yaml"
        if (folder / "params.yaml").is_file() and stages.is_file() and b"kgnli stage" in stages.read_bytes():
            return Path(os.path.relpath(folder))
    return None
