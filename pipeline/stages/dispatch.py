"""Running the stage that DVC names."""

from importlib import import_module

from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.pipeline import links
from kgnli.pipeline.stages import idle
from kgnli.pipeline.workspace import Workspace

_BEFORE_PLANS = ("check", "download", "fingerprint", "ingest", "prepare", "plan")
STAGES = (*_BEFORE_PLANS, "index", "retrieve", "embed", "train", "cell", "report")


def run_stage(workspace: Workspace, address: str) -> None:
    """`address` is DVC's, such as `retrieve@sample`."""
    stage, _, name = address.rpartition(":")[2].partition("@")
    if stage not in STAGES:
        raise InputError(f"DVC_STAGE is {address!r}, which is no stage", "DVC calls this command; run `dvc repro`.")
    workspace.require_current_stages()
    moved = not links.are_current(workspace)
    links.link(workspace)
    if moved and stage != "check":
        log.warning(
            "The workspace was linked to another installation of kgnli, and is now linked to this one. "
            "The next `dvc repro` reruns any stage that this one has already skipped, if its code differs"
        )
        # DVC records these files after the stage, so they must tell of the code that runs it.
        if stage not in ("download", "fingerprint") and workspace.out("fingerprint").exists():
            _run(workspace, "fingerprint")
        if stage not in _BEFORE_PLANS:
            _run(workspace, "plan")
    _run(workspace, stage, name)


def _run(workspace: Workspace, stage: str, name: str = "") -> None:
    if stage in idle.STAGES and not workspace.plan(stage, name):
        idle.run(workspace, stage, name)
        return
    import_module(f"kgnli.pipeline.stages.{stage}").run(workspace, name)
