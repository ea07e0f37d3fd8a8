"""The words of a text that count, with their places."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.kg.text import WORD, normal, words
from kgnli.retrieval.facts import SIDES, Pair, Span

# Each language's list in bm25s. scikit-learn's English list would drop `fire`, `system`, `thin` and `move`.
STOP_LISTS = {
    "en": "EN_PLUS", "da": "DANISH", "de": "GERMAN", "es": "SPANISH", "fr": "FRENCH", "it": "ITALIAN", "ko": "KOREAN",
    "nl": "DUTCH", "no": "NORWEGIAN", "pt": "PORTUGUESE", "ru": "RUSSIAN", "sv": "SWEDISH", "tr": "TURKISH",
    "zh": "CHINESE",
}  # fmt: skip
_UNSPACED = {"zh", "ja", "th", "lo", "km", "my"}

# A text's words in order of first appearance, each with the offsets of its occurrences.
Words = dict[str, list[tuple[int, int]]]


class Analyser:
    """With `lemmas`, a word stands for itself and for its lemma. Stop words default to those of the languages."""

    def __init__(
        self, languages: Sequence[str], stop_words: str | Sequence[str] | None = None, lemmas: bool = False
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
        self.forms = lru_cache(maxsize=200_000)(self._find_forms)
        self.words = lru_cache(maxsize=8192)(self._find_words)
        self.terms = lru_cache(maxsize=8192)(self._find_terms)

    def vocabulary(self, texts: Iterable[str]) -> set[str]:
        return {word for text in texts for word in self.words(text)}

    def spans(self, side: str, text: str, wanted: Iterable[str]) -> list[Span]:
        """Where the wanted words stand in a text."""
        found = self.words(text)
        return [Span(side, *place) for place in sorted({place for word in wanted for place in found.get(word, ())})]

    def stems(self, forms: Sequence[str]) -> list[str]:
        """By the first language's Snowball stemmer. Without one, words stay whole."""
        return list(self._stemmer.stemWords(forms) if self._stemmer else forms)

    def terms_of_fact(self, sentence: str) -> list[str]:
        """Stems, with repeats and without lemmas, which only widen the text's side of a match."""
        return self.stems([word for word in words(sentence) if word not in self.stop_words])

    def term_spans(self, pair: Pair, wanted: Iterable[str]) -> list[Span]:
        """Where the words with these stems stand in a pair."""
        stems, spans = set(wanted), []
        for side, terms in zip(SIDES, map(self.terms, pair), strict=True):
            if shared := terms.keys() & stems:
                spans += [Span(side, *place) for place in sorted({place for stem in shared for place in terms[stem]})]
        return spans

    @cached_property
    def _stemmer(self) -> Any:
        import Stemmer

        try:
            return Stemmer.Stemmer(self.languages[0], 0)
        except KeyError:
            return None

    def _find_terms(self, text: str) -> Words:
        found: Words = {}
        written = self.words(text)
        for stem, places in zip(self.stems(list(written)), written.values(), strict=True):
            found[stem] = sorted({*found.get(stem, ()), *places})
        return found

    def _find_words(self, text: str) -> Words:
        found: Words = {}
        for match in WORD.finditer(text):
            for form in self.forms(match[0]):
                found.setdefault(form, []).append(match.span())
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


def _stop_list(language: str) -> Sequence[str]:
    if language not in STOP_LISTS:
        if language != "none":
            log.warning("There is no stop list for '%s'; give one as `stop_words`", language)
        return ()
    from bm25s import stopwords

    listed: Sequence[str] = getattr(stopwords, f"STOPWORDS_{STOP_LISTS[language]}")
    return listed
