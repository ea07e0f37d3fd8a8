"""The thesis's rules (section 4.1.1): triples between the words of a pair. `docs/methods.md` lists our choices."""

import random
from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

from kgnli.kg.text import relation_key, words
from kgnli.retrieval.facts import SIDES, Hit, Pair
from kgnli.retrieval.methods.base import RetrievalMethod

T = TypeVar("T")


class HeuristicRetriever(RetrievalMethod):
    def retrieve(self, pairs: Sequence[Pair]) -> list[list[Hit]]:
        return [self._for_pair(pair) for pair in pairs]

    @cached_property
    def _limited(self) -> list[str]:
        return list(dict.fromkeys(map(relation_key, self.options.limited_relations)))

    def _for_pair(self, pair: Pair) -> list[Hit]:
        names = list(dict.fromkeys(word for text in pair for word in self.analyser.words(text)))
        links = [(names[head], names[tail], fact, key) for head, tail, fact, key in self.graphs.among(names)]
        seed = f"{self.options.seed}|{words(pair[0])}|{words(pair[1])}"
        hits = []
        for side in (0, 1):
            # The choices are made before the cut to k, so that a smaller k gives a prefix.
            rng = random.Random(f"{seed}|{side}")
            hits += self._linked(pair, side, links, rng) or self._fallback(pair, side, rng)
        return hits

    def _linked(self, pair: Pair, side: int, links: list[tuple[str, str, int, str]], rng: random.Random) -> list[Hit]:
        own, other = self.analyser.words(pair[side]), self.analyser.words(pair[1 - side])
        ranked = sorted(
            (tail not in own, own[head][0], (own.get(tail) or other[tail])[0], fact, head, tail, key)
            for head, tail, fact, key in links
            # With lemmas, `dogs FormOf dog` would join one word to itself.
            if head in own and own[head] != own.get(tail)
        )
        for limited in self._limited:
            if rivals := [link for link in ranked if link[-1] == limited]:
                kept = _pick(rivals, rng)
                ranked = [link for link in ranked if link[-1] != limited or link is kept]
        hits = []
        for crosses, _, _, fact, head, tail, _ in ranked[: self.options.k]:
            if crosses:
                reason = f'joins "{head}" in the {SIDES[side]} to "{tail}" in the {SIDES[1 - side]}'
                spans = self.analyser.spans(SIDES[side], pair[side], [head])
                spans += self.analyser.spans(SIDES[1 - side], pair[1 - side], [tail])
            else:
                reason = f'joins "{head}" and "{tail}" within the {SIDES[side]}'
                spans = self.analyser.spans(SIDES[side], pair[side], [head, tail])
            hits.append(Hit(fact, SIDES[side], None, reason, spans))
        return hits

    def _fallback(self, pair: Pair, side: int, rng: random.Random) -> list[Hit]:
        relations = [relation_key(name) for name in self.options.fallback_relations]
        heads = [(word, self.graphs.headed_by(word, relations)) for word in self.analyser.words(pair[side])]
        if not (heads := [(word, facts) for word, facts in heads if len(facts)]):
            return []
        word, facts = _pick(heads, rng)
        reason = f'nothing joins the words of the {SIDES[side]}; a random fact about "{word}"'
        spans = self.analyser.spans(SIDES[side], pair[side], [word])
        return [Hit(_pick(facts.tolist(), rng), SIDES[side], None, reason, spans)]


def _pick(items: Sequence[T], rng: random.Random) -> T:
    """Of `Random`'s methods, Python promises the same sequence across versions only for `random`."""
    return items[int(rng.random() * len(items))]
