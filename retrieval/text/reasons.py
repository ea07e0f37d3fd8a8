"""Saying what a fact has in common with a pair."""

from collections.abc import Sequence

from kgnli.kg.text import WORD
from kgnli.retrieval.facts import SIDES, Pair, Span

_QUOTED = 4


def side_of(spans: Sequence[Span]) -> str:
    """`both` also where a fact answers to the pair as a whole."""
    sides = {span.side for span in spans}
    return sides.pop() if len(sides) == 1 else "both"


def place_of(spans: Sequence[Span]) -> str:
    return "both sides" if side_of(spans) == "both" else f"the {spans[0].side}"


def quoted(pair: Pair, spans: Sequence[Span]) -> str:
    """The words at these places, each once."""
    written = [text_at(pair, span) for span in spans]
    distinct = list({word.lower(): word for word in written}.values())
    return ", ".join(f'"{word}"' for word in distinct[:_QUOTED]) + " and more" * (len(distinct) > _QUOTED)


def shared_words(pair: Pair, spans: Sequence[Span]) -> str:
    return f"shares {quoted(pair, spans)} with {place_of(spans)}"


def text_at(pair: Pair, span: Span) -> str:
    return " ".join(pair[SIDES.index(span.side)][span.start : span.end].split())


def whole_words(pair: Pair, span: Span) -> Span:
    """A window of word pieces may begin or end inside a word, which people read better whole."""
    text, start, end = pair[SIDES.index(span.side)], span.start, span.end
    while start and WORD.fullmatch(text, start - 1, start + 1):
        start -= 1
    if rest := WORD.match(text, end - 1):
        end = rest.end()
    return Span(span.side, start, end)
