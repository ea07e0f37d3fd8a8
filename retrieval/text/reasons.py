"""Saying what a fact has in common with a pair."""

from collections.abc import Sequence

from kgnli.kg.text import WORD
from kgnli.retrieval.facts import SIDES, Pair, Span

_QUOTED = 4


def side_of(spans: Sequence[Span]) -> str:
    """`both` also where a fact answers to the pair as a whole."""
    sides = {span.side for span in spans}
    return sides.pop() if len(sides) == 1 else "both"


def placed(pair: Pair, spans: Sequence[Span], preposition: str) -> str:
    """The words at these places, each once and with the side that has it: `"a", "b" in the premise and "c" in …`."""
    written = {text_at(pair, span).lower(): text_at(pair, span) for span in spans}
    groups: dict[str, list[str]] = {}
    for key, word in written.items():
        side = side_of([span for span in spans if text_at(pair, span).lower() == key])
        groups.setdefault("both sides" if side == "both" else f"the {side}", []).append(f'"{word}"')
    return " and ".join(
        f"{', '.join(own[:_QUOTED])}{' and more' * (len(own) > _QUOTED)} {preposition} {place}"
        for place, own in groups.items()
    )


def shared_words(pair: Pair, spans: Sequence[Span]) -> str:
    return f"shares {placed(pair, spans, 'with')}"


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
