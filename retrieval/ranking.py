"""What a method finds for one pair."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kgnli.retrieval.facts import Answer, Chain, Span, is_relevant


class Hit(NamedTuple):
    """What a method says of a fact, which it names by its id in the `GraphUnion`."""

    fact: int
    side: str
    score: float | None
    reason: str
    spans: Sequence[Span] = ()
    relevance: float | None = None


class Verdict(NamedTuple):
    """On a question. `answers` is None if we cannot tell, and then `note` says why."""

    answers: Sequence[Answer] | None
    confidence: float
    reading: str | None = None
    sparql: str | None = None
    note: str | None = None


class Ranking(NamedTuple):
    """Facts and chains, each best first. `note` says why there is nothing, or what was left out."""

    hits: Sequence[Hit] = ()
    chains: Sequence[Chain] = ()
    note: str | None = None
    verdict: Verdict | None = None

    @classmethod
    def of(cls, units: Iterable["Unit"]) -> "Ranking":
        """The units' facts in turn. A fact is listed again for each unit that has it."""
        hits: list[Hit] = []
        chains = []
        for unit in units:
            if unit.end is not None:
                chains.append(Chain(tuple(range(len(hits), len(hits) + len(unit.hits))), unit.end, unit.score))
            hits += unit.hits
        return cls(hits, chains)

    @classmethod
    def of_distinct(cls, units: Iterable["Unit"], k: int) -> "Ranking":
        """Each fact once. It ends before the first unit that does not fit in k, so no chain is cut."""
        places: dict[int, int] = {}
        hits: list[Hit] = []
        chains = []
        for unit in units:
            new = {hit.fact: hit for hit in unit.hits if hit.fact not in places}
            if len(hits) + len(new) > k:
                break
            places |= {fact: at for at, fact in enumerate(new, len(hits))}
            hits += new.values()
            if unit.end is not None:
                chains.append(Chain(tuple(places[hit.fact] for hit in unit.hits), unit.end, unit.score))
        return cls(hits, chains)

    def units(self) -> list["Unit"]:
        """The chains and the facts that are in none, in the order in which their facts are listed."""
        chained = {at for chain in self.chains for at in chain.facts}
        found = [(max(facts), Unit([self.hits[at] for at in facts], score, end)) for facts, end, score in self.chains]
        found += [(at, Unit([hit], hit.score or 0)) for at, hit in enumerate(self.hits) if at not in chained]
        return [unit for _, unit in sorted(found, key=lambda each: each[0])]

    def at_least(self, relevance: float) -> "Ranking":
        """Without the facts and chains that are less relevant. A chain is as relevant as its least relevant fact."""
        kept = [unit for unit in self.units() if all(is_relevant(hit.relevance, relevance) for hit in unit.hits)]
        if kept or not self.hits:
            return Ranking.of_distinct(kept, len(self.hits))._replace(note=self.note)
        best = max(hit.relevance or 0 for hit in self.hits)
        return Ranking(
            note=f"Nothing is relevant enough: the best fact has {best:.2f}, and `min_relevance` is {relevance}."
        )

    def cut(self, k: int) -> "Ranking":
        """The first k facts, and the chains that lie wholly among them."""
        return Ranking(self.hits[:k], [chain for chain in self.chains if max(chain.facts) < k], self.note)


class Unit(NamedTuple):
    """What is ranked as one: a lone fact, or the facts of a chain with the name that it reaches."""

    hits: Sequence[Hit]
    score: float
    end: str | None = None
