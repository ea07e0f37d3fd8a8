"""Running the stage that DVC names."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module

from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path
from kgnli.io.progress import log
from kgnli.io.stamps import Watch
from kgnli.pipeline import links
from kgnli.pipeline.stages import idle
from kgnli.pipeline.workspace import Workspace

_BEFORE_PLANS = ("check", "download", "fingerprint", "ingest", "prepare", "plan")
_PLANNED = ("embed_kg", "index", "retrieve", "embed", "train", "cell")
STAGES = (*_BEFORE_PLANS, *_PLANNED, "report")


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
    with _inputs_as_planned(workspace, stage, name) if stage in _PLANNED else nullcontext():
        import_module(f"kgnli.pipeline.stages.{stage}").run(workspace, name)


@contextmanager
def _inputs_as_planned(workspace: Workspace, stage: str, name: str) -> Iterator[None]:
    """DVC caches a stage's result under its plan, so the stage must fail if it may have read other bytes."""
    planned = {workspace.root / path: digest for path, digest in workspace.plan(stage, name).get("inputs", {}).items()}
    watch = Watch(list(planned))
    for path, digest in planned.items():
        if not path.exists() or hash_path(path) != digest:
            remedy = "Run `dvc repro --force --single-item plan`, then `dvc repro`."
            raise InputError("this changed after the stage was planned", remedy, file=path)
    try:
        yield
    finally:
        if watch.has_changed():
            shutil.rmtree(workspace.checkpoints(name), ignore_errors=True)
    watch.check()
