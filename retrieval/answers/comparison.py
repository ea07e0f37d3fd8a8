"""Whether two lists of answers are the same."""

from collections.abc import Iterable
from functools import lru_cache
from math import isfinite

from kgnli.kg.text import words
from kgnli.kg.values import Kind, parse
from kgnli.retrieval.facts import Answer


def comparable(answers: Iterable[Answer]) -> frozenset[str]:
    """Numbers to five significant figures, dates as dates, and text without case or punctuation."""
    return frozenset(map(_comparable, answers))


@lru_cache(maxsize=65_536, typed=True)
def _comparable(answer: Answer) -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    if not isinstance(answer, str):
        return f"{answer:.5g}"
    parsed = parse(answer)
    readings = [each for each in parsed[1:3] if isfinite(each)]
    if parsed.kind == Kind.DATE and readings:
        return f"date {readings[0]:.0f}"
    if parsed.kind == Kind.NUMBER and readings and not parsed.unit:
        return f"{readings[0]:.5g}"
    text = " ".join(words(answer)) or answer
    return {"true": "yes", "false": "no"}.get(text, text)
