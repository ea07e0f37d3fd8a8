"""Vectors by name: text files in the form of GloVe or word2vec, and the KG embeddings' parquet."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.kg.text import normal

FORMAT_VERSION = 1
VERSION_KEY = b"kgnli.format_version"
COMMON_WORDS = 50_000  # The start of a file is kept too, for the words of text that is met later.
# Python's own `split` takes U+0085 and the no-break space for spaces, and GloVe Twitter has them as tokens.
_CELL = re.compile(r"[^ \t\r\n]+")


@dataclass(frozen=True)
class NamedVectors:
    names: list[str]
    values: NDArray[np.float32]


def read_kg_vectors(path: Path) -> NamedVectors:
    """The last row of `values` has no name: it is the vector for unknown names."""
    try:
        version = int((pq.read_schema(path).metadata or {}).get(VERSION_KEY, 1))
        table = pq.read_table(path, page_checksum_verification=True) if version <= FORMAT_VERSION else None
    except (OSError, ValueError, pa.ArrowException):
        remedy = "Delete its folder, and run `dvc repro`."
        raise InputError("this file of KG vectors is missing or damaged", remedy, file=path) from None
    if table is None:
        cause = f"these KG vectors have format {version}, and this kgnli reads up to {FORMAT_VERSION}"
        raise InputError(cause, "Upgrade kgnli.", file=path)
    values = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    return NamedVectors(table["name"].to_pylist()[:-1], values)


def read_word_vectors(source: Source, wanted: Container[str]) -> NamedVectors:
    return read_text_vectors(source, wanted, normal, COMMON_WORDS)


def read_text_vectors(
    source: Source, wanted: Container[str], name_of: Callable[[str], str], first_lines: int = 0
) -> NamedVectors:
    """Those wanted, and the `first_lines`. A name takes its own vector, or else that of its first other spelling."""
    source = source.file()
    (first_line, first), *rest = source.first_lines(2)
    cells = _CELL.findall(first)
    has_header = len(cells) == 2 and all(map(str.isdecimal, cells)) and bool(rest)
    dim = int(cells[1]) if has_header else len(cells) - 1
    found: dict[str, NDArray[np.float32]] = {}
    for number, line in enumerate(source.lines(), 1):
        token = _CELL.search(line)
        if not token or (has_header and number == first_line):
            continue
        written = token[0]
        word = name_of(written)
        if (word in wanted or number <= first_lines) and (word not in found or word == written):
            cells = _CELL.findall(line)
            # GloVe 840B has tokens with spaces, such as `at name@domain.com`, which no word of ours can match.
            if len(cells) <= dim + 1 or _is_number(cells[-dim - 1]):
                found[word] = _parse(cells[1:], dim, source, number)
    if not any(word in wanted for word in found):
        raise InputError(
            "none of the data's words has a vector here",
            "Check that this is a GloVe, word2vec or Numberbatch text file, in the data's language.",
            file=source,
        )
    return NamedVectors(list(found), np.stack(list(found.values())))


def _parse(cells: list[str], dim: int, source: Source, line: int) -> NDArray[np.float32]:
    try:
        values = np.array(cells, np.float32)
    except ValueError:
        values = np.empty(0, np.float32)
    if not dim or len(values) != dim or not np.isfinite(values).all():
        cause = (
            f"expected a word and {dim or 'its'} numbers, found {len(cells)} cells after it: {excerpt(' '.join(cells))}"
        )
        raise InputError(
            cause, "Give a GloVe or word2vec file in text form, separated by spaces.", file=source, line=line
        )
    return values


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
