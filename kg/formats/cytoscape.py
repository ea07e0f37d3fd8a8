"""The edge table that Cytoscape exports. It has no column for the ends, which stand in `A (interaction) B`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout, Record, Table
from kgnli.io.tables.readers import leading_lines, open_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import plain
from kgnli.kg.formats.columns import NAMES, paired_ends
from kgnli.kg.formats.table import table_edges
from kgnli.kg.options import GraphOptions

_LAYOUT = Layout(
    {"name": ("name", "sharedname"), "relation": ("interaction", "sharedinteraction"), "weight": NAMES["weight"]},
    required=("name", "relation"),
    positional=lambda _: None,
    omissible=("weight",),
)


def _recognises(source: Source) -> bool:
    headers = ([cell.strip(' "\r\n') for cell in re.split(r"[\t,;|]", line)] for line in leading_lines(source))
    return any({"name", "relation"} <= _LAYOUT.find(each).keys() and not any(paired_ends(each)) for each in headers)


def _open(source: Source, _: Layout, options: GraphOptions) -> Table:
    """As a table of triples."""
    own = {role: column for role, column in options.columns.items() if role in _LAYOUT.names}
    table = open_table(source, _LAYOUT, options.model_copy(update={"columns": own}))
    name = table.roles["name"]
    relation = table.roles["relation"]

    def records() -> Iterator[Record]:
        for line, record in table.records():
            text = plain(record.pop(name, ""))
            kind = re.escape(plain(record.get(relation)))
            # The interaction may have been edited since the edge was named.
            ends = re.fullmatch(rf"(?i)(.+) \({kind}\) (.+)", text) or re.fullmatch(r"([^()]+) \(.*\) ([^()]+)", text)
            if not ends:
                remedy = "Export the network as GraphML, which holds each edge's ends."
                raise InputError(
                    f"the edge {excerpt(text)} is not named as A (interaction) B", remedy, file=source, line=line
                )
            yield line, record | {"head": ends[1], "tail": ends[2]}

    columns = ["head", "tail", *(column for column in table.columns if column != name)]
    roles = {role: column for role, column in table.roles.items() if role != "name"}
    given = {**options.columns, "relation": relation}
    return replace(table, columns=columns, roles=roles | {"head": "head", "tail": "tail"}, records=records, given=given)


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    return table_edges([partial(_open, source) for source in files], reading)


FORMAT = Format("cytoscape", _recognises, _read)
