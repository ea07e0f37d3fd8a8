"""Fits the general weights of `chains`, and shows how they carry to other graphs and wordings."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from benchmarks.chain_questions import DOMAINS, MADE_UP, Composer, Row, metaqa, triples_of
from benchmarks.measures import GOLD_SETS, Result
from kgnli import Retriever
from kgnli.retrieval.fit.paths import Candidates, Choices, candidates_for
from kgnli.retrieval.methods.chains.features import FEATURES

PENALTY = 3e-4
TO_A_SECOND_NAME = ("yes or no", "conditions", "hypothesis")


def candidates(kg: object, rows: Sequence[Row]) -> list[Candidates]:
    """These questions' kinds are known, so a path of another length or kind is wrong though it reach the answers."""
    method, found = Retriever(kg, "chains", precision="float32").engine.method, []
    for row in rows:
        names = row["chains"][0][0][::2] if row.get("kind") == "yes or no" else row.get("answers", ())
        answers = {concept for name in names for concept in method.analyser.linker.named(name)}
        each = candidates_for(method.search, (row["question"], row.get("hypothesis", "")), answers)
        length, is_closed = row.get("hops") or len(row.get("chains", [[]])[0]), row.get("kind") in TO_A_SECOND_NAME
        fits = [
            (paths.stop >= 0) == is_closed if paths.steps.shape[1] == length else paths.stop < -1
            for paths in each.paths
        ]
        found.append(each._replace(f1=each.f1 * np.concatenate([[], *fits])))
    return found


def fit(answered: Sequence[tuple[list[Candidates], float]], unanswered: Sequence[list[Candidates]]) -> np.ndarray:
    """Each set of questions has a weight. Those that the KG does not answer teach when to choose no path."""
    rows = [(each, weight / len(own)) for own, weight in answered for each in own if each.is_right.any()]
    rows += [(each, 0.3 / len(own)) for own in unanswered for each in own if len(each.f1)]
    total = sum(weight for _, weight in rows)
    choices = Choices([each for each, _ in rows], [weight / total for _, weight in rows])
    spread = choices.features.std(axis=0) + 0.05
    scaled = choices.features / spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = choices.loss(scaled @ weights)
        return value + PENALTY * weights @ weights, slope @ scaled + 2 * PENALTY * weights

    return minimize(loss, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B").x / spread


def right_first(questions: Sequence[Candidates], weights: np.ndarray) -> float:
    return float(np.mean([len(each.f1) and each.is_right[(each.features @ weights).argmax()] for each in questions]))


def run(data: Path) -> Iterator[Result]:
    films, sets = data / "metaqa/kb.tsv.gz", {}
    for hops in (1, 2, 3):
        sets[f"MetaQA train, {hops} hops"] = candidates(
            films, [row | {"hops": hops} for row in metaqa(data, hops, "train")[:300]]
        )
    of_films = [(own, 0.5) for own in sets.values()]
    for name in DOMAINS:
        triples = triples_of(name, data)
        rows = Composer(name, triples).questions(600 if name in MADE_UP else 200)
        sets[name] = candidates(pd.DataFrame(triples, columns=["head", "relation", "tail"]), rows)
    lines = (data / "gold/openbookqa/train.jsonl").read_text().splitlines()[::12]
    science = [{"question": json.loads(line)["premise"]} for line in lines]
    unanswered = [candidates(films, science[:250]), candidates(data / GOLD_SETS["explagraphs"], science[250:])]
    made_up = [(sets[name], 1.0) for name in MADE_UP]
    blind, weights = fit(made_up, unanswered), fit(made_up + of_films, unanswered)
    for name, own in sets.items():
        detail = f"{right_first(own, blind):.3f} when fitted without MetaQA's questions"
        yield Result(f"{name}: the first path is right", right_first(own, weights), detail)
    yield Result("weights", len(weights), json.dumps(dict(zip(FEATURES, weights.round(2).tolist(), strict=True))))
