"""Giving names, aliases and types to a graph of ids, from the `names` option and from files beside its edges."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from statistics import median
from typing import Any, NamedTuple, cast

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import fold
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.english import template_for
from kgnli.kg.formats import nodes, obo, obographs, rdf
from kgnli.kg.formats.base import COLUMN, Reading
from kgnli.kg.formats.cells import cells_of, listed, plain
from kgnli.kg.formats.columns import NUMBER
from kgnli.kg.formats.name_tables import IDS, OF_RELATIONS, is_named_for_names, name_rows
from kgnli.kg.formats.naming import is_shared, naming_by_contents
from kgnli.kg.formats.ontology import Ontology
from kgnli.kg.formats.properties import property_edges
from kgnli.kg.identifiers import is_bare_id, literal_in, short_id
from kgnli.kg.text import words

_SAMPLE = 20_000
_METAEDGE = re.compile(
    r"[A-Z][\w ]* [-<>] ([a-z][\w ]*) [-<>] [A-Z][\w ]*"
)  # Hetionet's `Compound - treats - Disease`.
_ABBREVIATION = re.compile(r"[A-Z]{1,3}[a-z]{1,2}[<>]?[A-Z]{1,3}")
_ADVICE = "Give a file of their names with the `names` option (or --names FILE)."


class _File(NamedTuple):
    source: Source
    entities: dict[str, Entity]  # By short id.
    properties: dict[str, list[Mapping[str, Any]]]  # Likewise, of a table of nodes.


def named(edges: Iterable[Edge], reading: Reading) -> Iterator[Edge]:
    """The first edges show which column of a file holds the graph's ids, and whether those are of ends or relations."""
    stream = iter(edges)
    sample = list(islice(stream, 1))
    if not sample or not isinstance(sample[0], Edge):  # ConceptNet's columns.
        yield from chain(sample, stream)
        return
    sample += islice(stream, _SAMPLE if reading.options.names or reading.name_files else 1000)
    given = [file for source in reading.options.name_sources() for file in source.files()]
    if not given and not reading.name_files:
        _warn_of_ids(sample, reading)
        yield from chain(sample, stream)
        return
    names = _Names(given, sample, reading)
    sample = list(map(names.applied, sample))
    _warn_of_ids(sample, reading)
    yield from chain(sample, map(names.applied, stream))
    yield from names.properties()
    names.report()


def _warn_of_ids(edges: Sequence[Edge], reading: Reading) -> None:
    triples = [edge for edge in edges if isinstance(edge, Edge) and edge.relation]
    heads = {edge.head.strip() for edge in triples}
    relations = {str(edge.relation) for edge in triples}
    has_nodes = any(note.startswith("nodes") for note in reading.notes)
    of_nodes = f" If the nodes have a property that names them, give {COLUMN} name=PROPERTY." if has_nodes else ""
    labelled = {
        edge.head.strip() for edge in triples if edge.head_id and words(edge.head)[-1:] != words(edge.head_id)[-1:]
    }
    if 2 * len(bare := sorted(filter(is_bare_id, heads - labelled))) > len(heads):
        reading.warn(f"The graph's ends are ids, such as {bare[0]}, which no text will hold. {_ADVICE}{of_nodes}")
    is_abbreviated = len(relations) > 2 and all(map(_ABBREVIATION.fullmatch, relations))
    if 2 * len(bare := sorted(each for each in relations if is_abbreviated or is_bare_id(each))) > len(relations):
        reading.warn(f"The graph's relations are ids, such as {bare[0]}. {_ADVICE}")


