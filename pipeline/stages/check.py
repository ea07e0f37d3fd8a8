"""Validate the params, the start of every source and every encoder, before any long work."""

from embeddings.hardware import resolve_device
from embeddings.text.hub import pin
from kg.ingest import preview
from kgio.errors import InputError
from nli.pairs import Pairs, open_pairs
from pipeline.links import link
from pipeline.workspace import Workspace


def run(workspace: Workspace, _: str) -> None:
    link(workspace)
    validate(workspace)
    for folder in ("kg", "data"):  # `plan` depends on these, even where they stay empty.
        workspace.out(folder).mkdir(parents=True, exist_ok=True)
    workspace.out("check").write_text("ok\n", encoding="utf-8")


def validate(workspace: Workspace) -> None:
    params, blaming = workspace.params, workspace.file.blaming

    def is_here(path: str) -> bool:
        if path.startswith("downloads/"):
            return False
        if not (workspace.root / path).exists():
            raise InputError(f"no such file: {path}", "Correct the path; a relative one starts at the workspace.")
        return True

    for name, kg in params.kgs.items():
        with blaming(("kgs", name, "source")):
            if is_here(kg.source):
                preview(workspace.root / kg.source, kg)
    for name, dataset in params.datasets.items():
        for split, path in dataset.splits.items():
            with blaming(("datasets", name, split)):
                if is_here(path):
                    Pairs(open_pairs(workspace.root / path, dataset.members.get(split), dataset), limit=5000)
    for name, retrieval in params.retrievals.items():
        if retrieval.device == "cuda":
            with blaming(("retrievals", name, "device")):
                resolve_device(retrieval.device)
        if retrieval.needs_encoder:
            with blaming(("retrievals", name, "encoder")):
                pin(workspace.model(retrieval.encoder), retrieval.revision)
