"""Saying what a fact has in common with a pair."""

from collections.abc import Sequence

from kgnli.kg.text import WORD
from kgnli.retrieval.facts import SIDES, Pair, Span

_QUOTED = 4
_BETWEEN = '", "'
_PLACES = {"premise": "the premise", "hypothesis": "the hypothesis", "both": "both sides"}


def side_of(spans: Sequence[Span]) -> str:
    """`both` also where a fact answers to the pair as a whole."""
    sides = {span.side for span in spans}
    return sides.pop() if len(sides) == 1 else "both"


def placed(pair: Pair, spans: Sequence[Span], preposition: str) -> str:
    """The words at these places, each once and with the side that has it: `"a", "b" in the premise and "c" in …`."""
    words: dict[str, tuple[str, str]] = {}
    for side, start, end, _, _ in spans:
        word = pair[side != "premise"][start:end]
        key = word.lower()
        words[key] = word, side if key not in words or words[key][1] == side else "both"
    groups: dict[str, list[str]] = {}
    for word, side in words.values():
        groups.setdefault(side, []).append(word if word.isalnum() else " ".join(word.split()))
    return " and ".join(
        [
            f'"{_BETWEEN.join(own[:_QUOTED])}"{" and more" * (len(own) > _QUOTED)} {preposition} {_PLACES[side]}'
            for side, own in groups.items()
        ]
    )


def text_at(pair: Pair, span: Span) -> str:
    return " ".join(pair[SIDES.index(span.side)][span.start : span.end].split())


def whole_words(pair: Pair, span: Span) -> Span:
    """A window of word pieces may begin or end inside a word, which people read better whole."""
    text = pair[SIDES.index(span.side)]
    start = span.start
    end = span.end
    while start and WORD.fullmatch(text, start - 1, start + 1):
        start -= 1
    rest = WORD.match(text, end - 1)
    if rest:
        end = rest.end()
    return Span(span.side, start, end)
