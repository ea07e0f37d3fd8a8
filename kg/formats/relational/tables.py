"""A database's table in memory, with every cell as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgnli.io import limits
from kgnli.io.tables.columns import text_column
from kgnli.kg.english import singular
from kgnli.kg.formats.base import Reading
from kgnli.kg.lexicon import singular_of

_SAMPLE = 2000


class ForeignKey(NamedTuple):
    columns: tuple[str, ...]
    table: str
    referred: tuple[str, ...] = ()  # The primary key, if none are named.


@dataclass
class DataTable:
    name: str
    origin: str
    columns: dict[str, pa.Array]  # Null where a cell is empty.
    primary_key: tuple[str, ...] = ()
    foreign_keys: list[ForeignKey] = field(default_factory=list)

    def __post_init__(self) -> None:
        for cells in self.columns.values():
            if (pc.max(pc.utf8_length(cells)).as_py() or 0) > limits.LINE.value:
                raise limits.LINE.exceeded(self.origin)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @cached_property
    def type(self) -> str:
        """`Order_Items` holds things of the type `Order Item`."""
        words = self.name.rpartition(".")[2].replace("_", " ").replace("-", " ").split()
        words = words[1:] if len(words) > 1 and words[0].lower() in ("tbl", "ref", "dim") else words
        # The noun of `Products for Hire` comes first.
        noun = next((at - 1 for at, word in enumerate(words) if at and word.lower() in ("of", "for", "in")), -1)
        if words and words[noun].lower().endswith("s"):
            word = words[noun]
            one = singular_of(word.lower()) or singular(word.lower())
            shared = next(at for at in range(len(one), -1, -1) if word.lower().startswith(one[:at]))
            words[noun] = word[:shared] + (one[shared:].upper() if word.isupper() else one[shared:])
        return " ".join(words)

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """The cells that are not empty, of rows from all over the table."""
        rows = pa.array(range(0, len(self), len(self) // _SAMPLE + 1), pa.int64())
        return {name: cells.take(rows).drop_null().to_pylist() for name, cells in self.columns.items()}

    @property
    def sampled(self) -> int:
        return len(range(0, len(self), len(self) // _SAMPLE + 1))

    def joined(self, columns: Sequence[str], separator: str = "+") -> pa.Array:
        """Null where any of them is."""
        cells = [self.columns[name] for name in columns]
        return cells[0] if len(cells) == 1 else pc.binary_join_element_wise(*cells, separator)

    def as_key(self, columns: Sequence[str]) -> pa.Array:
        """For matching. pandas writes 7 as 7.0 in a column that has empty cells."""
        cells = self.joined(columns, "\0")
        return (
            pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1") if pc.ends_with(cells, ".0").true_count else cells
        )

    def is_unique(self, *columns: str) -> bool:
        if len(columns) == 1 and len(set(self.sample[columns[0]])) < self.sampled:
            return False
        cells = self.joined(columns)
        return not cells.null_count and len(cells.unique()) == len(cells)


def text_columns(
    names: Sequence[str], blocks: Iterable[Sequence[Sequence[Any]]], table: str, reading: Reading
) -> dict[str, pa.Array]:
    """From blocks of a database's rows. Binary cells are left out."""
    parts: list[list[pa.Array]] = [[] for _ in names]
    for rows in blocks:
        for name, part, cells in zip(names, parts, zip(*rows, strict=True), strict=True):
            binary = 0 if {bytes, memoryview}.isdisjoint(map(type, cells)) else sum(map(_is_binary, cells))
            if binary:
                reading.pass_over("binary cell", f"{table}.{name}", binary)
            part.append(text_column([None if _is_binary(cell) else cell for cell in cells] if binary else cells))
    return {name: pa.chunked_array(part, pa.string()).combine_chunks() for name, part in zip(names, parts, strict=True)}


def _is_binary(cell: object) -> bool:
    return isinstance(cell, bytes | memoryview)
