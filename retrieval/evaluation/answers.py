"""Retrieval scored against questions' answers, and against the chains of facts that lead to them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kgnli.io.errors import InputError, excerpt
from kgnli.io.tables.records import parse_json
from kgnli.kg.text import concept_name
from kgnli.kg.values import Kind, parse
from kgnli.retrieval.answers.comparison import comparable
from kgnli.retrieval.augmented.schema import GOLD_ANSWERS, KNOWLEDGE
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.evaluation import measures
from kgnli.retrieval.evaluation.gold import Key, keys_of, parse_gold
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.ranking import Ranking

ANSWERS = "answers"
CHAINS = "gold_chains"
OUTCOMES = ("right", "wrong", "unanswered")
SURE = 0.9
_SHOWN = 5


class Asked(NamedTuple):
    id: str
    pair: Pair
    answers: list[str]
    chains: list[set[Key]]
    kind: str | None = None


def has_answers(schema: pa.Schema) -> bool:
    return ANSWERS in schema.names or CHAINS in schema.names or "source_chains" in schema.names


def asked_in(batches: Iterable[pa.RecordBatch], file: object) -> list[Asked]:
    """A question that has only chains is answered by where they end. An augmented row's own answers do not count."""
    found = []
    for row in (row for batch in batches for row in batch.to_pylist()):
        cell = row.get(CHAINS) or row.get("source_chains")
        listed = parse_json(cell, file, 0) if cell else []
        if not isinstance(listed, list) or not all(isinstance(chain, list) and chain for chain in listed):
            remedy = "Write a list of chains, each a list of [head, relation, tail]."
            raise InputError(f"the chains of '{row['id']}' are {excerpt(listed)}", remedy, file=file)
        chains = [list(parse_gold(chain, file)) for chain in listed]
        given = row[GOLD_ANSWERS] if GOLD_ANSWERS in row else None if KNOWLEDGE.name in row else row.get(ANSWERS)
        answers = given or [_end_of(chain, row["premise"]) for chain in chains]
        found.append(
            Asked(row["id"], (row["premise"], row["hypothesis"]), answers, list(map(set, chains)), row.get("kind"))
        )
    return found


