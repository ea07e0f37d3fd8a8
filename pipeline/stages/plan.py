"""One small file for each later stage, holding all that the stage's result depends on and nothing else."""

from typing import Any

from embeddings.text.hub import pin
from kg.store import read_manifest
from kgio.atomic import atomic_folder, write_json
from kgio.hashing import hash_path
from pipeline.params import RetrievalParams
from pipeline.workspace import Workspace
from retrieval.options import RetrievalOptions

IDLE: dict[str, Any] = {}


def run(workspace: Workspace, _: str) -> None:
    with atomic_folder(workspace.out("plan")) as folder:
        write_json(folder / "format.json", {"format_version": 1})
        for name, retrieval in workspace.params.retrievals.items():
            for stage, plan in _retrieval_plans(workspace, retrieval).items():
                write_json(folder / stage / f"{name}.json", plan)


def _retrieval_plans(workspace: Workspace, retrieval: RetrievalParams) -> dict[str, dict[str, Any]]:
    def graphs(names: list[str], *keys: str) -> list[dict[str, Any]]:
        manifests = [read_manifest(workspace.out("kg", name)) for name in names]
        return [{"name": name} | {key: each[key] for key in keys} for name, each in zip(names, manifests, strict=True)]

    options = retrieval.part(RetrievalOptions).model_dump()
    if retrieval.needs_encoder:
        options["revision"] = pin(retrieval.encoder, retrieval.revision).revision
    data = {"dataset": retrieval.dataset, "data": hash_path(workspace.out("data", retrieval.dataset))}
    inputs = data | {"kgs": graphs(retrieval.kgs, "hash", "language")}
    plans = {
        "index": IDLE,
        "retrieve": data | {"kgs": graphs(retrieval.kgs, "hash", "language", "licence"), "options": options},
        "embed": IDLE,
    }
    if retrieval.needs_encoder:
        plans["index"] = inputs | {"options": {key: options[key] for key in options if key not in ("k", "seed")}}
    if embed := retrieval.embed:
        plans["embed"] = inputs | {
            "options": {key: options[key] for key in ("stop_words", "lemmas", "device")},
            "embed": embed.model_dump(exclude={"held_out"}),
            "held_out": graphs([embed.held_out.dev, embed.held_out.test] if embed.held_out else [], "hash"),
        }
    return plans
