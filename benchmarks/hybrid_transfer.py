"""`hybrid` beside `bm25` and `dense` on tasks that a rule makes from other data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measures import CONCEPTNET, Result, graph
from kgnli import Retriever
from kgnli.retrieval.inputs import read_pairs

Task = tuple[pd.DataFrame, list[dict[str, Any]]]

QUERIES = 400
# None has the relation's own words.
QUESTIONS = {
    "AtLocation": "Where would you find {}?",
    "UsedFor": "What is the purpose of {}?",
    "CapableOf": "What can {} do?",
    "Causes": "What does {} lead to?",
    "HasPrerequisite": "What do you need before you can {}?",
    "MadeOf": "Which material does {} consist of?",
}


def entailing_premises(file: Path) -> Task:
    """All premises are the KG, and a hypothesis asks for those that entail it."""
    pairs = pd.concat(batch.to_pandas() for batch in read_pairs(file).batches(4096))
    gold = pairs[pairs["label"] == "entailment"].groupby("hypothesis")["premise"].agg(list)
    asked = gold.sample(min(QUERIES, len(gold)), random_state=0)
    return pd.DataFrame({"sentence": pairs["premise"]}), [{"text": text, "gold": each} for text, each in asked.items()]


def questions_on_relations(data: Path, for_fitting: bool = False) -> Task:
    """A question asks for a concept's facts of one relation. The KG is all edges that touch those concepts."""
    store = graph(data, CONCEPTNET)
    triples = store.facts(np.arange(len(store))).select(["head", "relation", "tail"]).to_pandas()
    tails = triples[triples["relation"].isin(QUESTIONS)].groupby(["head", "relation"])["tail"].agg(list)
    busy = triples["head"].value_counts().loc[lambda counts: counts >= 10].index.sort_values()
    busy = busy[int(for_fitting) :: 2]  # No concept is both fitted on and scored.
    asked = tails[(tails.map(len) <= 5) & tails.index.isin(busy, level=0)].sample(QUERIES, random_state=0)
    heads = asked.index.get_level_values(0)
    return triples[triples["head"].isin(heads) | triples["tail"].isin(heads)], [
        {"text": QUESTIONS[relation].format(head), "gold": [[head, relation, tail] for tail in each]}
        for (head, relation), each in asked.items()
    ]


def tasks(data: Path) -> dict[str, Task]:
    return {
        "SciTail dev's premises": entailing_premises(data / "scitail/scitail_1.0_dev.tsv.gz"),
        "SNLI dev's premises": entailing_premises(data / "snli/snli_1.0_dev.jsonl.gz"),
        "questions on ConceptNet": questions_on_relations(data),
    }


def run(data: Path) -> Iterator[Result]:
    for name, (kg, rows) in tasks(data).items():
        bm25, dense, hybrid = (Retriever(kg, each).evaluate(rows)["recall@10"] for each in ("bm25", "dense", "hybrid"))
        detail = f"hybrid {hybrid:.3f}, bm25 {bm25:.3f}, dense {dense:.3f}; {len(rows)} texts"
        yield Result(f"{name}, recall@10 over the better baseline", hybrid - max(bm25, dense), detail, at_least=-0.01)