class AnswerScorer:
    """An answer that the KG lacks counts as not found. Questions with no answers are left out."""

    def __init__(self, engine: Engine, asked: Sequence[Asked], file: object) -> None:
        self._graphs = engine.graphs
        self._linker = engine.method.analyser.linker
        self.asked = [each for each in asked if each.answers]
        self._left_out = sum(not each.answers for each in asked)
        if not self.asked:
            raise InputError("no question has an answer", "Fill in the `answers` column.", file=file)
        self.concepts = [{at for answer in each.answers for at in self._linker.named(answer)} for each in self.asked]

    def faults(self, is_sound: Iterable[bool]) -> dict[str, list[Asked]]:
        """Why the others may have failed. A number, a yes or a no need not be in the KG."""
        lacking = []
        unnamed = []
        for each, known, sound in zip(self.asked, self.concepts, is_sound, strict=True):
            if sound or comparable(each.answers) <= {"yes", "no"} or parse(each.answers[0]).kind == Kind.NUMBER:
                continue
            if not known:
                lacking.append(each)
            if not any(any(self._linker.candidates(text)) or self._linker.plurals(text) for text in each.pair):
                unnamed.append(each)
        return {"no answer is in the KG": lacking, "it names no entity of the KG": unnamed}

    def describe(self, rankings: Sequence[Ranking]) -> dict[str, Any]:
        faults = self.faults(outcome == "right" for outcome in self._outcomes(rankings))
        return {"questions": len(self.asked), "without_answers": self._left_out, "faults": counted(faults)}

    def score(self, rankings: Sequence[Ranking]) -> dict[str, Any]:
        names = self._linker.graphs.names
        rows = []
        facts = iter(keys_of(self._graphs, np.array([hit.fact for each in rankings for hit in each.hits], np.int64)))
        for asked, concepts, ranking in zip(self.asked, self.concepts, rankings, strict=True):
            right = {names[concept].as_py() for concept in concepts}
            ends = [end in right for end in self._ends(asked.pair, ranking)]
            found = {key for _ in ranking.hits for key in next(facts)}
            rows.append((any(chain <= found for chain in asked.chains) if asked.chains else any(ends), any(ends[:1])))
        values = dict(zip(("whole_chain", "first_chain"), np.array(rows, float).T, strict=True))
        outcomes = np.array(self._outcomes(rankings))
        is_answering = any(each.verdict for each in rankings)
        values |= {name: (outcomes == name).astype(float) for name in OUTCOMES if is_answering}
        means: dict[str, Any] = {name: round(float(each.mean()), 4) for name, each in values.items()}
        means["intervals"] = {name: measures.interval(each) for name, each in values.items()}
        if is_answering:
            kinds = np.array([each.kind or _kind_of(each.answers) for each in self.asked])
            means["by_kind"] = {kind: _shares(outcomes[kinds == kind]) for kind in sorted(set(kinds.tolist()))}
            is_sure = [bool(each.verdict and each.verdict.confidence >= SURE) for each in rankings]
            means["confident"] = _shares(outcomes[np.array(is_sure) & (outcomes != "unanswered")])
        return means

    def _outcomes(self, rankings: Sequence[Ranking]) -> list[str]:
        """An answer is right only if the whole set is. A gold name may be an alias."""
        found = []
        for asked, concepts, ranking in zip(self.asked, self.concepts, rankings, strict=True):
            given = ranking.verdict and ranking.verdict.answers
            if given is None:
                found.append("unanswered")
                continue
            is_named = len(concepts) >= len(asked.answers) == len(given)
            names = comparable(map(self._graphs.name_of, concepts)) if is_named else None
            found.append("right" if comparable(given) in (comparable(asked.answers), names) else "wrong")
        return found

    def _ends(self, pair: Pair, ranking: Ranking) -> list[str]:
        """Of its chains, and then of its lone facts: one that starts at a name in the text is a chain of one step."""
        graphs = self._linker.graphs
        ends = [concept_name(chain.end) for chain in ranking.chains]
        named = {each.concept for text in pair for each in self._linker.candidates(text)}
        for (hit, *_), _, end in ranking.units():
            head = int(graphs.head[hit.fact])
            tail = int(graphs.tail[hit.fact])
            if end is None and tail != graphs.nothing and not named.isdisjoint((head, tail)):
                ends.append(graphs.names[tail if head in named else head].as_py())
        return ends


def _kind_of(answers: Sequence[str]) -> str:
    if comparable(answers) <= {"yes", "no"}:
        return "yes or no"
    return (
        "several answers" if len(answers) > 1 else "a number" if parse(answers[0]).kind == Kind.NUMBER else "one answer"
    )


def _shares(outcomes: np.ndarray) -> dict[str, float]:
    shares = {name: round(float((outcomes == name).sum() / max(len(outcomes), 1)), 4) for name in OUTCOMES}
    return {"questions": len(outcomes), **shares}


def counted(faults: dict[str, list[Asked]]) -> dict[str, Any]:
    def shown(each: Asked) -> dict[str, Any]:
        return {"id": each.id, "question": each.pair[0], "answers": each.answers[:3]}

    return {
        cause: {"count": len(own), "examples": list(map(shown, own[:_SHOWN]))} for cause, own in faults.items() if own
    }


def _end_of(chain: Sequence[Key], question: str) -> str:
    head = chain[-1][0]
    tail = chain[-1][-1]
    came_from_tail = (
        tail in chain[-2][::2]
        if len(chain) > 1
        else tail in concept_name(question) and head not in concept_name(question)
    )
    return head if came_from_tail else tail
