"""Entities from nodes' properties, in whichever file they stand."""

import re
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.io.flags import flag
from kgnli.io.tables.layout import NO_COLUMN, fold
from kgnli.kg.edges import Entity
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.cells import listed, plain
from kgnli.kg.formats.naming import (
    are_codes,
    given_name_columns,
    is_key_name,
    is_shared,
    name_columns,
    naming_by_contents,
)
from kgnli.kg.formats.properties import unread_properties, untyped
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


class Node(NamedTuple):
    entity: Entity
    properties: Mapping[str, Any]  # Those that are facts.


def read_nodes(nodes: Nodes, origin: str, reading: Reading) -> dict[str, Node]:
    """Each type has its own name property. A node that lacks it has the first of the others: a name, or a title."""
    keys = _keys(nodes, origin, reading)
    types = {
        identifier: next(filter(None, (_types(properties.get(key)) for key in keys["type"])), ())
        for identifier, properties in nodes.items()
    }
    by_type: dict[str, dict[str, Mapping[str, Any]]] = {}
    for identifier, properties in nodes.items():
        by_type.setdefault(next(iter(types[identifier]), ""), {})[identifier] = properties
    unread = unread_properties({key for node in nodes.values() for key in node})
    found = {}
    named_by = []
    for kind, own in by_type.items():
        roles = _roles_of_type(kind, own, keys, origin, reading)
        named_by += ["+".join(roles.name) or next((key for key in keys["name"] if _texts(own, key)), "")]
        if kind:
            reading.name_columns.setdefault(kind, named_by[-1])
        for identifier, properties in own.items():
            found[identifier] = _node(identifier, properties, types[identifier], roles, keys, unread)
    for key, cause in sorted(unread.items()):
        if fold(key) not in ("id", "") and not any(key in each for each in keys.values()):
            reading.pass_over(cause, key)
    keys["name"] = list(dict.fromkeys(filter(None, named_by)))
    chosen = ", ".join(f"{role} = {' or '.join(own[:5])}" for role, own in keys.items() if own)
    reading.notes.append(f"nodes: {chosen}" if keys["name"] else "nodes are named by their ids")
    return found


class _Roles(NamedTuple):
    name: list[str]  # One property, or a first and a last name.
    codes: list[str]


def _roles_of_type(kind: str, nodes: Nodes, keys: dict[str, list[str]], origin: str, reading: Reading) -> _Roles:
    sample = dict(list(nodes.items())[:: len(nodes) // _SAMPLE + 1])
    present = dict.fromkeys(key for node in nodes.values() for key in node)
    free = [key for key in present if key not in (*keys["type"], *keys["aliases"]) and fold(key) != "id"]
    values = {key: _texts(sample, key) for key in free}
    by_contents = naming_by_contents(values, len(sample), kind)
    name = given_name_columns(kind, present, reading.options.name_columns, origin)
    has_bare_ids = 5 * sum(map(is_bare_id, nodes)) >= 4 * len(nodes)
    is_settled = "name" in reading.options.columns or any(
        values.get(key) and property_key(key) in NAMES["name"] and property_key(key) != "title" for key in keys["name"]
    )
    if name is None and not is_settled and (kind or has_bare_ids):
        by_header = {untyped(key): key for key in values}
        name = [
            by_header[each] for each in name_columns(kind, {k: values[v] for k, v in by_header.items()}, len(sample))
        ]
        if not name and has_bare_ids and by_contents.name and not any(values.get(key) for key in keys["name"]):
            name = [by_contents.name]
    codes = [key for key in (*by_contents.codes, by_contents.name) if key and are_codes(values[key])]
    return _Roles(name or [], codes)


def _node(
    identifier: str,
    properties: Mapping[str, Any],
    types: tuple[str, ...],
    roles: _Roles,
    keys: dict[str, list[str]],
    unread: Container[str],
) -> Node:
    def first_of(role: str) -> list[str]:
        return [key for key in keys[role] if _first(properties.get(key))][:1]

    naming = [key for key in roles.name if _first(properties.get(key))] or first_of("name")
    name = " ".join(_first(properties[key]) for key in naming)
    if not name and types and is_bare_id(identifier):
        name = f"{types[0]} {identifier.rpartition(':')[2]}"
    describing = [key for key in first_of("description") if key not in naming]
    aliases = tuple(alias for key in (*keys["aliases"], *roles.codes) for alias in listed(properties.get(key)))
    description = _first(properties[describing[0]]) if describing else None
    typing = [key for key in keys["type"] if _types(properties.get(key))][:1]
    # A code is an alias and a fact, and the parts of a name are facts too.
    used = {*describing, *typing, *(key for key in keys["aliases"] if key not in roles.codes)}
    if len(naming) == 1:
        used.update(naming)

    def is_fact(key: str) -> bool:
        is_own_id = is_key_name(untyped(key)) and re.split(r"[:+]", identifier)[-1] == plain(properties[key])
        is_bare_key = plain(properties[key]) == identifier and (identifier == name or is_bare_id(identifier))
        return not (key in used or key in unread or is_own_id or is_bare_key)

    facts = {key: value for key, value in properties.items() if is_fact(key)}
    return Node(Entity(identifier, name or identifier, aliases, types, description), facts)


def _types(value: Any) -> tuple[str, ...]:
    """Neo4j writes `:Person:Actor`, and its libraries add labels such as `__Entity__`."""
    kinds = [kind for item in listed(value) for kind in (item.split(":") if item.startswith(":") else [item])]
    return tuple(kind for kind in kinds if kind and not kind.startswith("__"))


def _first(value: Any) -> str:
    return plain(next(iter(value), None) if isinstance(value, list) else value)


def property_key(key: str) -> str:
    return fold(untyped(key))


def _keys(nodes: Nodes, origin: str, reading: Reading) -> dict[str, list[str]]:
    in_order = dict.fromkeys(key for node in nodes.values() for key in node if isinstance(key, str))
    present = {property_key(key): key for key in sorted(in_order)}
    keys = {role: [present[name] for name in names if name in present] for role, names in NAMES.items()}
    has_bare_ids = 5 * sum(map(is_bare_id, nodes)) >= 4 * len(nodes)
    # Gephi's label is a name, but TinkerPop's and Neo4j's is a type.
    has_name = any(property_key(key) != "label" for key in keys["name"])
    others = [key for name, key in present.items() if name.endswith(("name", "title")) and key not in keys["name"]]
    label = present.get("label")
    if label and has_bare_ids and all(plain(node.get(label)) in (key, "") for key, node in nodes.items()):
        keys["name"].remove(label)  # networkx and Gephi repeat the id there.
    elif label:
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
    if "name" not in reading.options.columns and not has_name and not _has_several_types(nodes, keys["type"]):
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


def _has_several_types(nodes: Nodes, keys: list[str]) -> bool:
    return any(len(set(_texts(nodes, key))) > 1 for key in keys)


def _texts(nodes: Nodes, key: str) -> list[str]:
    return [text for node in nodes.values() if (text := plain(node.get(key)))]
