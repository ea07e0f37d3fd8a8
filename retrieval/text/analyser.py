"""The words of a text that count, with their places."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.kg.text import WHOLE_NAME, WORD, folded, normal, words
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.text.linker import Linker, Mention
from kgnli.retrieval.text.postings import Postings

_STOP_WORDS = Path(__file__).with_name("stop_words")
STOP_LISTS = sorted(file.stem for file in _STOP_WORDS.glob("*.txt"))  # By language.
_UNSPACED = {"zh", "ja", "th", "lo", "km", "my"}

# A text's words in order of first appearance, each with the offsets of its occurrences.
Words = dict[str, list[tuple[int, int]]]


class Analyser:
    """With `lemmas`, a word stands for itself and for its lemma. Stop words default to those of the languages.

    With `graphs`, an alias or another spelling of a name also stands for the words of that name.
    """

    def __init__(
        self,
        languages: Sequence[str],
        stop_words: str | Sequence[str] | None = None,
        lemmas: bool = False,
        graphs: GraphUnion | None = None,
    ) -> None:
        self.languages = tuple(dict.fromkeys(name.partition("-")[0] for name in languages))
        for language in sorted(_UNSPACED & set(self.languages)):
            log.warning("Words are found between spaces and punctuation, so segment text in '%s' first", language)
        if stop_words is None or isinstance(stop_words, str):
            stop_words = [
                word for name in ([stop_words] if stop_words else self.languages) for word in _stop_list(name)
            ]
        self.stop_words = frozenset(map(normal, stop_words))
        self._lemmas = lemmas
        self._graphs = graphs
        self.forms = lru_cache(maxsize=200_000)(self._find_forms)
        self._stem = lru_cache(maxsize=200_000)(lambda word: self.stems([word])[0])
        self.words = lru_cache(maxsize=8192)(self._find_words)
        self.terms_of_name = lru_cache(maxsize=200_000)(self._find_terms_of_name)
        self.terms = lru_cache(maxsize=8192)(self._find_terms)

    @cached_property
    def linker(self) -> Linker:
        assert self._graphs is not None, "only an analyser with graphs has a linker"
        return Linker(self._graphs, self.stop_words, self.forms)

    @cached_property
    def postings(self) -> Postings:
        return Postings(self.linker, self.stop_words, self.stems, self.settings)

    @property
    def settings(self) -> list[object]:
        """All that a fact's terms depend on."""
        return [self.languages[0], sorted(self.stop_words)]

    def renamed(self, text: str) -> list[tuple[Mention, str]]:
        """The mentions that a text's own words would not lead to, each with its concept."""
        if self._graphs is None or (text.isascii() and not self.linker.index.may_hold_irregular(text)):
            return []
        linker = self.linker
        longest = {(each.start, each.end) for each in linker.mentions(text)}
        return [
            (each, linker.graphs.names[each.concept].as_py())
            for each in linker.candidates(text)
            if (not each.is_exact or each.concept in self._whole_names) and (each.start, each.end) in longest
        ]

    def vocabulary(self, texts: Iterable[str]) -> set[str]:
        return {word for text in texts for word in self.words(text)}

    def stems(self, forms: Sequence[str]) -> list[str]:
        """By the first language's Snowball stemmer. Without one, words stay whole. Stems have no accents."""
        stems = self._stemmer.stemWords(forms) if self._stemmer else forms
        return [stem if stem.isascii() else folded(stem) for stem in stems]

    def terms_of_fact(self, sentence: str) -> list[str]:
        """Stems, with repeats and without lemmas, which only widen the text's side of a match."""
        return [self._stem(word) for word in words(sentence) if word not in self.stop_words]

    @cached_property
    def _whole_names(self) -> set[int]:
        return set(self.linker.index.whole_names.tolist())

    @cached_property
    def _stemmer(self) -> Any:
        import Stemmer

        try:
            return Stemmer.Stemmer(self.languages[0], 0)
        except KeyError:
            return None

    def _find_terms_of_name(self, concept: str) -> list[str]:
        """Its stems, and last the term that a text has where it names the concept by more than those."""
        return self.terms_of_fact(concept) + self.stems([WHOLE_NAME + concept])

    def _find_terms(self, text: str) -> Words:
        found: Words = {}
        for word, places in self.words(text).items():
            stem = self._stem(word)
            found[stem] = sorted({*found.get(stem, ()), *places})
        return found

    def _find_words(self, text: str) -> Words:
        found: Words = {}
        for match in WORD.finditer(text):
            for form in self.forms(match[0]):
                found.setdefault(form, []).append(match.span())
        for (_, start, end, is_exact, _), name in self.renamed(text):
            own = [] if is_exact else [word for word in words(name) if word not in self.stop_words]
            if text[end - 1] in "+#":  # The C of C++ is not C.
                found = {word: kept for word, places in found.items() if (kept := _apart_from(places, end))}
                own = []
            for word in (*own, WHOLE_NAME + name):
                if not any(start <= first and last <= end for first, last in found.get(word, ())):
                    found[word] = sorted([*found.get(word, ()), (start, end)])
        return found

    def _find_forms(self, written: str) -> tuple[str, ...]:
        word = normal(written)
        if word in self.stop_words:
            return ()
        lemma = self._lemma(word) if self._lemmas and word else word
        return (word,) if lemma == word or lemma in self.stop_words else (word, lemma)

    def _lemma(self, word: str) -> str:
        import simplemma

        try:
            return normal(simplemma.lemmatize(word, self.languages))
        except ValueError:
            raise InputError(f"there are no lemmas for {', '.join(self.languages)}", "Turn `lemmas` off.") from None


def _apart_from(places: list[tuple[int, int]], sign_end: int) -> list[tuple[int, int]]:
    return [(start, end) for start, end in places if not start < sign_end - 1 <= end + 1]


def _stop_list(language: str) -> Sequence[str]:
    if language not in STOP_LISTS:
        if language != "none":
            log.warning("There is no stop list for '%s'; give one as `stop_words`", language)
        return ()
    return (_STOP_WORDS / f"{language}.txt").read_text(encoding="utf-8").split()
