"""A text as the search reads it: the entities that it names, and the words that steps must account for."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgnli.embeddings.text.windows import windows_of
from kgnli.kg.text import folded
from kgnli.retrieval.facts import SIDES, Pair, Span
from kgnli.retrieval.methods.chains.steps import Steps
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.linker import Mention
from kgnli.retrieval.text.name_index import TOKEN

MENTION_FEATURES = (
    "name_words", "name_letters", "name_written_as_one", "name_lacks_capital", "name_is_inexact", "name_is_in_another",
    "name_is_a_relations_word", "name_is_a_kinds_word", "name_degree", "name_in_hypothesis",
)  # fmt: skip
# What a question word asks for, in words that an encoder can compare with a relation's.
_ASKS_FOR = {"who": "person", "whom": "person", "when": "date year", "where": "location place", "why": "cause"}
_OF_OTHERS = frozenset("same share shares shared sharing also other others co too fellow together common".split())  # noqa: SIM905
_NO_CONTENT = frozenset("tell give list name show please also us could would".split())  # noqa: SIM905
_LINKING = frozenset("of s by that whose with which who".split())  # noqa: SIM905
_QUESTION_WORDS = frozenset({*_ASKS_FOR, "what", "which", "whose", "how"})
_LONG, _AROUND_A_NAME = 60, 20  # Words.


class Token(NamedTuple):
    start: int
    end: int
    text: str


class Named(NamedTuple):
    """A mention, of one concept or of several that have its name."""

    span: Span
    concepts: list[int]
    tokens: range  # Among the premise's; empty for a name in the hypothesis.
    features: np.ndarray


def is_question(text: str) -> bool:
    tokens = TOKEN.findall(text)
    return "?" in text or not _QUESTION_WORDS.isdisjoint(map(folded, tokens[:2] + tokens[-2:]))


def windows_in(text: str) -> list[tuple[int, int]]:
    """A long text is searched a sentence at a time."""
    places = [match.span() for match in TOKEN.finditer(text)]
    return [each.span for each in windows_of(text, places, _LONG)] if len(places) > _LONG else [(0, len(text))]


class Question:
    def __init__(self, pair: Pair, window: tuple[int, int], analyser: Analyser, steps: Steps) -> None:
        self.pair = pair
        self._analyser = analyser
        self.tokens = [Token(*match.span(), folded(match[0])) for match in TOKEN.finditer(pair[0], *window)]
        texts = [token.text for token in self.tokens]
        mentions = [list(analyser.linker.candidates(text)) + analyser.linker.plurals(text) for text in pair]
        mentions[0] = [each for each in mentions[0] if window[0] <= each.start and each.end <= window[1]]
        self.is_about_others = any(text in _OF_OTHERS and after != "half" for text, after in pairwise([*texts, ""]))
        is_word = [self._counts(at, text) for at, text in enumerate(texts)] if any(mentions) else []
        self.words = np.flatnonzero(is_word)  # Places in `tokens`.
        self.affinity = steps.affinities([_ASKS_FOR.get(texts[at], texts[at]) for at in self.words])
        self.names = [name for side, own in enumerate(mentions) for name in self._named(side, own)]
        self.is_question_word = np.array([texts[at] in _ASKS_FOR for at in self.words], bool)

    def asked_word(self, name: Named) -> int | None:
        """The place in `words` of the one that says what is asked for: `who`, or the noun after `which`."""
        asking = [at for at, token in enumerate(self.tokens) if token.text in _QUESTION_WORDS and at not in name.tokens]
        first = (
            asking[-1]
            if asking and asking[0] > 1 and asking[-1] >= len(self.tokens) - 3
            else asking[0]
            if asking
            else 0
        )
        after = [word for word, at in enumerate(self.words.tolist()) if at >= first and at not in name.tokens]
        if not after or (self.words[after[0]] > name.tokens.start >= first and self._owns(name)):
            return after[-1] if after else None
        return after[0]

    def links(self, name: Named) -> int:
        """How many words tie one phrase to another. Each is a sign of one more step."""
        inner = (token for at, token in enumerate(self.tokens[1:-1], 1) if at not in name.tokens)
        return sum(token.text in _LINKING for token in inner)

    def asks_for_agent(self, name: Named) -> np.ndarray:
        """For each word, +1 if it asks for the one who acts (`who owns X`, `X's owner`) and -1 if not (`X owns`)."""
        texts = [*(token.text for token in self.tokens), ""]
        is_passive = np.array([texts[at + 1] == "by" for at in self.words.tolist()], bool)
        is_owned = np.array(["s" in texts[max(at - 2, name.tokens.stop) : at] for at in self.words.tolist()], bool)
        return np.where(((self.words < name.tokens.start) | is_owned) ^ is_passive, 1, -1)

    def grams(self, name: Named) -> list[str]:
        """The words around a name, alone, in twos and by their side of it, for a ranker that was fitted to examples."""
        first = name.tokens.start
        last = name.tokens.stop
        before = self._analyser.stems([each.text for each in self.tokens[max(first - _AROUND_A_NAME, 0) : first]])
        after = self._analyser.stems([each.text for each in self.tokens[last : last + _AROUND_A_NAME]])
        stems = ["^", *before, "_", *after, "$"]
        content = [each for each in stems if each not in self._analyser.stop_words]
        pairs = [*(f"{a} {b}" for a, b in pairwise(stems)), *(f"{a}…{b}" for a, b in pairwise(content))]
        return [*stems, *pairs, *(f"_…{each}" for each in after)]

    def _owns(self, name: Named) -> bool:
        return name.tokens.stop < len(self.tokens) and self.tokens[name.tokens.stop].text == "s"

    def _counts(self, at: int, text: str) -> bool:
        if text in _ASKS_FOR:  # Within a sentence it only starts a clause.
            return at < 2 or at >= len(self.tokens) - 4
        return text not in self._analyser.stop_words and text not in _OF_OTHERS and (at > 2 or text not in _NO_CONTENT)

    def _named(self, side: int, mentions: list[Mention]) -> list[Named]:
        by_place: dict[tuple[int, int], list[Mention]] = {}
        for mention in mentions:
            by_place.setdefault((mention.start, mention.end), []).append(mention)
        text = self.pair[side]
        found = []
        has_capitals = not text[1:].islower()
        for (start, end), own in by_place.items():
            written = [folded(each) for each in TOKEN.findall(text, start, end)]
            is_marked = self._analyser.linker.is_used_as_name(text, start, end)
            if not is_marked and self._analyser.stop_words.issuperset(written):
                continue
            first = sum(token.start < start for token in self.tokens)
            tokens = range(first, first + len(written)) if side == 0 else range(len(self.tokens), len(self.tokens))
            inside = np.flatnonzero((self.words >= tokens.start) & (self.words < tokens.stop))
            likeness = [each[inside].max(axis=1).min() if len(inside) else 0 for each in self.affinity[1:3]]
            features = [
                min(len(written), 4),
                np.log(end - start),
                is_marked,
                own[0].is_proper and text[start:end].islower() and has_capitals,
                not own[0].is_exact,
                any(a <= start and end <= b and b - a > end - start for a, b in by_place),
                *(min(max(each - 0.2, 0), 0.3) for each in likeness),
                np.log1p(self._analyser.linker.graphs.adjacency.degree[own[0].concept]),
                side,
            ]
            concepts = list(dict.fromkeys(each.concept for each in own))[:4]
            found.append(Named(Span(SIDES[side], start, end), concepts, tokens, np.array(features, np.float32)))
        return found
