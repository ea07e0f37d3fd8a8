"""What the aligned models share: the kinds of link that training has seen, and links as positions in a batch."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from kgnli.nli.examples import Example
from kgnli.nli.links import Places
from kgnli.nli.models.base import Batch, Materials
from kgnli.nli.models.options import AlignedOptions
from kgnli.nli.polarity import in_context

_FEWEST = 3  # A kind that training has seen less often shares row 0 with the unseen ones.

# For a side: each unit's position in the model's input, and its offsets in the text.
Units = Sequence[tuple[int, tuple[int, int]]]


def common_kinds(options: AlignedOptions, materials: Materials) -> list[str]:
    examples = materials.examples() if options.link_kinds else ()
    seen = Counter(link.kind for example in as_read(options, examples) for link in example.links)
    return sorted(kind for kind, times in seen.items() if times >= _FEWEST)


def as_read(options: AlignedOptions, examples: Iterable[Example]) -> Iterable[Example]:
    return map(in_context, examples) if options.monotonicity else examples


class Kinds:
    def __init__(self, names: Sequence[str]) -> None:
        self._rows = {name: row for row, name in enumerate(names, 1)}

    def __len__(self) -> int:
        return len(self._rows) + 1

    def row(self, kind: str) -> int:
        return self._rows.get(kind, 0)

    def collate(self, examples: Sequence[Example], units: Iterable[Sequence[Units]]) -> Batch:
        """`marks` has rows of (example, side, position, kind), and `joins` of (example, position, position, kind)."""
        marks = set()
        joins = set()
        for at, (example, sides) in enumerate(zip(examples, units, strict=True)):
            for link in example.links:
                kind = self.row(link.kind)
                ours, theirs = map(within, sides, link.places)
                marks |= {(at, side, position, kind) for side, own in enumerate((ours, theirs)) for position in own}
                joins |= {(at, one, other, kind) for one in ours for other in theirs}
        return {name: _rows(rows) for name, rows in (("marks", marks), ("joins", joins))}


def summed(like: Tensor, places: tuple[Tensor, ...], values: Tensor) -> Tensor:
    """A vector for each element of `like`: the sum of the rows of `values` whose place that is."""
    return values.new_zeros(*like.shape, values.shape[1]).index_put(places, values, accumulate=True)


def within(units: Units, places: Places) -> list[int]:
    return [position for first, last in places for position, (start, end) in units if start < last and first < end]


def _rows(rows: set[tuple[int, int, int, int]]) -> Tensor:
    return torch.tensor(sorted(rows), dtype=torch.int64).view(-1, 4)
