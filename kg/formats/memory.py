"""What MCP's memory server keeps: entities with their observations, and relations."""

import re
from collections.abc import Iterator, Sequence

from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import expecting, is_json, json_values
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import plain
from kgnli.kg.text import spelled_name


def _recognises(source: Source) -> bool:
    start = source.head(1 << 16) if is_json(source) else ""
    return '"entityType"' in start and bool(re.search(r'"observations"\s*:\s*\[', start))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    for source in files:
        with expecting("the memory server's file", source):
            for _, value in json_values(source):
                # `read_graph` gives two lists.
                for item in [*value.get("entities", ()), *value.get("relations", ())] or [value]:
                    if "relationType" in item:
                        yield Edge(plain(item["from"]), plain(item["relationType"]), plain(item["to"]))
                        continue
                    name = plain(item["name"])
                    types = tuple(filter(None, [plain(item.get("entityType"))]))
                    identifier = reading.add(Entity(name, name, types=types))
                    for text in filter(None, map(plain, item.get("observations") or ())):
                        sentence = f"{spelled_name(name)}: {text}"
                        yield Edge(name, "observation", text, 1, identifier, sentence=sentence, is_literal=True)


FORMAT = Format("memory", _recognises, _read)
