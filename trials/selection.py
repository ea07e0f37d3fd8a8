"""The facts' gate: which of a row's facts reach the prompt."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from kgnli.retrieval.augmented.choices import CHOICE_FACTS
from kgnli.retrieval.augmented.schema import KNOWLEDGE
from kgnli.retrieval.facts import is_relevant

FactRow = Mapping[str, Any]
_CLEAR_LEAD = 1.0  # In the scores of `hybrid`, which are log odds.


class Selection(NamedTuple):
    gated: list[FactRow]
    ungated: list[FactRow]


class Shown(NamedTuple):
    k: int
    min_relevance: float | None  # None if there is no gate, or the method gives no relevance.

    def of(self, row: Mapping[str, Any]) -> Selection:
        own = row[KNOWLEDGE.name]
        of_choices = row.get(CHOICE_FACTS.name, ())
        ungated = (_merged([own, *of_choices]) if of_choices else own)[: self.k]
        if self.min_relevance is None:
            return Selection(ungated, ungated)
        listed = _distinct([*_of_clear_leader(of_choices), *own]) if of_choices else own
        return Selection(
            [fact for fact in listed if is_relevant(fact["relevance"], self.min_relevance)][: self.k], ungated
        )


def _of_clear_leader(of_choices: Sequence[Sequence[FactRow]]) -> Sequence[FactRow]:
    """A fact that was found for a choice draws a model to it, right or wrong. So it needs to stand alone."""
    best = sorted((facts[0] for facts in of_choices if facts), key=lambda fact: -fact["score"])
    has_rival = len(best) > 1 and best[0]["score"] - best[1]["score"] <= _CLEAR_LEAD
    return () if has_rival else best[:1]


def _merged(lists: Sequence[Sequence[FactRow]]) -> list[FactRow]:
    """The question's facts and its choices' as one list, whose order does not depend on that of the choices."""
    ranked = [each for facts in lists for each in enumerate(facts)]
    ranked.sort(key=lambda each: (-(each[1]["score"] or 0), each[0], each[1]["sentence"], each[1]["reason"]))
    return _distinct(fact for _, fact in ranked)


def _distinct(facts: Iterable[FactRow]) -> list[FactRow]:
    found: dict[str, FactRow] = {}
    for fact in facts:
        found.setdefault(fact["sentence"], fact)
    return list(found.values())
