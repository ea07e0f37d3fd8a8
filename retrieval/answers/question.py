"""A text as the search reads it: its tokens, the things that it names, and its numbers and dates."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import regex

from kgnli.kg.arrays import NO_ID, Ids
from kgnli.kg.text import folded
from kgnli.kg.values import Kind, parse
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.text.linker import Linker
from kgnli.retrieval.text.near_names import How, marked_spans, names_in

MOST_TOKENS = 64
START = "<s>"

_TOKEN = regex.compile(
    r"\d+(?:[.,:/-]\d+)*(?![\p{L}\p{N}])|n['\u2019]t\b|[\p{L}\p{M}\p{N}]+?(?=n['\u2019]t\b)|[\p{L}\p{M}\p{N}]+|[,;?<>=]|\.(?!\S)"
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS = {word: at for at, word in enumerate(_NUMBER_WORDS)} | {"once": 1, "twice": 2, "single": 1, "multiple": 2}
_MOST_MENTIONS = 14
_MOST_QUANTITIES = 4
_LONGEST_DATE = 6  # Tokens.
_DAY = 86_400


class Token(NamedTuple):
    start: int
    end: int
    text: str


class Mention(NamedTuple):
    """Words that may name these nodes, which are of one type or are values."""

    tokens: range
    start: int
    end: int
    nodes: Ids
    type: int
    steps: Ids  # Those that leave the nodes.
    how: How
    is_proper: bool  # The KG writes the name with a capital.


class Quantity(NamedTuple):
    tokens: range
    number: float | None
    period: tuple[float, float] | None  # Of a date or a year: its start, and that of the next, in seconds.


def tokens_of(text: str) -> list[Token]:
    found = [
        Token(*match.span(), re.sub(r"^n\Wt$", "not", folded(match[0]) or match[0])) for match in _TOKEN.finditer(text)
    ]
    return [Token(0, 0, START), *found]


def _has_more_signs(one: Mention, other: Mention) -> bool:
    return one.tokens == other.tokens and one.end - one.start > other.end - other.start


class Question:
    """The first token stands for the start, and so for no word."""

    def __init__(self, text: str, linker: Linker, graph: QueryGraph) -> None:
        self.text = text
        self.tokens = tokens_of(text)
        self.marked = [self._tokens_in(*span) for span in marked_spans(text, linker.stop_words)]
        self.quantities = self._quantities()[:_MOST_QUANTITIES]
        self.mentions = self._mentions(linker, graph)
        self.anchors = [each.tokens for each in self.mentions] + [each.tokens for each in self.quantities]

    def written(self, tokens: range) -> str:
        return self.text[self.tokens[tokens.start].start : self.tokens[tokens.stop - 1].end]

    def _tokens_in(self, start: int, end: int) -> range:
        inside = [at for at, token in enumerate(self.tokens) if at and token.start < end and start < token.end]
        return range(inside[0], inside[-1] + 1) if inside else range(0)

    def _mentions(self, linker: Linker, graph: QueryGraph) -> list[Mention]:
        groups: dict[tuple[int, int, int, bool, int], tuple[list[int], How, bool]] = {}

        def add(start: int, end: int, nodes: list[int], how: How, concept: int) -> None:
            is_proper = concept != NO_ID and bool(linker.index.is_proper[concept])
            for node in nodes:
                # Two names that are near the words are two readings. Two things of one name are one.
                key = (
                    start,
                    end,
                    int(graph.type[node]),
                    graph.kind[node] == Kind.ENTITY,
                    concept if how != "exact" else 0,
                )
                if graph.kind[node] not in (Kind.NUMBER, Kind.DATE):
                    groups.setdefault(key, ([], how, is_proper))[0].append(int(graph.canonical[node]))

        for concept, start, end, how in names_in(linker, self.text):
            add(start, end, list(linker.graphs.adjacency.nodes_of(concept)), how, concept)
        for first, token in enumerate(self.tokens[1:] if graph.added_texts else (), 1):
            for last in self.tokens[first : first + _LONGEST_DATE]:
                written = self.text[token.start : last.end].lower()
                if written not in linker.stop_words or written in ("yes", "no") or self.text[token.start - 1] in "\"'":
                    add(token.start, last.end, graph.added_texts.get(written, []), "exact", NO_ID)
                    add(token.start, last.end, graph.added_texts.get(written.removesuffix("s"), []), "exact", NO_ID)
        found = []
        for (start, end, kind, *_), (own, how, is_proper) in groups.items():
            nodes = np.array(sorted(set(own)), np.int32)
            tokens = self._tokens_in(start, end)
            steps = graph.steps_from(nodes[:64])
            if tokens and len(steps):
                found.append(Mention(tokens, start, end, nodes, kind, steps, how, is_proper))
        # `F` is no name in `F#`, though the two have one token.
        widest = [each for each in found if each.how == "exact"]
        found = [each for each in found if not any(_has_more_signs(other, each) for other in widest)]
        found.sort(key=lambda each: (each.tokens not in self.marked, each.start - each.end))
        return found[:_MOST_MENTIONS]

    def _quantities(self) -> list[Quantity]:
        found: list[Quantity] = []
        for first in range(1, len(self.tokens)):
            if found and first in found[-1].tokens:
                continue
            for stop in range(min(first + _LONGEST_DATE, len(self.tokens)), first, -1):
                quantity = self._quantity(range(first, stop))
                if quantity:
                    found.append(quantity)
                    break
        return found

    def _quantity(self, tokens: range) -> Quantity | None:
        written = self.written(tokens)
        if written.lower() in _NUMBERS:
            return Quantity(tokens, _NUMBERS[written.lower()], None)
        if not any(map(str.isdecimal, written)):
            return None
        before = self.text[: self.tokens[tokens.start].start]
        parsed = parse("-" * bool(re.search(r"(^|[\s(])[-\u2212]$", before)) + written)
        readings = [each for each in parsed[1:3] if np.isfinite(each)]
        if parsed.kind == Kind.DATE and len(set(readings)) == 1:
            parts = len(re.findall(r"\d+|[a-zA-Z]{3,}", written))
            start = datetime.fromtimestamp(readings[0], UTC)
            month = start.replace(year=start.year + start.month // 12, month=start.month % 12 + 1, day=1)
            return Quantity(
                tokens,
                None,
                (readings[0], month.timestamp() if parts == 2 else readings[0] + (_DAY if parts == 3 else 1)),
            )
        if parsed.kind != Kind.NUMBER or parsed.unit:
            return None
        year = int(written) if re.fullmatch(r"1\d{3}|20\d\d", written) else None
        starts = [datetime(year + later, 1, 1, tzinfo=UTC).timestamp() for later in (0, 1)] if year else None
        return Quantity(tokens, readings[0], (starts[0], starts[1]) if starts else None)
