"""Entities from nodes' properties, in whichever file they stand."""

import re
from collections.abc import Mapping
from typing import Any

from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.io.flags import flag
from kgnli.io.tables.layout import NO_COLUMN, fold
from kgnli.kg.edges import Entity
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.cells import plain
from kgnli.kg.formats.naming import is_shared, naming_by_contents
from kgnli.kg.identifiers import is_bare_id

Nodes = Mapping[str, Mapping[str, Any]]  # Properties by id.

ROLES = ("name", "aliases", "type")  # Those that the `columns` option can give.
NAMES = {
    "name": ("name", "title", "preflabel", "preferredname", "displayname", "entityname", "nodename", "label"),
    "aliases": ("aliases", "alias", "synonyms", "synonym", "exactsynonym", "altlabel", "altlabels", "alternatives",
                "alternatenames", "alternativenames", "othernames", "aka", "alsoknownas"),
    "type": ("type", "kind", "entitytype", "nodetype", "category", "labels", "labelv", "class", "types"),
    "description": ("description", "definition", "desc", "def", "summary", "gloss", "abstract"),
}  # fmt: skip
_LAST_RESORTS = ("text", "caption", "term", "word", "symbol", "entity", "concept")
_SAMPLE = 5000


def entities_of(nodes: Nodes, origin: str, reading: Reading) -> dict[str, Entity]:
    """Each node has the first of the role's properties that it has: a person a name, and a film a title."""
    keys = _keys(nodes, origin, reading)
    used = [key for found in keys.values() for key in found]
    chosen = ", ".join(f"{role} = {' or '.join(found)}" for role, found in keys.items() if found)
    unused = sorted({key for node in nodes.values() for key in node if fold(key) != "id"}.difference(used))
    left = f" (not read: {', '.join(unused[:6])}{', …' * (len(unused) > 6)})" if unused else ""
    reading.notes.append((f"nodes: {chosen}" if keys["name"] else "nodes are named by their ids") + left)

    def entity(identifier: str, properties: Mapping[str, Any]) -> Entity:
        name, description = (
            next(filter(None, (_first(properties.get(key)) for key in keys[role])), None)
            for role in ("name", "description")
        )
        types = next(filter(None, (_types(properties.get(key)) for key in keys["type"])), ())
        aliases = tuple(alias for key in keys["aliases"] for alias in listed(properties.get(key)))
        return Entity(identifier, name or identifier, aliases, types, description)

    return {identifier: entity(identifier, properties) for identifier, properties in nodes.items()}


def listed(value: Any) -> list[str]:
    """A list, or a cell that holds one. A comma separates nothing, as names have commas."""
    if isinstance(value, list | tuple):
        return list(filter(None, map(plain, value)))
    text = plain(value)
    if re.fullmatch(r"""\[(\s*["'].*["']\s*)?\]""", text):
        return [double or single for double, single in re.findall(r""""([^"]+)"|'([^']+)'""", text)]
    return [item.strip() for item in re.split(r"[|;\t]", text) if item.strip()]


def _types(value: Any) -> tuple[str, ...]:
    """Neo4j writes `:Person:Actor`, and its libraries add labels such as `__Entity__`."""
    kinds = [kind for item in listed(value) for kind in (item.split(":") if item.startswith(":") else [item])]
    return tuple(kind for kind in kinds if kind and not kind.startswith("__"))


def _first(value: Any) -> str:
    return plain(next(iter(value), None) if isinstance(value, list) else value)


def property_key(key: str) -> str:
    return fold(re.sub(r"(?i):string(\[\]|\(\w+\))*$", "", key))  # Gremlin's CSV gives each property's type.


def _keys(nodes: Nodes, origin: str, reading: Reading) -> dict[str, list[str]]:
    in_order = dict.fromkeys(key for node in nodes.values() for key in node if isinstance(key, str))
    present = {property_key(key): key for key in sorted(in_order)}
    keys = {role: [present[name] for name in names if name in present] for role, names in NAMES.items()}
    has_bare_ids = 5 * sum(map(is_bare_id, nodes)) >= 4 * len(nodes)
    # Gephi's label is a name, but TinkerPop's and Neo4j's is a type.
    has_name = any(property_key(key) != "label" for key in keys["name"])
    others = [key for name, key in present.items() if name.endswith(("name", "title")) and key not in keys["name"]]
    label = present.get("label")
    if label:
        labels = _texts(nodes, label)
        recurs = len(labels) > 2 and 3 * len(set(labels)) <= 2 * len(labels)
        if label.startswith("~") or (recurs and (has_name or others or not has_bare_ids)):
            keys["name"].remove(label)
            keys["type"].append(label)
        elif not has_name or all(len(plain(node.get(present.get("title", "")))) > 60 for node in nodes.values()):
            keys["name"].sort(key=lambda key: key != label)  # vis.js has its tooltip in `title`.
    if not keys["name"] and not has_bare_ids:
        others = [key for key in others if fold(key) not in ("filename", "firstname", "lastname", "username")]
    # LangChain keeps a node's name in the property `id`.
    keys["name"] += [*others, *(present[name] for name in (*_LAST_RESORTS, "id") if name in present)]
    if "id" in present and all(is_bare_id(plain(node.get(present["id"])) or "0") for node in nodes.values()):
        keys["name"].remove(present["id"])
    if "name" not in reading.options.columns and not has_name:
        _name_by_contents(keys, list(in_order) if has_bare_ids else [], nodes, origin)
    for role in ROLES:
        given = reading.options.columns.get(role)
        if given == NO_COLUMN:
            keys[role] = []
        elif given is not None and property_key(str(given)) in present:
            keys[role] = [present[property_key(str(given))], *keys[role]]
        elif given is not None and nodes and not reading.name_files:
            raise InputError(f"no node has the property '{given}'", suggest(str(given), present.values()), file=origin)
    return keys


def _name_by_contents(keys: dict[str, list[str]], candidates: list[str], nodes: Nodes, origin: str) -> None:
    """Where no property was taken for the name, or one that would merge the nodes into a few."""
    guessed = keys["name"][:1]
    if guessed and not is_shared(_texts(nodes, guessed[0])):
        return
    sample = dict(list(nodes.items())[:: len(nodes) // _SAMPLE + 1])
    free = [key for key in candidates if key not in (*keys["type"], *keys["aliases"])]
    name, codes = naming_by_contents({key: _texts(sample, key) for key in free}, len(sample))
    if name:
        keys["name"] = [name, *codes]
        keys["aliases"] += codes
        keys["type"] += [key for key in guessed if property_key(key) == "label"]
        keys["description"] = [key for key in keys["description"] if key != name]
    elif guessed:
        texts = _texts(nodes, guessed[0])
        raise InputError(
            f"'{guessed[0]}' would give {len(texts):,} nodes only {len(set(texts)):,} names, as {excerpt(texts[0])}",
            f"Give the property that names them with the `columns` option: {flag('column')} name=PROPERTY, which may "
            "be "
            f"{guessed[0]}, or {flag('column')} name={NO_COLUMN} for their ids.",
            file=origin,
        )


def _texts(nodes: Nodes, key: str) -> list[str]:
    return [text for node in nodes.values() if (text := plain(node.get(key)))]
