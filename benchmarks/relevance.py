"""Measures `abstain` on dev questions. `fit_relevance` fits the model behind it on training questions."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.chain_questions import Composer, metaqa, triples_of
from benchmarks.measures import GOLD_SETS, Result
from kgnli import Retriever
from kgnli.retrieval.evaluation.gold import keys_of, parse_gold
from kgnli.retrieval.execution.executor import Executor

FILMS = "metaqa/kb.tsv.gz"


def rows_of(data: Path, name: str, split: str) -> list[dict]:
    return list(map(json.loads, (data / "gold" / name / f"{split}.jsonl").read_text().splitlines()))


def film_questions(data: Path, split: str, count: int) -> list[dict]:
    return [row for hops in (1, 2, 3) for row in metaqa(data, hops, split)[:count]]


def listed(kg: object, rows: list[dict], hybrid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The evidence for each row's ten best facts, and 1 for gold, 0 for not, or -1 for a foreign text."""
    engine = Retriever(kg, precision="float32").engine
    engine.method.weights = hybrid
    gold = {(row["premise"], row.get("hypothesis", "")): parse_gold(row.get("gold", [])) for row in rows}
    Executor(engine).prepare([list(gold)], len(gold))
    evidence, is_gold = [], []
    for pair, candidates, _ in engine.method.candidates(list(gold)):
        order, scores = (part[:10] for part in engine.method.rank(candidates))
        if len(order):
            evidence.append(engine.method.evidence(pair, candidates, order, scores))
            keys = keys_of(engine.graphs, candidates.facts[order])
            is_gold += [not gold[pair].keys().isdisjoint(own) if gold[pair] else -1 for own in keys]
    return np.vstack(evidence), np.array(is_gold, int)


def fit_relevance(data: Path, hybrid: np.ndarray) -> np.ndarray:
    """(`KINDS`, `EVIDENCE`), for facts that are ranked with these weights."""
    book, graph = (data / path for path in GOLD_SETS.values())
    science, arguments = rows_of(data, "openbookqa", "train")[::6], rows_of(data, "explagraphs", "train")[::8]
    films = [{"premise": row["question"]} for row in film_questions(data, "train", 60)]
    asked = [{"premise": row["premise"]} for row in science[:150]]
    sets = [(book, science[:600]), (book, [row | {"hypothesis": ""} for row in science[600:]]), (graph, arguments)]
    sets += [(book, films), (graph, films[::2]), (data / FILMS, asked)]
    for name in ("football", "business"):
        kg = pd.DataFrame(triples := triples_of(name, data), columns=["head", "relation", "tail"])
        rows = [row for row in Composer(name, triples).questions(1200) if row["kind"] == "1 step"]
        own = [{"premise": row["question"], "gold": [fact for (fact,) in row["chains"]]} for row in rows]
        sets.append((kg, own + asked[::2] + films[::2]))
    weights = []
    for own in ([each for each in sets if each[0] is not book], [each for each in sets if each[0] is book]):
        evidence, is_gold = map(np.concatenate, zip(*(listed(*each, hybrid) for each in own), strict=True))
        # Gold facts weigh as much as all the others together, so the share of them in these sets does not matter.
        shares = np.array([0.3, 0.2, 0.5])[is_gold + 1] / np.bincount(is_gold + 1)[is_gold + 1]
        model = LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
        weights.append(model.fit(evidence, is_gold == 1, shares * len(shares)).coef_[0])
    return np.array(weights)


def run(data: Path, split: str = "dev", count: int = 100) -> Iterator[Result]:
    book, science, films = (
        data / GOLD_SETS["openbookqa"],
        rows_of(data, "openbookqa", split)[:500],
        film_questions(data, split, count),
    )
    foreign = {
        "film questions to OpenBookQA's facts": (book, [row["question"] for row in films]),
        "science questions to MetaQA": (data / FILMS, [row["premise"] for row in science[: 3 * count]]),
    }
    for name, (kg, questions) in foreign.items():
        found = Retriever(kg, abstain=True, precision="float32").augment(questions)["knowledge"]
        yield Result(f"{name}: share that get nothing", (found.map(len) == 0).mean(), f"{len(found)} questions", 0.9)
    own = {
        "OpenBookQA": (book, science, "recall@10"),
        "MetaQA": (data / FILMS, films, "whole_chain"),
        "ExplaGraphs": (data / GOLD_SETS["explagraphs"], rows_of(data, "explagraphs", split)[:398], "recall@10"),
    }
    for name, (kg, rows, measure) in own.items():
        every, kept = (
            Retriever(kg, abstain=each, precision="float32").evaluate(rows)[measure] for each in (False, True)
        )
        target = None if name == "ExplaGraphs" else 0.9  # Its gold facts are a whole argument, some far from the text.
        yield Result(f"{name}: share of {measure} that is kept", kept / every, f"{kept:.3f} of {every:.3f}", target)
