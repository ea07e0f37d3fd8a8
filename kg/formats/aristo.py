"""Aristo Tuple KB: a table whose triple is `Arg1`, `Pred`, `Arg2`, weighted by `QStrength`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from kgnli.io.sources import Source
from kgnli.io.tables.layout import NO_COLUMN, Layout, Table
from kgnli.io.tables.readers import leading_lines, open_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.table import table_edges
from kgnli.kg.options import GraphOptions


def _recognises(source: Source) -> bool:
    return any("qstrength" in line and "arg1" in line for line in map(str.lower, leading_lines(source)))


def _open(source: Source, layout: Layout, options: GraphOptions) -> Table:
    """`QStrength` is the share of the heads that the fact holds for. `Score` is only how sure the extractor was."""
    # The papers word each fact from its triple, so `Sentence` stays an attribute.
    if "head" in layout.names:
        options = options.model_copy(update={"columns": {"sentence": NO_COLUMN} | options.columns})
    return open_table(source, replace(layout, names={**layout.names, "weight": ("qstrength",)}), options)


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    edges = table_edges([partial(_open, source) for source in files], reading)
    return (edge._replace(attributes={}, provenance=edge.attributes) for edge in edges)


FORMAT = Format("aristo", _recognises, _read, licence="CC BY-SA 4.0 (Aristo Tuple KB)")
