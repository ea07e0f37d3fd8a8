"""ConceptNet's assertions: URI, relation, start, end and a JSON object, separated by tabs."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.io.tables.readers import leading_lines
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import parse_weight, weight_of
from kgnli.kg.formats.conceptnet_columns import read_regular
from kgnli.kg.identifiers import conceptnet_term as term

_WEIGHT = re.compile(r'"weight":\s*([-+.\deE]+)\s*\}$')


def _recognises(source: Source) -> bool:
    return any(re.match(r"\W*a/\[/r/", line) for line in leading_lines(source))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge | pa.RecordBatch]:
    prefix = f"/c/{reading.options.language}/"
    for source in files:
        done: int | None = 0
        if not (reading.preview or reading.options.names or reading.name_files):
            done = yield from read_regular(source, prefix, _regular_weight, reading.dropped)
        if done is None:
            continue
        started = done > 0
        for number, line in islice(enumerate(source.lines(), 1), done, None):
            cells = line.split("\t")
            if started and len(cells) == 5 and prefix not in cells[2] and cells[2].startswith("/c/"):
                reading.dropped["ExternalURL" if cells[1] == "/r/ExternalURL" else "other language"] += 1
                continue
            cells = [cell.strip() for cell in line.rstrip().split("\t")]
            if not any(cells) or not (started or "/c/" in line.lower()):  # A title or header may stand above the edges.
                continue
            started = True
            _check(cells, source, number)
            _, relation, head, tail, info = cells
            if relation == "/r/ExternalURL":
                reading.dropped["ExternalURL"] += 1
            elif head.startswith(prefix) and tail.startswith(prefix):
                attributes: dict[str, str] = {}
                weight = weight_of(_weight_cell(info, source, number), attributes, reading)
                yield Edge(term(head), relation[3:], term(tail), weight, head, tail, attributes)
            else:
                reading.dropped["other language"] += 1


def _check(cells: list[str], source: Source, line: int) -> None:
    if len(cells) != 5:
        cause = f"expected ConceptNet's 5 tab-separated columns, found {len(cells)}"
    elif not cells[1].startswith("/r/") or not (cells[2].startswith("/") and "/" in cells[3]):
        cause = f"expected a relation (/r/…) and two concepts (/c/…), found {excerpt(cells[1:4], 100)}"
    else:
        return
    raise InputError(cause, "Use the assertions file as published, or correct this line.", file=source, line=line)


def _regular_weight(info: str) -> float:
    weight = parse_weight(_weight_cell(info))
    if weight is None:
        raise InputError("the weight is no number")  # So the line is read alone.
    return weight


def _weight_cell(info: str, source: Source | None = None, line: int | None = None) -> str:
    last = _WEIGHT.search(info)
    if last:  # Where the dump puts it; this spares parsing the sources before it.
        return last[1]
    if info.startswith('"'):  # Quoted by a spreadsheet.
        info = info[1:-1].replace('""', '"')
    try:
        weight = json.loads(info).get("weight")
    except (ValueError, AttributeError, RecursionError):
        cause = f"the fifth column is no JSON object: {excerpt(info)}"
        raise InputError(cause, "Write {} where nothing is known.", file=source, line=line) from None
    return "" if weight is None else str(weight)


FORMAT = Format("conceptnet", _recognises, _read, licence="CC BY-SA 4.0 (ConceptNet 5)")
