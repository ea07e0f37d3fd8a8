"""The `kgnli` program. DVC starts it for every stage, so `kgnli stage` does not wait for the command tree."""

import os
import sys

from kgnli.cli import process
from kgnli.io.flags import advising


def main() -> None:
    if sys.argv[1:] == ["stage"]:
        process.run(_stage)
        return
    from kgnli.cli import app

    app.main()


def _stage() -> None:
    from kgnli.pipeline.stages.dispatch import run_stage
    from kgnli.pipeline.workspace import Workspace

    try:
        with advising(flags=set()):
            run_stage(Workspace.current(), os.environ.get("DVC_STAGE", ""))
    except KeyboardInterrupt:
        sys.exit(130)
