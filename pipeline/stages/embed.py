"""Vectors for the part of the KGs that a retrieval's data touches."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.embeddings.graph.export import write_vectors
from kgnli.embeddings.graph.options import EmbeddingOptions
from kgnli.embeddings.graph.pretrained import read_concept_vectors
from kgnli.embeddings.graph.triples import named, split
from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.progress import log
from kgnli.io.sources import Source
from kgnli.kg.union import GraphUnion
from kgnli.pipeline.stages import inputs
from kgnli.pipeline.stages.embedded_triples import triples_to_embed
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.engine import make_analyser
from kgnli.retrieval.options import RetrievalOptions


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("embed", name)
    with atomic_folder(workspace.out("embed", name)) as folder:
        metrics = _embed(workspace, name, plan, folder)
        # `train` depends on this file alone, so that a run with no use for vectors stays done when they appear.
        write_json(folder / "done", True)
    write_json(workspace.metrics("embed", name), metrics)


def _embed(workspace: Workspace, name: str, plan: dict[str, Any], folder: Path) -> dict[str, Any]:
    retrieval = RetrievalOptions(**plan["options"])
    options = EmbeddingOptions(**plan["embed"])
    graphs = inputs.graphs(workspace, plan["kgs"])
    analyser = make_analyser(GraphUnion(graphs), retrieval)
    rows, concepts = triples_to_embed(graphs, analyser, workspace.splits("retrieve", name).values())
    tables = list(map(named, graphs, rows))
    if not any(map(len, tables)):
        log.warning("%s: no triple has a word of the data set in its head, so there is nothing to embed", name)
        return {"entities": 0}
    if options.is_trained:
        held_out = [named(graph) for graph in inputs.graphs(workspace, plan["held_out"])]
        metrics = _train(name, tables, held_out, options, retrieval, folder)
    else:
        triples = split(tables, options.seed)
        if options.source:
            source = Source(workspace.root / options.source, options.member)
            vectors = read_concept_vectors(source, set(triples.entities), analyser.languages)
        else:
            from kgnli.embeddings.graph.ppmi import ppmi_vectors

            vectors = ppmi_vectors(triples, options.dim, options.seed)
        if not vectors.names:
            log.warning("%s: the KG is too small for PPMI", name)
            return {"entities": 0}
        write_vectors(folder / "entities.parquet", vectors.names, vectors.values)
        metrics = {"entities": len(vectors.names)}
    if concepts:
        found = concepts.intersection(pq.read_table(folder / "entities.parquet", columns=["name"])["name"].to_pylist())
        metrics["share_with_vector"] = round(len(found) / len(concepts), 4)
        log.info("%s: %s of the %s retrieved concepts have a vector", name, f"{len(found):,}", f"{len(concepts):,}")
    return metrics


def _train(
    name: str,
    tables: list[pa.Table],
    held_out: list[pa.Table],
    options: EmbeddingOptions,
    retrieval: RetrievalOptions,
    folder: Path,
) -> dict[str, Any]:
    from kgnli.embeddings.graph.trained import embed

    triples = split(tables, options.seed, (held_out[0], held_out[1]) if held_out else None)
    metrics = embed(triples, options, folder, retrieval.device)
    if metrics["mrr"] is None:
        log.info("%s: too few triples to hold any out, so the metrics are null", name)
    else:
        figures = metrics["mrr"], metrics["ranked_triples"], 100 * metrics["classification_accuracy"]
        log.info("%s: filtered MRR %.3f on %d test triples; triple classification %.1f%%", name, *figures)
    return metrics
