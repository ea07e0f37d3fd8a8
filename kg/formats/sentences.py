"""A text file with one fact on each line."""

import re
from collections.abc import Iterator, Sequence

from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import is_json
from kgnli.io.tables.readers import is_binary_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.columns import TRIPLES
from kgnli.kg.formats.table import is_spaced


def _recognises(source: Source) -> bool:
    """Prose has commas too, but with a space after them, and not the same number in most lines."""
    if (
        source.name.suffix not in (".txt", ".text", "")
        or is_binary_table(source)
        or is_json(source)
        or is_spaced(source)
    ):
        return False
    lines = [line.strip() for _, line in source.first_lines()]
    if lines[0].startswith(("{", "[")) or any(len(TRIPLES.find(re.split("[\t,;|]", line))) >= 3 for line in lines):
        return False

    def is_row(line: str) -> bool:
        if re.search(r'\t|\||(?<!\d)[,;](?![\s"])|[,;](?![\s\d"])|"[,;]"', line):
            return True
        return not re.search(r"[.!?]\W*$", line) and max(map(line.count, ",;")) in (2, 3)

    return 2 * sum(map(is_row, lines)) < len(lines)


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    reading.notes.append("one fact on each line")
    for source in files:
        for line in source.lines():
            # OpenBookQA's book, and a column saved by a spreadsheet, have their lines in quotes.
            quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', line.strip())
            yield Edge(quoted[1].replace('""', '"') if quoted else line)


FORMAT = Format("sentences", _recognises, _read)
