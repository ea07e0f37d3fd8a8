"""One method's score on pairs with gold facts."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kgnli.io.errors import InputError, excerpt
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.schema import GOLD
from kgnli.retrieval.evaluation import measures
from kgnli.retrieval.evaluation.gold import Gold, Key, find_gold, is_list, parse_gold
from kgnli.retrieval.facts import Pair


class Question(NamedTuple):
    id: str
    pair: Pair
    gold: Gold


def has_gold(batches: Iterable[pa.RecordBatch]) -> bool:
    return any(is_list(cell) for batch in batches if GOLD in batch.schema.names for cell in batch[GOLD].to_pylist())


def questions_of(batches: Iterable[pa.RecordBatch]) -> list[Question]:
    return [
        Question(row["id"], (row["premise"], row["hypothesis"]), parse_gold(row[GOLD] or []))
        for batch in batches
        for row in batch.to_pylist()
    ]


class Scorer:
    """A gold fact that the KGs lack counts as not found. Pairs with no gold facts are left out."""

    def __init__(self, graphs: GraphUnion, questions: Sequence[Question], file: object) -> None:
        self._graphs = graphs
        self.questions = [question for question in questions if question.gold]
        if not self.questions:
            raise InputError("no pair has a gold fact", "Fill in the `gold` column.", file=file)
        self._keys_of = find_gold(graphs, {key for question in self.questions for key in question.gold})
        self._in_kg = {key for keys in self._keys_of.values() for key in keys}
        if not self._in_kg:
            ours = next(iter(self.questions[0].gold.values()))
            theirs = graphs.sentences(np.array([0]))[0]
            cause = f"no gold fact is in the KG: the first reads {excerpt(ours)}, and the KG's {excerpt(theirs)}"
            raise InputError(cause, "Give the KG that they were taken from; a triple is a list of three.", file=file)
        self._left_out = len(questions) - len(self.questions)
        self._counts = np.array([len(question.gold) for question in self.questions], np.int32)

    def describe(self) -> dict[str, Any]:
        lacking = [[text for key, text in each.gold.items() if key not in self._in_kg] for each in self.questions]
        return {
            "pairs": len(self.questions),
            "pairs_without_gold": self._left_out,
            "gold_facts": int(self._counts.sum()),
            "missing_from_kg": sum(map(len, lacking)),
            "missing_examples": list(dict.fromkeys(text for texts in lacking for text in texts))[:5],
            "best_possible_recall": round(1 - float(np.mean([*map(len, lacking)] / self._counts)), 4),
        }

    def is_gold(self, fact: int, question: Question) -> bool:
        return not question.gold.keys().isdisjoint(self._keys_of.get(fact, ()))

    def score(self, lists: Sequence[Sequence[int]], k: int, misses: int = 0) -> dict[str, Any]:
        """`lists` has the ids of each question's facts. `heuristic` may list one twice, or more than k."""
        ranked = [list(dict.fromkeys(facts))[:k] for facts in lists]
        found = np.zeros((len(ranked), k), np.int32)
        missed = []
        for at, (question, facts) in enumerate(zip(self.questions, ranked, strict=True)):
            left = set(question.gold)
            for rank, fact in enumerate(facts):
                met = left.intersection(self._keys_of.get(fact, ()))
                found[at, rank] = len(met)
                left = left - met
            missed.append(left & self._in_kg)
        values = measures.per_pair(found, self._counts)
        worst = sorted(np.flatnonzero([*map(len, missed)]), key=lambda at: (values["ndcg"][at], -len(missed[at])))
        return {
            **{name: round(float(each.mean()), 4) for name, each in values.items()},
            "intervals": {name: measures.interval(each) for name, each in values.items()},
            "recall_by_k": measures.recall_by_rank(found, self._counts).mean(axis=0).round(4).tolist(),
            "worst_misses": [self._miss(self.questions[at], missed[at], ranked[at]) for at in worst[:misses]],
        }

    def _miss(self, question: Question, missed: set[Key], facts: list[int]) -> dict[str, Any]:
        return {
            "id": question.id,
            "premise": question.pair[0],
            "hypothesis": question.pair[1],
            "missed": [text for key, text in question.gold.items() if key in missed],
            "retrieved": self._graphs.sentences(np.array(facts[:3], np.int64)),
        }
