"""HolE vectors for the part of the KGs that a retrieval's data touches."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embeddings.graph.options import EmbeddingOptions
from embeddings.graph.triples import named, split
from kg.store import Graph
from kgio.atomic import atomic_folder, write_json
from kgio.progress import log
from pipeline.stages import inputs
from pipeline.workspace import Workspace
from retrieval.engine import make_analyser, pairs_of
from retrieval.options import RetrievalOptions


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("embed", name)
    with atomic_folder(workspace.out("embed", name)) as folder:
        metrics = _embed(workspace, name, plan, folder) if plan else {}
        # `train` depends on this file alone, so that a run with no use for vectors stays done when they appear.
        write_json(folder / "done", True)
    write_json(workspace.metrics("embed", name), metrics)


def _embed(workspace: Workspace, name: str, plan: dict[str, Any], folder: Path) -> dict[str, Any]:
    from embeddings.graph.embedding import embed

    retrieval, options = RetrievalOptions(**plan["options"]), EmbeddingOptions(**plan["embed"])
    tables = _touched(
        inputs.graphs(workspace, plan["kgs"]), retrieval, list(workspace.splits("retrieve", name).values())
    )
    if not any(map(len, tables)):
        log.warning("%s: no triple has a word of the data set in its head, so there is nothing to embed", name)
        return {"entities": 0}
    held_out = [named(graph) for graph in inputs.graphs(workspace, plan["held_out"])]
    triples = split(tables, options.seed, (held_out[0], held_out[1]) if held_out else None)
    metrics = embed(triples, options, folder, retrieval.device)
    if metrics["mrr"] is None:
        log.info("%s: too few triples to hold any out, so the metrics are null", name)
    else:
        figures = metrics["mrr"], metrics["ranked_triples"], 100 * metrics["classification_accuracy"]
        log.info("%s: filtered MRR %.3f on %d test triples; triple classification %.1f%%", name, *figures)
    return metrics


def _touched(graphs: list[Graph], options: RetrievalOptions, augmented: list[Path]) -> list[pa.Table]:
    """Of each graph, the triples with a word of the data in their head, and any others that were retrieved."""
    analyser = make_analyser(graphs, options)
    words: set[str] = set()
    chosen = [np.zeros(len(graph), bool) for graph in graphs]
    for batch in inputs.batches(*augmented, columns=["premise", "hypothesis", "knowledge"]):
        words |= analyser.vocabulary(text for pair in pairs_of(batch) for text in pair)
        facts = batch["knowledge"].flatten()
        for graph, mask in zip(graphs, chosen, strict=True):
            mask[facts.field("triple_id").filter(pc.equal(facts.field("kg"), graph.name)).to_numpy()] = True
    for graph, mask in zip(graphs, chosen, strict=True):
        for word in words:
            mask[graph.with_head_word(word)] = True
    return [named(graph, np.flatnonzero(mask)) for graph, mask in zip(graphs, chosen, strict=True)]
