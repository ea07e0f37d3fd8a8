"""From a table of examples to a ranker's folder, with its scores before and after on examples that it did not see."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kgnli.io.errors import InputError
from kgnli.io.progress import progress
from kgnli.kg.store import Graph
from kgnli.retrieval.answers.ranker import write_ranker
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.evaluation.answers import AnswerScorer, asked_in, counted, has_answers
from kgnli.retrieval.evaluation.scorer import Scorer, has_gold, questions_of
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.fit.paths import candidates_for, fit_ranker
from kgnli.retrieval.fit.signals import fit_weights, shortlists
from kgnli.retrieval.fitted import write_fitted
from kgnli.retrieval.methods.hybrid.signals import as_matrix
from kgnli.retrieval.methods.weights import default_weights
from kgnli.retrieval.options import RetrievalOptions

_HELD_OUT = 0.15
_MOST_HELD_OUT = 300


def fit(
    graphs: Sequence[Graph], options: RetrievalOptions, batches: Sequence[pa.RecordBatch], file: object, folder: Path
) -> dict[str, Any]:
    """What is written has learnt from all the examples, the held-out ones too. Returns the report."""
    parts = {}
    report = {}

    def engine(method: str) -> Engine:
        return Engine(graphs, options.changed({"method": method, "ranker": None, "reranker": None, "abstain": False}))

    if has_answers(batches[0].schema):
        parts["chains"], report["chains"] = _fit_chains(engine("chains"), batches, file, folder)
    if has_gold(batches):
        parts["hybrid"], report["hybrid"] = _fit_hybrid(engine("hybrid"), batches, file)
    if not parts:
        remedy = "Give each question a column `answers`, or a column `gold` with the facts that it needs."
        raise InputError("there is nothing to learn from", remedy, file=file)
    write_fitted(folder, parts | {"report": report})
    return report


def _fit_chains(
    engine: Engine, batches: Sequence[pa.RecordBatch], file: object, folder: Path
) -> tuple[dict[str, Any], dict[str, Any]]:
    method: Any = engine.method
    if not method.relations:
        raise InputError(
            "answers are reached along triples, and the KG has only sentences", "Give `gold` facts instead."
        )
    asked = asked_in(batches, file)
    scorer = AnswerScorer(engine, asked, file)
    answerer = method.answerer
    found = []
    with progress("Finding queries", len(scorer.asked), "questions") as bar:
        for each in scorer.asked:
            found.append(candidates_for(answerer, each.pair[0], each.answers))
            bar.update()
    usable = np.array([each.is_right.any() for each in found])
    faults = scorer.faults(usable)
    explained = {id(each) for own in faults.values() for each in own}
    pathless = [each for each, ok in zip(scorer.asked, usable, strict=True) if not ok and id(each) not in explained]
    faults |= {
        "no query was found that gives its answers": pathless,
        "it has no answer": [each for each in asked if not each.answers],
    }
    if not usable.any():
        cause, (first, *_) = max(faults.items(), key=lambda fault: len(fault[1]))
        raise InputError(
            f"no example can be used; for '{first.pair[0]}', {cause}", "Check that the KG is theirs.", file=file
        )
    held = _held_out([each.pair for each in scorer.asked])
    arcs = 2 * len(answerer.graph.predicates)
    report = {"examples": len(asked), "used": int(usable.sum()), "faults": counted(faults), "held_out": int(held.sum())}
    if held.any() and (usable & ~held).any():
        tested = AnswerScorer(engine, [scorer.asked[at] for at in np.flatnonzero(held)], file)
        trained = fit_ranker([found[at] for at in np.flatnonzero(usable & ~held)], arcs)
        for when, answerer.ranker in (("before", None), ("after", trained)):
            report[when] = tested.score(engine.rankings([each.pair for each in tested.asked]))
    return write_ranker(fit_ranker([found[at] for at in np.flatnonzero(usable)], arcs), folder, answerer.graph), report


def _fit_hybrid(
    engine: Engine, batches: Sequence[pa.RecordBatch], file: object
) -> tuple[dict[str, Any], dict[str, Any]]:
    method: Any = engine.method
    questions = questions_of(batches)
    scorer = Scorer(engine.graphs, questions, file)
    held = _held_out([each.pair for each in scorer.questions])
    lists = shortlists(engine, scorer)
    if not lists.is_gold.any():
        raise InputError(
            "no gold fact is on its pair's shortlist", "Raise `shortlist` or `encode_all_up_to`.", file=file
        )
    report = {
        "examples": len(questions),
        "used": len(scorer.questions),
        "gold": scorer.describe(),
        "held_out": int(held.sum()),
    }
    if held.any():
        tested = Scorer(engine.graphs, [scorer.questions[at] for at in np.flatnonzero(held)], file)
        trained = as_matrix(fit_weights(lists.of(np.flatnonzero(~held))))
        for when, method.weights in (("before", as_matrix(default_weights("hybrid"))), ("after", trained)):
            hits = engine.hits([each.pair for each in tested.questions])
            scores = tested.score([[hit.fact for hit in own] for own in hits], engine.options.k)
            report[when] = {name: scores[name] for name in (f"recall@{engine.options.k}", "mrr", "intervals")}
    return fit_weights(lists), report


def _held_out(pairs: Sequence[Pair]) -> np.ndarray:
    """By their text, so that neither the file's order nor a repeated question moves one to the other part."""
    hashes = np.array([zlib.crc32("|".join(pair).encode()) for pair in pairs])
    count = min(int(_HELD_OUT * len(pairs)), _MOST_HELD_OUT)
    return np.asarray(hashes < np.sort(hashes)[count])
