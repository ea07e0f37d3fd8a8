"""The result of a SPARQL query in JSON or XML. In CSV or TSV it is a table like any other."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout, Table
from kgnli.io.tables.records import keyed_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.table import table_edges
from kgnli.kg.formats.xml_text import root_element, xml_chunks
from kgnli.kg.options import GraphOptions


def _recognises(source: Source) -> bool:
    is_json = re.match(
        r'\{.*("head"\s*:\s*\{[^{}]*"vars"|"results"\s*:\s*\{[^{}]*"bindings")', source.head(), re.DOTALL
    )
    return bool(is_json) or root_element(source) == "sparql"


def _solutions(source: Source) -> list[dict[str, Any]]:
    import pyoxigraph as ox

    is_xml = root_element(source) is not None
    text = "".join(xml_chunks(source, "XML") if is_xml else source.chunks())
    try:
        result = ox.parse_query_results(text, ox.QueryResultsFormat.XML if is_xml else ox.QueryResultsFormat.JSON)
        if not isinstance(result, ox.QuerySolutions):
            raise InputError("this is the answer to an ASK query", "Use SELECT or CONSTRUCT.", file=source)
        variables = result.variables
        return [{str(name): row[name] and str(row[name]) for name in variables} for row in result]
    except SyntaxError as error:
        raise InputError(f"not a valid SPARQL result ({error.msg[:200]})", "Export it as TSV.", file=source) from None


def _open(source: Source, rows: list[dict[str, Any]], layout: Layout, options: GraphOptions) -> Table:
    return keyed_table(str(source), "SPARQL result", layout.with_columns(options.columns), lambda: enumerate(rows, 1))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    return table_edges([partial(_open, source, _solutions(source)) for source in files], reading)


FORMAT = Format("sparql", _recognises, _read)