class _Names:
    def __init__(self, given: list[Source], sample: Sequence[Edge], reading: Reading) -> None:
        self._reading = reading
        self._given = given
        ends = {short_id(key.strip()) for edge in sample for key in (*_keys(edge, 0), *_keys(edge, 1))}
        relations = {short_id(edge.relation.strip()) for edge in sample if edge.relation}
        files = [_read(source, ends | relations, reading) for source in (*given, *reading.name_files)]
        self._of_ends = self._of_relations = files
        # Where ends and relations are both numbered from 0, each file can be for only one of them.
        if any(key.isdecimal() for key in relations):
            usable = [file for file in files if file.entities]
            self._of_relations = [file for file in usable if OF_RELATIONS.search(file.source.name.name)]
            if not self._of_relations and len(usable) > 1:
                self._of_relations = [min(usable, key=lambda file: len(file.entities))]
            self._of_ends = [file for file in usable if not any(file is other for other in self._of_relations)]
        self._unused = {file.source for file in files}
        self._ends: dict[tuple[str, str | None], tuple[str, str | None]] = {}
        self._relations: dict[str, str] = {}
        self._unnamed: set[str] = set()
        naming = [str(file.source.name) for file in files if file.entities]
        if naming:
            reading.notes.append(f"names from {', '.join(naming)}")

    def applied(self, edge: Edge) -> Edge:
        if edge.relation is None or edge.tail is None:
            return edge
        head, head_id = self._end(edge, 0)
        tail, tail_id = (edge.tail, None) if edge.is_literal else self._end(edge, 1)
        relation = self._relation(edge.relation)
        return edge._replace(head=head, relation=relation, tail=tail, head_id=head_id, tail_id=tail_id)

    def properties(self) -> Iterator[Edge]:
        """Those of the nodes. A file that the user gave may describe a larger graph, so its other nodes are left."""
        in_graph = {short_id(key.strip()): end for own, end in self._ends.items() for key in own if key}
        for file in self._of_ends:
            is_whole = file.source not in self._given and self._is_of_ends(file, in_graph)
            for key, entity in file.entities.items():
                end = in_graph.get(key)
                if end is None and is_whole:
                    name = entity.name or entity.id
                    end = name, self._reading.add(entity._replace(name=name))
                for properties in file.properties.get(key, ()) if end else ():
                    yield from property_edges(*cast(tuple[str, str], end), properties, self._reading)

    def _is_of_ends(self, file: _File, in_graph: Mapping[str, object]) -> bool:
        names_relations = any(short_id(relation.strip()) in file.entities for relation in self._relations)
        return bool(file.properties) and not names_relations and not in_graph.keys().isdisjoint(file.entities)

    def report(self) -> None:
        for source in sorted(self._unused, key=str):
            self._reading.pass_over("file with neither facts nor their names", source.name)
            if source in self._given or not is_named_for_names(source):
                self._reading.warn(
                    f"{source.name} names none of the graph's ids, and is not used. It needs ids and names."
                )
        if self._unnamed and len(self._unnamed) < len(self._ends):
            self._reading.warn(f"Ids with no name: {len(self._unnamed):,}, such as {min(self._unnamed)}. {_ADVICE}")

    def _found(self, files: Sequence[_File], keys: Sequence[str]) -> tuple[str, Entity] | None:
        """The first file's name is the name. Later files add aliases and what the first lacks."""
        for key in map(str.strip, keys):
            holding = [(file.source, entity) for file in files if (entity := file.entities.get(short_id(key)))]
            if holding:
                self._unused.difference_update(source for source, _ in holding)
                self._check_one(key, holding)
                return key, _merged([entity for _, entity in holding])
        return None

    def _check_one(self, key: str, holding: Sequence[tuple[Source, Entity]]) -> None:
        if len(holding) > 1 and key.isdecimal() and not any(source in self._given for source, _ in holding):
            (first, one), (second, other) = holding[:2]
            if one.name and other.name and set(words(one.name)).isdisjoint(words(other.name)):
                cause = f"the id {key} is '{one.name}' here, and '{other.name}' in {second.name}"
                raise InputError(cause, "Make the ids differ, or take one file out of the folder.", file=first)

    def _end(self, edge: Edge, side: int) -> tuple[str, str | None]:
        own = (edge.tail or "", edge.tail_id) if side else (edge.head, edge.head_id)
        if own not in self._ends:
            self._ends[own] = own
            found = self._found(self._of_ends, _keys(edge, side))
            if found:
                key, entity = found
                known = self._reading.entities.get(own[1] or "")
                if known:
                    entity = _merged([entity, known._replace(name="") if is_bare_id(known.name) else known])
                entity = entity._replace(id=own[1] or key, name=entity.name or own[0])
                if known:
                    self._reading.entities[entity.id] = entity
                self._ends[own] = entity.name, self._reading.add(entity)
            name = self._ends[own][0].strip()
            if is_bare_id(name) and name == own[0].strip() and not (side and NUMBER.fullmatch(name)):
                self._unnamed.add(name)
        return self._ends[own]

    def _relation(self, relation: str) -> str:
        if relation not in self._relations:
            found = self._found(self._of_relations, [relation])
            options = self._reading.options
            name = found[1].name if found and found[1].name else relation
            verb = _METAEDGE.fullmatch(name)
            if verb:
                name = verb[1]
            # FB15k-237's names only spell out Freebase's paths, whose end makes the better sentence.
            elif name != relation and "/" in relation and words(name) == words(relation) and options.is_english:
                self._reading.templates[name] = template_for(relation)
            self._relations[relation] = name
        return self._relations[relation]


