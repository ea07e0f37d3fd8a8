"""From a graph to its folder of embeddings: once with some facts held out, to stop and to measure, and then on all."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kgnli.embeddings.graph.options import TITLES, WholeGraphOptions
from kgnli.embeddings.graph.triples import SMALLEST_PART, Triples, is_among, random_split
from kgnli.embeddings.links.calibration import Calibration, judged
from kgnli.embeddings.links.candidates import Candidates
from kgnli.embeddings.links.folder import finish, write_vectors
from kgnli.embeddings.links.nodes import described, numbered, type_numbers
from kgnli.embeddings.links.ranking import ranks_by, ranks_by_frequency
from kgnli.embeddings.links.training import Training
from kgnli.io.cache import cache_root
from kgnli.io.hashes import hash_path, hash_value
from kgnli.io.progress import log
from kgnli.kg.arrays import Ids
from kgnli.kg.store import Graph
from kgnli.kg.union import GraphUnion

_HELD_OUT = 0.1
_MOST_HELD_OUT = 4000
_RANK_SPREAD = 0.4  # About the standard deviation of a reciprocal rank.


def build(graphs: Sequence[Graph], sources: dict[str, str], options: WholeGraphOptions, folder: Path) -> dict[str, Any]:
    """Returns the metrics. `sources` is what `sources_from` gives."""
    union = GraphUnion(graphs)
    found = numbered(union)
    about = described(union, found.nodes)
    triples = Triples(about["id"].to_pylist(), found.relations, *held_out(found.facts, options.seed))
    title = TITLES.get(options.model, options.model)
    log.info("%s: %s facts of %s entities", title, f"{len(found.facts):,}", f"{found.entities:,}")
    key = [triples.hash(), options.model_dump(exclude={"projector"}), hash_path(Path(__file__).parent, "*.py")]
    checkpoints = [cache_root() / "embeddings" / f"{hash_value([key, at])[:32]}.safetensors" for at in range(2)]
    metrics: dict[str, Any] = {"entities": found.entities, "relations": len(found.relations), "facts": len(found.facts)}
    metrics |= {"left_out": len(union) - len(found.facts), "held_out": len(triples.test), "epochs": options.epochs}
    metrics |= {"model": None, "baseline": None, "has_learnt": False}
    calibration = None
    if len(triples.test):
        measured, calibration = _measure(triples, type_numbers(about), options, checkpoints[0])
        metrics |= measured
    whole = replace(triples, train=found.facts, dev=found.facts[:0], test=found.facts[:0])
    training = Training(whole, options.model_copy(update={"epochs": metrics["epochs"]}))
    write_vectors(folder, training.run("Training on all facts", checkpoints[1]), found, about, options.projector)
    stored = {"options": options.model_dump(), "metrics": metrics, "calibration": calibration}
    finish(folder, graphs, sources, stored)
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    return metrics


def held_out(facts: Ids, seed: int) -> list[Ids]:
    """Train, dev and test. A fact and its mirror image stay together, as the one would give the other away."""
    is_mirror = (facts[:, 0] > facts[:, 2]) & is_among(facts[:, ::-1], facts)
    mirrors = facts[is_mirror]
    halves = random_split(facts[~is_mirror], seed, min(_HELD_OUT, _MOST_HELD_OUT / len(facts)))
    if min(map(len, halves)) < SMALLEST_PART:
        return [facts, facts[:0], facts[:0]]
    return [np.concatenate((part, mirrors[is_among(mirrors[:, ::-1], part)])) for part in halves]


def _measure(
    triples: Triples, types: Ids, options: WholeGraphOptions, checkpoint: Path
) -> tuple[dict[str, Any], dict[str, Any]]:
    training = Training(triples, options)
    scorer = training.run("Training, until it stops gaining", checkpoint)
    ours = ranks_by(scorer, triples, triples.test)
    baseline = ranks_by_frequency(triples, triples.test)
    trained, known = (Candidates(facts, types, len(triples.relations)) for facts in (triples.train, triples.all))
    calibration = Calibration.fitted(judged(scorer, triples.dev, trained, known))
    metrics = {
        "epochs": training.best_epoch,
        "model": ours,
        "baseline": baseline,
        "has_learnt": bool(ours["mrr"] - baseline["mrr"] > _RANK_SPREAD / np.sqrt(2 * len(triples.test))),
        "reliability": calibration.reliability(judged(scorer, triples.test, trained, known)),
    }
    return metrics, calibration._asdict()
