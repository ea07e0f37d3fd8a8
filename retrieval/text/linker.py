"""Finding a KG's concepts in a text, by their names and aliases."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import lru_cache, reduce
from itertools import islice
from typing import NamedTuple

import numpy as np

from kgnli.kg.arrays import Ids, distinct
from kgnli.kg.text import concept_name, folded, words
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.text.name_index import (
    ALIAS,
    APOSTROPHE,
    BREAK,
    BROKEN,
    CAPITALISED,
    ELIDED,
    TOKEN,
    Entry,
    NameIndex,
    key_of,
)

_BREAK = re.compile(BREAK)
_APOSTROPHE = re.compile(APOSTROPHE, re.ASCII)
_SENTENCE_START = re.compile(r"(^|[.!?:]\s|\n)[\W_]*$")
_OPENING_QUOTES = "\"'“‘«„*"  # noqa: RUF001
# At the start of a sentence a capital says nothing, so a word is a name there only before a verb, and these never are.
_VERB_FOLLOWS = re.compile(r"\s+(is|was|has|had|does|did|stars|starred|came|won)\b")
_SUBJECTS = frozenset("who what when where which why how it he she they we you i this that there here one".split())  # noqa: SIM905
_SEARCHED = 500
_SEARCHED_WORDS = 6
_COMPARED = 5000


class Mention(NamedTuple):
    concept: int
    start: int
    end: int
    is_exact: bool = True  # The text has the concept's very name, and not an alias or another form of it.
    is_proper: bool = False  # The KG writes the name with a capital.


class Linker:
    """A lone stop word is a name only where the KG and the text both write it as one."""

    def __init__(self, graphs: GraphUnion, stop_words: frozenset[str], forms: Callable[[str], tuple[str, ...]]) -> None:
        """`forms` gives a word and, if lemmas count, its lemma."""
        self.graphs = graphs
        self.index = NameIndex(graphs, stop_words)
        self.stop_words = stop_words
        self._forms = forms
        self._resolved = lru_cache(maxsize=200_000)(self._resolve)
        self._found = lru_cache(maxsize=4096)(self._find)

    def mentions(self, text: str) -> list[Mention]:
        """The longest names, from left to right. Of the concepts that have one name, the best."""
        found: list[Mention] = []
        for starting in self._found(text):
            if not found or starting[0].start >= found[-1].end:
                found.append(max(starting, key=lambda mention: mention.end))
        return found

    def all_mentions(self, text: str) -> Iterator[Mention]:
        """Overlapping ones too, and a word's lemma beside the word. Only a proper name starts with a stop word."""
        for mention in self.candidates(text):
            if mention.is_proper or folded(TOKEN.findall(text, mention.start, mention.end)[0]) not in self.stop_words:
                yield mention

    def candidates(self, text: str) -> Iterator[Mention]:
        """Every name that the text holds."""
        return (mention for starting in self._found(text) for mention in starting)

    def plurals(self, text: str) -> list[Mention]:
        """Words that name nothing as they stand, but do without an English plural's ending."""
        found = []
        for match in TOKEN.finditer(text):
            word = folded(match[0])
            if word.endswith("s") and self._forms(word) and not self.index.look_up(word)[0]:
                singulars = word[:-1], word.removesuffix("es"), re.sub("ies$", "y", word)
                entries = next(filter(None, (self.index.look_up(each)[0] for each in singulars if len(each) > 2)), [])
                found += [
                    Mention(each.concept, *match.span(), False, bool(each.flags & CAPITALISED)) for each in entries
                ]
        return found

    def named(self, name: str) -> list[int]:
        """The concepts that have this name or alias, the best first."""
        return [entry.concept for entry, _ in self._resolved(name, key_of(name))]

    def search(self, text: str, limit: int) -> list[int]:
        """Those named so, then names that start so, then names that hold its words. Failing all, the nearest."""
        key = key_of(text)
        starting = sorted(islice(self.index.starting_with(key), _SEARCHED)) if key else []
        starting.sort(key=lambda each: len(each[0]))
        found = dict.fromkeys([*self.named(text), *(entry.concept for _, entries in starting for entry in entries)])
        wanted = words(text)[:_SEARCHED_WORDS]
        if wanted and len(found) < limit:
            holding = reduce(np.intersect1d, map(self.graphs.words.concepts_with_part, wanted))
            found |= dict.fromkeys(self._best_connected(holding)[:limit])
        if wanted and not found:
            longest_first = sorted(self.mentions(text), key=lambda each: each.start - each.end)
            found = dict.fromkeys([*self._nearest(wanted, limit), *(each.concept for each in longest_first)])
        return list(found)[:limit]

    def is_used_as_name(self, text: str, start: int, end: int) -> bool:
        """Whether capitals or quotation marks set these words apart."""
        written = text[start:end]
        if start and text[start - 1] in _OPENING_QUOTES and not text[max(start - 2, 0) : start - 1].isalpha():
            return True
        if written.islower() or written == "I" or text.isupper():
            return False
        if not written[1:].islower() and len(written) > 1:
            return True
        if not _SENTENCE_START.search(text, max(start - 10, 0), start):
            return True
        return written.lower() not in _SUBJECTS and bool(_VERB_FOLLOWS.match(text, end))

    def _nearest(self, wanted: list[str], limit: int) -> list[int]:
        # One slip leaves half of a word as it should be.
        halves = [half for word in wanted for half in (word[: (len(word) + 1) // 2], word[len(word) // 2 :])]
        alike = self._best_connected(distinct(*map(self.graphs.words.concepts_with_part, halves)))[:_COMPARED]
        by_name = dict(zip(self.graphs.names.take(np.array(alike, int)).to_pylist(), alike, strict=True))
        return [by_name[name] for name in get_close_matches(" ".join(wanted)[:100], by_name, limit)]

    def _best_connected(self, concepts: Ids) -> list[int]:
        degree = self.graphs.adjacency.degree[concepts]
        return list(concepts[np.argsort(-degree, kind="stable")][: np.count_nonzero(degree)].tolist())

    def _find(self, text: str) -> list[list[Mention]]:
        """For each word at which names start, those names, the shortest first."""
        tokens = [(*match.span(), folded(match[0])) for match in TOKEN.finditer(text)]
        return list(filter(None, (self._starting_at(text, tokens, at) for at in range(len(tokens)))))

    def _starting_at(self, text: str, tokens: list[tuple[int, int, str]], first: int) -> list[Mention]:
        start, end, key = tokens[first]
        forms = self._forms(text[start:end])
        found = self._named_by(text, start, end, key, is_stop=not forms)
        for lemma in forms[1:]:
            found += [Mention(entry.concept, start, end) for entry, exact in self._resolved(lemma, lemma) if exact]
        is_stop = not forms
        for last in range(first + 1, len(tokens)):
            if not self.index.look_up(key)[1]:
                break
            _, end, word = tokens[last]
            key = f"{key} {word}"
            is_stop = is_stop and word in self.stop_words
            found += self._named_by(text, start, end, key, is_stop)
        return found

    def _named_by(self, text: str, start: int, end: int, key: str, is_stop: bool) -> list[Mention]:
        if not self.index.look_up(key)[0]:
            return []
        found = [
            Mention(entry.concept, start, end, is_exact, bool(entry.flags & CAPITALISED))
            for entry, is_exact in self._resolved(text[start:end], key)
        ]
        if not is_stop:
            return found
        return [
            each
            for each in found
            if (self.is_used_as_name(text, start, end) if each.is_proper else each.is_exact and " " in key)
        ]

    def _resolve(self, written: str, key: str) -> list[tuple[Entry, bool]]:
        """The very name, and no other spelling beside it; then aliases. ConceptNet spells `t-shirt` with a space."""
        entries = self.index.look_up(key)[0]
        name = concept_name(written)
        own = {self.graphs.names[each.concept].as_py(): each for each in entries if not each.flags & ALIAS}
        exact = own.get(name) or own.get(name.replace("-", " "))
        others = {
            each.concept: each
            for each in entries
            if (each.flags & ALIAS or not exact) and (each.flags & BROKEN or not _BREAK.search(written))
            if bool(each.flags & ELIDED) == bool(_APOSTROPHE.search(written))
        }
        if not exact:
            return [(each, False) for each in others.values()]
        return [(exact, True), *((each, False) for each in others.values() if each.concept != exact.concept)]
