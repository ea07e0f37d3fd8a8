"""Running the stage that DVC names."""

from importlib import import_module

from kgnli.io.errors import InputError
from kgnli.pipeline import links
from kgnli.pipeline.workspace import Workspace

STAGES = ("check", "download", "ingest", "prepare", "plan", "index", "retrieve", "embed", "train", "cell", "report")


def run_stage(workspace: Workspace, address: str) -> None:
    """`address` is DVC's, such as `retrieve@sample`."""
    stage, _, name = address.rpartition(":")[2].partition("@")
    if stage not in STAGES:
        raise InputError(f"DVC_STAGE is {address!r}, which is no stage", "DVC calls this command; run `dvc repro`.")
    if stage != "check" and not links.are_current(workspace):
        links.link(workspace)
        cause = "the workspace was linked to another installation of kgnli, so DVC was watching the wrong code"
        raise InputError(
            cause, "The links now point to this one; run `dvc repro` again.", file=workspace.root / ".kgnli"
        )
    import_module(f"kgnli.pipeline.stages.{stage}").run(workspace, name)
