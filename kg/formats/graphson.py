"""TinkerPop's GraphSON, versions 1 to 3: a vertex with its edges on each line, or a graph's two lists."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import expecting, is_json, json_values
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import plain
from kgnli.kg.formats.networks import Link, link_edges


def _recognises(source: Source) -> bool:
    signs = r'"(outE|inE)"\s*:\s*\{|"@type"\s*:\s*"(g:|tinker:)|"_?(inV|outV)"\s*:'
    return is_json(source) and bool(re.search(signs, source.head(1 << 16)))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    nodes: dict[str, dict[str, Any]] = {}
    links = []
    for source in files:
        with expecting("GraphSON", source):
            for element in (each for _, value in json_values(source) for each in _elements(_untyped(value))):
                if "outV" in element and "inV" in element:
                    links.append(_link(element["outV"], element, element["label"]))
                    continue
                nodes[plain(element["id"])] = _properties(element) | {"~label": element.get("label")}
                for label, edges in element.get("outE", {}).items():
                    links += [_link(element["id"], edge, label) for edge in edges]
    return link_edges(nodes, links, str(files[0]), reading, needs_nodes=True)


def _elements(value: Any) -> Iterator[dict[str, Any]]:
    """Version 1 starts its own keys with an underscore, and has the properties beside them."""
    if isinstance(value, list):
        for item in value:
            yield from _elements(item)
    elif "_id" in value:
        own = {key[1:]: item for key, item in value.items() if key.startswith("_")}
        yield own | {"properties": {key: item for key, item in value.items() if not key.startswith("_")}}
    elif "id" in value:
        yield value
    else:
        yield from _elements([value[key] for key in ("graph", "vertices", "edges") if key in value])


def _link(start: Any, edge: dict[str, Any], label: str) -> Link:
    return Link(plain(start), plain(edge["inV"]), _properties(edge), label)


def _properties(element: dict[str, Any]) -> dict[str, Any]:
    def value_of(item: Any) -> Any:
        if isinstance(item, list):
            return value_of(item[0]) if len(item) == 1 else list(map(value_of, item))
        return item["value"] if isinstance(item, dict) and "value" in item else item

    return {key: value_of(item) for key, item in element.get("properties", {}).items()}


def _untyped(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_untyped, value))
    if not isinstance(value, dict):
        return value
    if "@value" not in value:
        return {key: _untyped(item) for key, item in value.items()}
    inner = _untyped(value["@value"])
    if value.get("@type") in ("g:Date", "g:Timestamp"):
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(inner))
        return moment.isoformat().removesuffix("T00:00:00+00:00")
    return dict(zip(map(plain, inner[::2]), inner[1::2], strict=True)) if value.get("@type") == "g:Map" else inner


FORMAT = Format("graphson", _recognises, _read)