def _keys(edge: Edge, side: int) -> list[str]:
    return list(filter(None, (edge.tail_id, edge.tail) if side else (edge.head_id, edge.head)))


def _merged(entities: Sequence[Entity]) -> Entity:
    if len(entities) == 1:
        return entities[0]
    name, *others = [entity.name for entity in entities if entity.name] or [""]
    aliases = (*others, *(alias for entity in entities for alias in entity.aliases))
    types = tuple(dict.fromkeys(kind for entity in entities for kind in entity.types))
    description = next((entity.description for entity in entities if entity.description), None)
    return Entity(entities[0].id, name, aliases, types, description)


def _read(source: Source, ids: set[str], reading: Reading) -> _File:
    """One that has only aliases or a description has no name."""
    own = Reading(reading.options, name_files=[source], name_columns=reading.name_columns)
    found: Iterable[nodes.Node]
    module = next((each for each in (obo, obographs, rdf) if each.FORMAT.recognises(source)), None)
    if module:
        found = (nodes.Node(each, {}) for each in Ontology(own, lambda: module.statements(source, own)).entities())
    else:
        found = _of_rows(_rows(source), source, ids, own)
    file = _File(source, {}, {})
    for entity, properties in found:
        key = short_id(entity.id)
        file.entities[key] = _merged([file.entities[key], entity]) if key in file.entities else entity
        if properties:
            file.properties.setdefault(key, []).append(properties)
    for cause, count in own.unread.items():
        reading.pass_over(cause, own.first_unread[cause], count)
    return file


def _rows(source: Source) -> list[dict[str, Any]]:
    try:
        return list(name_rows(source))
    except InputError as error:
        if not re.search("`(sheet|columns|delimiter|header)", error.remedy):
            raise
        # Those options are for the table of edges.
        remedy = "Save the names as one table, with the columns id and name."
        raise InputError(error.cause, remedy, file=error.file, line=error.line) from None


def _of_rows(rows: list[dict[str, Any]], source: Source, ids: set[str], reading: Reading) -> Iterator[nodes.Node]:
    columns = list(dict.fromkeys(column for row in rows for column in row))

    def fit(column: str) -> tuple[int, bool]:
        cells = (cell for row in rows if isinstance(cell := row.get(column), str) and len(cell) < 500)
        return len(ids.intersection(short_id(cell.strip()) for cell in cells)), fold(column) in IDS

    if len(columns) < 2:
        return
    key = max(columns, key=fit)
    if len(columns) == 2 and source not in reading.options.name_sources() and _joins_ends(rows, columns, ids):
        return
    is_chosen = nodes.property_key(str(reading.options.columns.get("name"))) in map(nodes.property_key, columns)
    roles = None if is_chosen else _unnamed_roles(rows, [column for column in columns if column != key], key, source)
    # An id may have a row for each of its names. The first rows of all ids are read together, and so on.
    rounds: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    seen = Counter[str]()
    for row in rows if roles != {} else ():
        identifier = plain(row.get(key))
        if identifier:
            seen[identifier] += 1
            rounds[seen[identifier]][identifier] = _properties(row, roles or {}, key)
    for own in rounds.values():
        for entity, properties in nodes.read_nodes(own, str(source), reading).values():
            is_nameless = entity.name == entity.id
            yield nodes.Node(entity._replace(name="" if is_nameless else literal_in(entity.name)[0]), properties)


