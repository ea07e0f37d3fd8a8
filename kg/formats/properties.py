"""A node's properties as facts."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from kgnli.io.tables.layout import fold
from kgnli.kg.edges import Edge
from kgnli.kg.file_paths import without_folders
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.cells import listed, plain
from kgnli.kg.formats.columns import NUMBER

_OF_EXPORTERS = re.compile(
    r"|id|uid|identity|(element|entity|node|humanreadable|source|tripletsource)id|textunitids|filepath|createdat"
    r"|truncate|suid|selected|sharedname|unnamed:0|indexlevel0|column1|uniqueimportid|\w*embeddings?"
)
_OF_DRAWINGS = {"viz", "graphics", "position", "positionabsolute", "fx", "fy", "vx", "vy", "fixed", "physics"}
_BESIDE_COORDINATES = {"x", "y", "z", "size", "r", "g", "b", "color", "shape", "index", "width", "height"}
_OF_GRAPHRAG = {"degree", "frequency", "level", "community", "x", "y"}
_COLOUR = re.compile(r"#[\da-fA-F]{6,8}|rgba?\(.*\)")
_LONGEST_LIST = 64  # Of numbers. A longer one is a vector.


def unread_properties(keys: Collection[str]) -> dict[str, str]:
    """Those that say nothing of the things themselves, each with the cause."""
    folded = {key: fold(untyped(key)) for key in keys}
    for_drawing = _OF_DRAWINGS | (_BESIDE_COORDINATES if {"x", "y"} <= set(folded.values()) else set())
    own = _OF_GRAPHRAG if "textunitids" in folded.values() else set()
    drawn = {key: "property for drawing" for key, name in folded.items() if name in for_drawing}
    return drawn | {
        key: "property that an exporter keeps for itself"
        for key, name in folded.items()
        if name in own or _OF_EXPORTERS.fullmatch(name)
    }


def untyped(key: str) -> str:
    """Gremlin's CSV gives each property's type, as in `runways:Int`."""
    return re.sub(r"(?i):(string|bool(ean)?|byte|short|int|long|float|double|date(time)?)(\[\]|\(\w+\))*$", "", key)


def property_edges(
    name: str, identifier: str | None, properties: Mapping[str, Any], reading: Reading
) -> Iterator[Edge]:
    for key, value in without_folders(properties).items():
        is_list = key.endswith("[]") and isinstance(value, str)
        for relation, text in _leaves(untyped(key), listed(value) if is_list else value, reading):
            yield Edge(name, relation, text, head_id=identifier, is_literal=True)


def _leaves(relation: str, value: Any, reading: Reading) -> Iterator[tuple[str, str]]:
    """Each item of a list, and each property of an object, as `address.city`."""
    if isinstance(value, str) and re.fullmatch(r"""\[(\s*["'].*["']\s*)?\]""", value):
        value = listed(value)
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(f"{relation}.{key}", inner, reading)
    elif hasattr(value, "tolist") and hasattr(value, "shape"):
        yield from _leaves(relation, value.tolist(), reading)
    elif isinstance(value, list | tuple | set | frozenset):
        if len(value) > _LONGEST_LIST and all(NUMBER.fullmatch(plain(item)) for item in value):
            reading.pass_over("vector", relation)
            return
        for item in value:
            yield from _leaves(relation, item, reading)
    elif _COLOUR.fullmatch(text := plain(value)):
        reading.pass_over("property for drawing", relation)
    elif text:
        yield relation, text
