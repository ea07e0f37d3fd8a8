"""Wikidata's JSON: a dump with an entity on each line, or what its API gives."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import expecting, is_json, json_values
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.identifiers import language_rank, local_name
from kgnli.kg.qualifiers import UNIT

Item = dict[str, Any]

# An export seldom holds the properties themselves, and a sentence's tense depends on these.
_PROPERTIES = {
    "P31": "instance of",
    "P279": "subclass of",
    "P580": "start time",
    "P582": "end time",
    "P585": "point in time",
}
_DIGITS_BY_PRECISION = {10: 2, 11: 3}  # How many of year, month and day are known.


def _recognises(source: Source) -> bool:
    start = source.head(1 << 16) if is_json(source) else ""
    return '"mainsnak"' in start or bool(re.search(r'"id"\s*:\s*"[QP]\d+"\s*,\s*"labels"\s*:\s*\{', start))


def _items(files: Sequence[Source]) -> Iterator[Item]:
    for source in files:
        for _, value in json_values(source):
            found = value if isinstance(value, list) else value.get("entities", [value])
            yield from (
                each for each in (found.values() if isinstance(found, dict) else found) if "missing" not in each
            )


class _Reader:
    def __init__(self, files: Sequence[Source], reading: Reading) -> None:
        self._reading = reading
        self._entities = {item["id"]: self._entity(item) for item in _items(files)}

    def edges(self, item: Item) -> Iterator[Edge]:
        head = self._added(item["id"])
        for key, claims in (item.get("claims") or {}).items():
            for claim in claims:
                tail = self._value(claim["mainsnak"])
                if claim.get("rank") == "deprecated" or tail is None:
                    self._reading.dropped["deprecated rank" if tail else "no value in this language"] += 1
                    continue
                text, identifier, unit = tail
                qualifiers = {UNIT: unit} if unit else {}
                for name, snaks in (claim.get("qualifiers") or {}).items():
                    values = filter(None, map(self._value, snaks))
                    qualifiers[self._name(name)] = "; ".join(f"{own} {unit}".strip() for own, _, unit in values)
                if identifier:
                    self._added(identifier)
                qualifiers = {name: text for name, text in qualifiers.items() if text}
                yield Edge(
                    head, self._name(key), text, 1, item["id"], identifier, qualifiers, is_literal=not identifier
                )

    def _added(self, identifier: str) -> str:
        entity = self._entities.get(identifier) or Entity(identifier, identifier)
        self._reading.add(entity._replace(types=tuple(map(self._name, entity.types))))
        return entity.name

    def _name(self, identifier: str) -> str:
        name = self._entities[identifier].name if identifier in self._entities else identifier
        is_known = name == identifier and self._reading.options.is_in_english
        return _PROPERTIES.get(identifier, name) if is_known else name

    def _texts(self, by_language: Any) -> list[str]:
        ranks = {tag: language_rank(tag, self._reading.options.language) for tag in by_language or ()}
        best = sorted((rank, tag) for tag, rank in ranks.items() if rank is not None)
        found = [by_language[tag] for _, tag in best]
        return [each["value"] for own in found for each in (own if isinstance(own, list) else [own])]

    def _entity(self, item: Item) -> Entity:
        name, *others = self._texts(item.get("labels")) or [item["id"]]
        claims = [each for each in (item.get("claims") or {}).get("P31", ()) if each.get("rank") != "deprecated"]
        types = tuple(
            _item_id(each["mainsnak"]["datavalue"]["value"]) for each in claims if "datavalue" in each["mainsnak"]
        )
        description = next(iter(self._texts(item.get("descriptions"))), None)
        return Entity(item["id"], name, (*others, *self._texts(item.get("aliases"))), types, description)

    def _value(self, snak: Item) -> tuple[str, str | None, str] | None:
        """Its text, its id if it is an entity, and its unit."""
        if "datavalue" not in snak:
            return None
        value = snak["datavalue"]["value"]
        match snak["datavalue"]["type"]:
            case "wikibase-entityid":
                return self._name(_item_id(value)), _item_id(value), ""
            case "quantity":
                unit = "" if value.get("unit", "1") == "1" else self._name(local_name(value["unit"]))
                return value["amount"].removeprefix("+"), None, unit
            case "time":
                parts = value["time"][1:].partition("T")[0].split("-")
                known = "-".join(parts[: _DIGITS_BY_PRECISION.get(min(int(value.get("precision", 11)), 11), 1)])
                return f"{known.lstrip('0')} BCE" if value["time"].startswith("-") else known, None, ""
            case "monolingualtext":
                is_own = language_rank(value["language"], self._reading.options.language) is not None
                return (value["text"], None, "") if is_own else None
            case "globecoordinate":
                return f"{value['latitude']}, {value['longitude']}", None, ""
        return str(value), None, ""


def _item_id(value: Item) -> str:
    return str(value.get("id") or f"{'P' if value['entity-type'] == 'property' else 'Q'}{value['numeric-id']}")


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    with expecting("Wikidata's JSON", files[0]):
        reader = _Reader(files, reading)
        for item in _items(files):
            if item.get("type") != "property":
                yield from reader.edges(item)


FORMAT = Format("wikidata", _recognises, _read, licence="CC0 (Wikidata)")