def _joins_ends(rows: list[dict[str, Any]], columns: list[str], ids: set[str]) -> bool:
    """Whether two columns are a list of edges, which would give each end the name of another."""
    pairs = [[short_id(plain(row.get(column))) for column in columns] for row in rows[:2000]]
    named = [pair for pair in pairs if not any(map(str.isdecimal, pair))]
    return 2 * sum(one != other and {one, other} <= ids for one, other in named) > len(pairs)


def _unnamed_roles(rows: list[dict[str, Any]], columns: list[str], key: str, source: Source) -> dict[str, str] | None:
    """The role of each column, by its cells. None if the header gives them."""
    folded = {column: nodes.property_key(column) for column in (key, *columns)}
    has_name = any(name in nodes.NAMES["name"] for name in folded.values())
    if has_name or any(folded[column].endswith(("name", "title")) for column in columns):
        return None
    sample = {column: cells_of(rows[:2000], column) for column in columns}
    roles: dict[str, str] = {}
    if len(columns) > 1 and not any(column.startswith("column ") for column in columns):
        name, codes = naming_by_contents(sample, len(rows[:2000]))
        roles = {name: "name"} | dict.fromkeys(codes, "code") if name else {}
    for column, cells in sample.items():
        if column in roles:
            continue
        usual = next((role for role, names in nodes.NAMES.items() if folded[column] in names), None)
        if usual:
            roles[column] = usual
        elif not cells or 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells):
            continue
        elif is_shared(cells) and len(cells) == len(rows[:2000]):
            roles[column] = "type"
        elif "name" not in roles.values() and "name with gloss" not in roles.values():
            glosses = [len(cell.partition(", ")[2].split()) for cell in cells]
            if re.search("long|desc", source.name.name) or (_is_prose(cells)):
                roles[column] = "description"
            else:  # WN18RR's are as `stool, a simple seat without a back or arms`.
                roles[column] = "name with gloss" if median(glosses) > 3 and min(glosses) else "name"
        elif not column.startswith("column "):
            continue
        elif median(len(cell.split()) for cell in cells) > 4 and "\t" not in "".join(cells):
            roles[column] = "description"
        else:
            recurs = len(cells) == len(rows[:2000]) and 3 * len(set(cells)) <= 2 * len(cells)
            roles[column] = "type" if recurs else "aliases"
    return roles


def _is_prose(cells: list[str]) -> bool:
    are_sentences = 2 * sum(cell.endswith(".") and cell.count(" ") > 5 for cell in cells) > len(cells)
    return "\t" not in "".join(cells) and (are_sentences or median(map(len, cells)) > 150)


def _properties(row: dict[str, Any], roles: dict[str, str], key: str) -> dict[str, Any]:
    """Under the usual names of these roles. A column with no header and no role is no property."""
    if not roles:
        return row
    found = {column: cell for column, cell in row.items() if column != key and not column.startswith("column ")}
    found = {column: cell for column, cell in found.items() if roles.get(column, "code") == "code"} | {"aliases": []}
    for column, role in roles.items():
        if role == "aliases":
            found[role] += listed(row.get(column))
        elif role == "name with gloss":
            found["name"], _, found["description"] = plain(row.get(column)).partition(", ")
        elif role == "name":
            name, *more = plain(row.get(column)).split("\t")
            found["name"] = re.sub(r"^__(.+)_[A-Z]{2}_\d+$", r"\1", name)  # WN18's `__stool_NN_2`.
            found["aliases"] += more
        elif role != "code":
            found.setdefault(role, row.get(column))
    return found
