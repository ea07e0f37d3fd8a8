"""LlamaIndex's `graph_store.json` and `property_graph_store.json`, alone or in its storage folder."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import expecting, json_values
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import plain
from kgnli.kg.formats.networks import Link, link_edges

# A relation also gets all the metadata of the file that it was found in.
_OF_FILE = ("file_type", "file_size", "creation_date", "last_modified_date", "last_accessed_date")


def _recognises(source: Source) -> bool:
    start = source.head() if source.name.suffix == ".json" else ""
    return bool(re.match(r'\{\s*("graph_dict"|"nodes"\s*:\s*\{.*"embedding"\s*:)', start, re.DOTALL))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    for source in files:
        for _, store in json_values(source):
            with expecting("LlamaIndex's graph store", source):
                for head, pairs in store.get("graph_dict", {}).items():
                    yield from (Edge(head, plain(relation), plain(tail)) for relation, tail in pairs)
                if store.get("relations"):
                    yield from _property_graph(store, source, reading)


def _property_graph(store: dict[str, Any], source: Source, reading: Reading) -> Iterator[Edge]:
    nodes = {
        key: {"name": node["name"], "type": None if node.get("label") == "entity" else node.get("label")}
        for key, node in store["nodes"].items()
        if "name" in node
    }
    chunks = store["nodes"].keys() - nodes.keys()
    links = []
    for each in store["relations"].values():
        if each["source_id"] in chunks or each["target_id"] in chunks:
            reading.dropped["link to a text chunk"] += 1
        else:
            properties = {key: value for key, value in each.get("properties", {}).items() if key not in _OF_FILE}
            links.append(Link(each["source_id"], each["target_id"], properties, each["label"]))
    return link_edges(nodes, links, str(source), reading)


FORMAT = Format(
    "llamaindex", _recognises, _read, exclusive=True, needs=lambda source: source.name.name.endswith("graph_store.json")
)
