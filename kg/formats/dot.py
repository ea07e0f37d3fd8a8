"""Graphviz's DOT."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html import unescape
from itertools import product
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.extras import needing_extra
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.networks import Link, link_edges

Body = Mapping[str, Any]  # pydot's own record of a graph or a subgraph.

_START = re.compile(r'(?is)(\s*(//[^\n]*\n|#[^\n]*\n|/\*.*?\*/))*\s*(strict\s+)?(di)?graph\s*("[^"]*"|[\w.]*)\s*\{')
_FOR_DRAWING = re.compile(
    r"\w*color|font\w*|label[a-z]+|arrow\w*|(head|tail|same)[a-z]+|shape|style|pos|width|height|penwidth|margin|rank"
    r"|fixedsize|peripheries|group|constraint|minlen|len|dir|lp|xlp|lhead|ltail|image\w*|target|id|class|_\w+"
)


def _recognises(source: Source) -> bool:
    return bool(_START.match(source.head()))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    with needing_extra("formats"):
        from pydot.dot_parser import GraphParser
        from pyparsing import ParseBaseException

    for source in files:
        try:
            graphs = GraphParser.parser.parse_string("".join(source.lines()), parse_all=True)
        except ParseBaseException as error:
            raise InputError(
                f"not valid DOT ({error.msg[:100]})", "Correct it.", file=source, line=error.lineno
            ) from None
        except RecursionError:
            raise InputError("the DOT is nested too deeply", "Flatten it.", file=source) from None
        for graph in graphs:
            nodes: dict[str, dict[str, str]] = {}
            links: list[Link] = []
            _gather(graph.obj_dict, graph.get_type() == "digraph", {}, nodes, links)
            yield from link_edges(nodes, links, str(source), reading)


def _gather(
    body: Body, is_directed: bool, defaults: Mapping[str, str], nodes: dict[str, dict[str, str]], links: list[Link]
) -> list[str]:
    """Adds its nodes and edges, and returns the nodes. `defaults` are the attributes that edges have so far."""
    statements = [each for kind in ("nodes", "edges", "subgraphs") for own in body[kind].values() for each in own]
    named = []
    for statement in sorted(statements, key=lambda each: each.get("sequence") or 0):
        attributes = {_text(key): _text(value or "") for key, value in statement["attributes"].items()}
        if "points" in statement:
            starts, ends = (
                [_node(end)] if isinstance(end, str) else _gather(end, is_directed, defaults, nodes, links)
                for end in statement["points"]
            )
            own = {**defaults, **attributes}
            way = own.get("dir", "forward" if is_directed else "none")
            for pair in product(starts, ends):
                start, end = pair[::-1] if way == "back" else pair
                links.append(Link(start, end, _meant(own), None, way in ("forward", "back")))
            named += [*starts, *ends]
        elif "nodes" in statement:
            named += _gather(statement, is_directed, defaults, nodes, links)
        elif statement["name"] == "edge":
            defaults = {**defaults, **attributes}
        elif statement["name"] not in ("node", "graph"):
            node = _node(statement["name"])
            label = attributes.pop("label", "").replace(r"\N", node)
            nodes.setdefault(node, {}).update(_meant(attributes) | ({"name": label} if label else {}))
            named.append(node)
    return list(dict.fromkeys(named))


def _meant(attributes: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in attributes.items() if not _FOR_DRAWING.fullmatch(key)}


def _node(end: str) -> str:
    """Without its port."""
    found = re.match(r'(?s)"(?:[^"\\]|\\.)*"|<.*>|[^:]*', end)
    return _text(found[0] if found else end)


def _text(written: str) -> str:
    if written.startswith("<"):
        return " ".join(unescape(re.sub(r"<[^<>]*>", " ", written[1:-1])).split())
    if written.startswith('"'):
        return " ".join(re.sub(r"\\[nlr]", " ", written[1:-1].replace("\\\n", "").replace('\\"', '"')).split())
    return written


FORMAT = Format("dot", _recognises, _read)
