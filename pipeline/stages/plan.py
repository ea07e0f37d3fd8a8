"""One small file for each later stage, holding all that the stage's result depends on and nothing else."""

from functools import cache
from typing import Any

from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.text.hub import pin
from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.hashes import hash_path
from kgnli.kg.tables import read_manifest
from kgnli.nli.params import RunParams
from kgnli.pipeline.fingerprints import fingerprint
from kgnli.pipeline.grid import all_cells
from kgnli.pipeline.params import EmbedParams, RetrievalParams
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.fitted import FIT
from kgnli.retrieval.options import RetrievalOptions

IDLE: dict[str, Any] = {}
_AFTER_INDEXING = (
    "k",
    "seed",
    "hops",
    "max_edges",
    "exact_up_to",
    "reranker",
    "reranker_revision",
    "rerank_depth",
    "abstain",
    "min_relevance",
)

_hash_once = cache(hash_path)  # GloVe is 2 GB, and many runs name it.


def run(workspace: Workspace, _: str) -> None:
    _hash_once.cache_clear()
    params = workspace.params
    cells = all_cells(params)
    with atomic_folder(workspace.out("plan")) as folder:
        for name, kg in params.kgs.items():
            write_json(
                folder / "embed_kg" / f"{name}.json", _whole_graph_plan(workspace, name, kg.embed) if kg.embed else IDLE
            )
        plans = {}
        for name, retrieval in params.retrievals.items():
            embed = params.embedding(name, (cell.run for cell in cells.values()))
            plans[name] = _retrieval_plans(workspace, name, retrieval, embed)
            for stage, plan in plans[name].items():
                write_json(folder / stage / f"{name}.json", plan)
        for name, entry in params.runs.items():
            with workspace.file.blaming(("runs", name)):
                write_json(
                    folder / "train" / f"{name}.json", _train_plan(workspace, entry, plans[entry.retrieval]["embed"])
                )
        for name, cell in cells.items():
            own = plans[cell.run.retrieval]
            tests = {dataset: _hash_once(workspace.splits("data", dataset)["test"]) for dataset in cell.tests}
            plan = _train_plan(workspace, cell.run, own["embed"]) | {"retrieving": own["retrieve"], "tests": tests}
            plan["inputs"] |= own["retrieve"].get("inputs", {})
            plan["code"] = fingerprint("cell", plan["options"], own["retrieve"]["options"])
            write_json(folder / "cell" / f"{name}.json", plan)
        runs = {
            name: {
                "dataset": params.retrievals[entry.retrieval].dataset,
                "retrieval": entry.retrieval,
                "published": entry.published,
                "published_dev": entry.published_dev,
            }
            for name, entry in params.runs.items()
        }
        write_json(folder / "report/runs.json", runs)


def _hashes(workspace: Workspace, *paths: str | None) -> dict[str, str]:
    """Of the user's files that a stage reads itself."""
    return {path: _hash_once(workspace.root / path) for path in paths if path}


def _whole_graph_plan(workspace: Workspace, name: str, options: WholeGraphOptions) -> dict[str, Any]:
    graph = {"name": name, "hash": read_manifest(workspace.out("kg", name))["hash"]}
    return {"kgs": [graph], "options": options.model_dump(), "code": fingerprint("embed_kg")}


def _train_plan(workspace: Workspace, entry: RunParams, embed_plan: dict[str, Any]) -> dict[str, Any]:
    plan: dict[str, Any] = {"retrieval": entry.retrieval, "options": entry.applicable()}
    if entry.needs_encoder:
        plan["options"]["revision"] = pin(entry.encoder, entry.revision).revision
    if entry.word_vectors:
        plan["word_vectors"] = _hash_once(workspace.root / entry.word_vectors)
    plan["inputs"] = _hashes(workspace, entry.word_vectors, *entry.files)
    if entry.wordnet:
        plan["wordnet"] = read_manifest(workspace.out("kg", entry.wordnet))["hash"]
    if entry.needs_vectors:
        plan["embed"] = embed_plan
    return plan | {"code": fingerprint("train", plan["options"])}


def _retrieval_plans(
    workspace: Workspace, name: str, retrieval: RetrievalParams, embed: EmbedParams | None
) -> dict[str, dict[str, Any]]:
    def graphs(names: list[str], *keys: str) -> list[dict[str, Any]]:
        manifests = [read_manifest(workspace.out("kg", name)) for name in names]
        return [{"name": name} | {key: each[key] for key in keys} for name, each in zip(names, manifests, strict=True)]

    options = retrieval.part(RetrievalOptions).params()
    if retrieval.needs_encoder:
        options["revision"] = pin(retrieval.encoder, retrieval.revision).revision
    if retrieval.reranker:
        options["reranker_revision"] = pin(retrieval.reranker, retrieval.reranker_revision).revision
    data: dict[str, Any] = {"dataset": retrieval.dataset, "data": hash_path(workspace.out("data", retrieval.dataset))}
    ranker = options.get("ranker")
    if ranker:
        data |= {"ranker": FIT} if ranker == FIT else {"inputs": _hashes(workspace, ranker)}
        options["ranker"] = str(workspace.out("index", name) / "ranker") if ranker == FIT else ranker
    inputs = data | {"kgs": graphs(retrieval.kgs, "hash", "language")}
    plans = {
        "index": IDLE,
        "retrieve": data | {"kgs": graphs(retrieval.kgs, "hash", "language", "licence"), "options": options},
        "embed": IDLE,
    }
    if retrieval.needs_encoder:
        plans["index"] = inputs | {"options": {key: options[key] for key in options if key not in _AFTER_INDEXING}}
    if embed:
        plans["embed"] = inputs | {
            "options": {key: options[key] for key in ("stop_words", "lemmas", "device")},
            "embed": {key: value for key, value in embed.applicable().items() if key != "held_out"},
            "inputs": _hashes(workspace, embed.source),
            "held_out": graphs([embed.held_out.dev, embed.held_out.test] if embed.held_out else [], "hash"),
        }
    return {stage: plan and plan | {"code": fingerprint(stage, plan["options"])} for stage, plan in plans.items()}
