"""OpenKE's folders: triples of numbers in the order head, tail, relation, and the files that name the numbers."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.denials import MARKED_FALSE

_NAMES = ("entity2id.txt", "relation2id.txt")


def _rows(source: Source, pattern: str, expected: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """A file starts with the count of its rows."""
    row = re.compile(pattern)
    started = False
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        found = row.fullmatch(line)
        if found:
            yield number, found.groups()
        elif line and (started or not line.isdecimal()):
            cause = f"expected {expected}, found {excerpt(line)}"
            raise InputError(cause, "Correct the line.", file=source, line=number)
        started = started or bool(line)


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    folders: dict[PurePosixPath, dict[str, Source]] = {}
    for source in files:
        folders.setdefault(PurePosixPath(source.path, source.member or "").parent, {})[source.name.name] = source
    reading.notes.append("head, tail, relation")
    for found in folders.values():
        absent = [name for name in _NAMES if name not in found]
        if absent:
            raise InputError(f"{absent[0]} is needed too", "Give the whole folder.", file=next(iter(found.values())))
        entities, relations = (
            {key: name for _, (name, key) in _rows(found.pop(file), r"(.*\S)\s+(\d+)", "a name and its number")}
            for file in _NAMES
        )
        for source in found.values():
            for line, (head, tail, relation, truth) in _rows(
                source, r"(\d+)\s+(\d+)\s+(\d+)\s*(-?1|0|)", "three numbers"
            ):
                if truth in ("-1", "0"):
                    reading.dropped[MARKED_FALSE] += 1
                    continue
                try:
                    yield Edge(entities[head], relations[relation], entities[tail])
                except KeyError as error:
                    remedy = "Give files that were made together, with the columns head, tail and relation."
                    raise InputError(f"the id {error} has no name", remedy, file=source, line=line) from None


FORMAT = Format(
    "openke",
    lambda source: bool(re.fullmatch(r"(train|valid|test|triple)2id\.txt", source.name.name)),
    _read,
    exclusive=True,
    needs=lambda source: source.name.name in _NAMES,
)
