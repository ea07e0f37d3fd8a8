"""Commands on a whole workspace."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from kgnli.cli.output import say


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    preset: Annotated[str, typer.Option(help="sample, empty, scitail, snli, thesis, conseqnet or study.")] = "sample",
) -> None:
    """Make a workspace, with git and DVC set up."""
    from kgnli.pipeline.scaffold import create
    from kgnli.pipeline.workspace import Workspace

    for line in create(folder, preset).splitlines():
        say(line)
    say()
    command = next((f"kgnli study {name}" for name in Workspace(folder).params.studies), "dvc repro")
    say(f"Made the workspace {folder}. Next: cd {shlex.quote(str(folder))} && {command}")


def check() -> None:
    """Validate params.yaml and its sources.

    Also links the workspace to this installation of kgnli.
    """
    from kgnli.pipeline.links import link
    from kgnli.pipeline.stages.check import validate
    from kgnli.pipeline.upgrade import can_upgrade
    from kgnli.pipeline.workspace import Workspace

    workspace = Workspace.current()
    link(workspace)
    validate(workspace)
    say("params.yaml is in order.")
    if can_upgrade(workspace):
        say("dvc.yaml is from an earlier kgnli. Run `kgnli upgrade` before `dvc repro`.")


def upgrade() -> None:
    """Bring an earlier release's dvc.yaml up to date, keeping your own stages."""
    from kgnli.pipeline.upgrade import upgrade
    from kgnli.pipeline.workspace import Workspace

    kept = upgrade(Workspace.current())
    if kept is None:
        say("dvc.yaml is up to date.")
        return
    say("Upgraded dvc.yaml" + f", and kept your own stages: {', '.join(kept)}" * bool(kept) + ".")
    say("The next `dvc repro` reruns each stage once.")


def stage() -> None:
    """Run the stage that DVC names in DVC_STAGE."""
    from kgnli.pipeline.stages.dispatch import run_stage
    from kgnli.pipeline.workspace import Workspace

    run_stage(Workspace.current(), os.environ.get("DVC_STAGE", ""))
