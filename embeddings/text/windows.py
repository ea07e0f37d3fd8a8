"""Dividing a long text into the windows that a model reads: its sentences, and overlapping parts of long ones.

A vector for a page says little of any one sentence in it, so windows are much shorter than a model allows.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

Offsets = tuple[int, int]

LONG_TEXT = 128  # Word pieces, as are the next two.
_LONG_SENTENCE = 64
_SHORTEST = 4  # Anything shorter, such as "Dr.", joins what follows.

_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’)\]]*(?=\s)|[。！？\n]""")  # noqa: RUF001


class Window(NamedTuple):
    """Offsets into the text. Each character is owned by one window, in which it has the most context."""

    span: Offsets
    owned: Offsets


def windows_of(text: str, pieces: Sequence[Offsets], room: int) -> list[Window]:
    """Windows over all of a text's word pieces, each of at most `room`."""
    starts = [start for start, _ in pieces]
    spans = list[Offsets]()
    first = 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)):
        stop = bisect_left(starts, end)
        is_final = end == len(text) or text[end - 1] == "\n"
        if stop - first >= (1 if is_final else _SHORTEST):
            # A window is tokenised again, and a word that was cut may then take a few more pieces.
            spans += _parts(pieces[first:stop], max(2, min(_LONG_SENTENCE, room * 3 // 4)))
            first = stop
    borders = [0, *((end + start) // 2 for (_, end), (start, _) in pairwise(spans)), len(text)]
    return [Window(span, owned) for span, owned in zip(spans, pairwise(borders), strict=True)]


def _parts(sentence: Sequence[Offsets], longest: int) -> Iterator[Offsets]:
    size = len(sentence) if len(sentence) <= longest else longest // 2
    last = len(sentence) - size
    for first in (*range(0, last, max(1, size // 2)), last):
        yield sentence[first][0], sentence[first + size - 1][1]
