"""The thesis's rules (section 4.1.1): triples between the words of a pair. `docs/methods.md` lists our choices."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, TypeVar

from pydantic import Field

from kgnli.kg.arrays import Ids
from kgnli.kg.text import WHOLE_NAME, relation_key, words
from kgnli.retrieval.augmented.schema import Output
from kgnli.retrieval.facts import SIDES, Pair, Span
from kgnli.retrieval.methods.base import NO_TRIPLES, MethodOptions, RetrievalMethod
from kgnli.retrieval.ranking import Hit, Ranking
from kgnli.retrieval.text.analyser import Words

T = TypeVar("T")


class HeuristicRetriever(RetrievalMethod):
    class Options(MethodOptions):
        seed: int = 0
        limited_relations: list[str] = Field(default=["RelatedTo"])
        fallback_relations: list[str] = Field(default=["Entails", "Synonym", "Antonym"])

    options: Options

    @classmethod
    def output(cls, options: Any) -> Output:
        return Output(scored=False, per_side=True)

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        return [Ranking(self._for_pair(pair)) for pair in pairs]

    def warnings(self) -> Iterator[str]:
        yield from self.unknown_relations("limited_relations", "fallback_relations") if self.relations else [NO_TRIPLES]

    def why_empty(self, pair: Pair) -> str:
        if not self.relations:
            return NO_TRIPLES
        return "No triple joins two single words of the text, and none of them heads a fact of `fallback_relations`."

    @cached_property
    def _fallback_facts(self) -> Callable[[str], Ids]:
        """Kept, so that a hub's edges are read once and not for each pair."""
        relations = [relation_key(name) for name in self.options.fallback_relations]
        return lru_cache(maxsize=100_000)(partial(self.graphs.headed_by, relations=relations))

    @cached_property
    def _limited(self) -> list[str]:
        return list(dict.fromkeys(map(relation_key, self.options.limited_relations)))

    def _names(self, text: str) -> Words:
        """Its words, and the concepts that it names by an alias or by more than their words."""
        found = self.analyser.words(text)
        return {word.removeprefix(WHOLE_NAME): found[word] for word in found}

    def _for_pair(self, pair: Pair) -> list[Hit]:
        names = list(dict.fromkeys(word for text in pair for word in self._names(text)))
        links = [(names[head], names[tail], fact, key) for head, tail, fact, key in self.graphs.among(names)]
        seed = f"{self.options.seed}|{words(pair[0])}|{words(pair[1])}"
        hits = []
        for side in (0, 1):
            # The choices are made before the cut to k, so that a smaller k gives a prefix.
            rng = random.Random(f"{seed}|{side}")
            hits += self._linked(pair, side, links, rng) or self._fallback(pair, side, rng)
        return hits

    def _linked(self, pair: Pair, side: int, links: list[tuple[str, str, int, str]], rng: random.Random) -> list[Hit]:
        own = self._names(pair[side])
        other = self._names(pair[1 - side])
        ranked = sorted(
            (tail not in own, own[head][0], (own.get(tail) or other[tail])[0], fact, head, tail, key)
            for head, tail, fact, key in links
            # With lemmas, `dogs FormOf dog` would join one word to itself.
            if head in own and own[head] != own.get(tail)
        )
        for limited in self._limited:
            rivals = [link for link in ranked if link[-1] == limited]
            if rivals:
                kept = _pick(rivals, rng)
                ranked = [link for link in ranked if link[-1] != limited or link is kept]
        hits = []
        for crosses, _, _, fact, head, tail, _ in ranked[: self.options.k]:
            if crosses:
                reason = f'joins "{head}" in the {SIDES[side]} to "{tail}" in the {SIDES[1 - side]}'
                spans = self._spans(pair, side, head, "head") + self._spans(pair, 1 - side, tail, "tail")
            else:
                reason = f'joins "{head}" and "{tail}" within the {SIDES[side]}'
                both = (*self._spans(pair, side, tail, "tail"), *self._spans(pair, side, head, "head"))
                spans = sorted({(span.start, span.end): span for span in both}.values())
            hits.append(Hit(fact, SIDES[side], None, reason, spans))
        return hits

    def _fallback(self, pair: Pair, side: int, rng: random.Random) -> list[Hit]:
        heads = [(word, self._fallback_facts(word)) for word in self._names(pair[side])]
        heads = [(word, facts) for word, facts in heads if len(facts)]
        if not heads:
            return []
        word, facts = _pick(heads, rng)
        reason = f'nothing joins the words of the {SIDES[side]}; a random fact about "{word}"'
        fact = int(facts[_pick(range(len(facts)), rng)])
        return [Hit(fact, SIDES[side], None, reason, self._spans(pair, side, word, "head"))]

    def _spans(self, pair: Pair, side: int, word: str, role: str) -> list[Span]:
        return [Span(SIDES[side], *place, role, whole=True) for place in self._names(pair[side]).get(word, ())]


def _pick(items: Sequence[T], rng: random.Random) -> T:
    """Of `Random`'s methods, Python promises the same sequence across versions only for `random`."""
    return items[int(rng.random() * len(items))]
