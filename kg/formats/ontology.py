"""From RDF statements, whatever their syntax, to entities and facts.

A first pass collects what describes each thing, which may stand anywhere, in any file. A second gives the facts.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from kgnli.io.sources import Source
from kgnli.io.tables.layout import NO_COLUMN
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats import vocabulary as words
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.blank_nodes import Detail, unfolded
from kgnli.kg.formats.denials import MARKED_FALSE, is_truth_mark, why_denied
from kgnli.kg.formats.naming import given_name_columns, name_columns
from kgnli.kg.identifiers import OBO, Labels, iri_name, language_rank, local_name

_DEEPEST = 4  # Blank nodes within blank nodes.


class Statement(NamedTuple):
    subject: str  # An IRI, or `_:…`.
    predicate: str
    value: str
    is_literal: bool = False
    language: str | None = None
    denial: str | None = None  # Why it does not hold, where its own syntax says so.


def quoted(subject: str, predicate: str, value: str) -> str:
    """A statement as the value of another. Like a blank node, it names nothing."""
    return f"_:<<{subject} {predicate} {value}>>"


Parser = Callable[[Source, Reading], Iterator[Statement]]


def read_ontology(parse: Parser, files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    uncounted = Reading(reading.options, is_first_pass=True)
    ontology = Ontology(
        reading, lambda: chain.from_iterable(reading.looking_ahead(parse(file, uncounted)) for file in files)
    )
    return ontology.edges(chain.from_iterable(parse(file, reading) for file in files))


class Ontology:
    def __init__(self, reading: Reading, statements: Callable[[], Iterable[Statement]]) -> None:
        self._reading = reading
        self._language = reading.options.language
        self._labels = Labels()
        self._descriptions = Labels()
        self._aliases: dict[str, list[str]] = {}
        self._types: dict[str, set[str]] = {}
        self._parts: dict[str, dict[str, Statement]] = {}  # Of class expressions and lists, by predicate.
        self._terms = set[str]()
        self._records = set[str]()
        self._obsolete = set[str]()
        self._annotations = set[str]()
        self._object_properties = set[str]()
        self._relations: dict[str, str] = {}
        self._ends: dict[str, tuple[str, str]] = {}
        self._reified: dict[str, list[str]] = {}  # By the node that stands for a statement: it, or its three parts.
        self._denials: dict[str, str] = {}  # The cause, by such a node.
        self._details: dict[str, list[Statement]] = {}  # What is said of blank nodes and of statements.
        self._held = set[str]()  # The blank nodes that are the value of another's property.
        self._perhaps_names: dict[str, list[Statement]] = {}
        forms = dict[str, list[Statement]]()
        labelled = list[Statement]()
        for each in statements():
            if each.predicate == words.LITERAL_FORM:
                forms.setdefault(each.subject, []).append(each)
            elif each.predicate.startswith(words.SKOS_XL):
                labelled.append(each)
            else:
                self._learn(each)
        self._records.update(forms)
        self._reifiers: dict[str, list[str]] = {}  # By the quoted statement.
        for node, parts in self._reified.items():
            self._reifiers.setdefault(quoted(*parts) if len(parts) > 1 else parts[0], []).append(node)
        named_reifiers = {node for node in self._reified if not node.startswith("_:")}
        for each in statements() if named_reifiers else ():
            if each.subject in named_reifiers:
                self._learn_detail(each)
        self._denied = self._denied_statements()
        for each in labelled:  # In SKOS-XL a label is a node, which holds the text.
            for form in forms.get(each.value, ()):
                self._learn(form._replace(subject=each.subject, predicate=each.predicate))
        self._naming = self._name_by_properties()

    def entities(self) -> Iterator[Entity]:
        """Those that have a label."""
        return filter(None, map(self._entity, self._labels))

    def edges(self, statements: Iterable[Statement]) -> Iterator[Edge]:
        self._reading.notes.append(f"{len(self._labels):,} names come from labels, the others from IRIs")
        for stated in statements:
            for each in self._implied(stated):
                cause = self._why_not(each)
                if cause:
                    self._reading.dropped[cause] += 1
                    continue
                head = self._end(each.subject)
                edges = list(self._edges_from(head, each)) if head else []
                # What is said of a blank node is read with the statement that leads to it.
                if not edges and (head or each.subject not in self._held):
                    self._reading.dropped["blank node with no label"] += 1
                yield from edges

    def _edges_from(self, head: tuple[str, str], stated: Statement) -> Iterator[Edge]:
        reifiers = self._reifiers.get(quoted(*stated[:3]), ()) if self._reifiers else ()
        annotations = [self._qualifiers(node) for node in reifiers] or [{}]
        for relation, tail, tail_id, qualifiers in unfolded(self._detail(stated, ())):
            for own in annotations:
                yield Edge(head[0], relation, tail, 1.0, head[1], tail_id, qualifiers | own, is_literal=tail_id is None)

    def _detail(self, stated: Statement, passed: tuple[str, ...]) -> Detail:
        relation = self._relation(stated.predicate)
        end = (stated.value, None) if stated.is_literal else self._end(stated.value)
        if end:
            return Detail(relation, *end)
        if stated.value in passed or len(passed) > _DEEPEST:
            return Detail(relation)
        items = [item._replace(predicate=stated.predicate) for item in self._items(stated.value)]
        inner = items or self._readable(stated.value)
        return Detail(
            relation, parts=[self._detail(each, (*passed, stated.value)) for each in inner], is_list=bool(items)
        )

    def _readable(self, node: str) -> list[Statement]:
        details = self._details.get(node, ())
        return [each for each in details if language_rank(each.language, self._language) is not None]

    def _items(self, node: str) -> Iterator[Statement]:
        """Those of an RDF list."""
        seen = set()
        while node not in seen and words.FIRST in (parts := self._parts.get(node, {})):
            seen.add(node)
            yield parts[words.FIRST]
            node = parts[words.REST].value if words.REST in parts else node

    def _qualifiers(self, reifier: str) -> dict[str, str]:
        found: dict[str, list[str]] = {}
        for each in self._readable(reifier):
            entity = None if each.is_literal else self._entity(each.value)
            text = each.value if each.is_literal else entity and entity.name
            if text and not is_truth_mark(each.predicate):
                found.setdefault(self._relation(each.predicate), []).append(text)
        return {name: "; ".join(sorted(texts)) for name, texts in found.items()}

    def _learn(self, statement: Statement) -> None:
        subject, predicate, value, is_literal, tag, _ = statement
        self._learn_denial(statement)
        if subject.startswith("_:"):
            self._learn_detail(statement)
        if value.startswith("_:") and not is_literal and _is_own(predicate):
            self._held.add(value)
        if predicate in words.CLASS_EXPRESSIONS:
            self._parts.setdefault(subject, {})[predicate] = statement
        elif not is_literal:
            if predicate == words.TYPE:
                self._learn_type(subject, value)
            elif predicate in words.NOTES:
                self._records.add(value)
            elif predicate == words.SUBCLASS and value in words.OBSOLETE:
                self._obsolete.add(subject)
        elif predicate == words.DEPRECATED:
            if value.strip().lower() in ("true", "1"):
                self._obsolete.add(subject)
        elif (rank := language_rank(tag, self._language)) is None:
            return
        elif predicate in words.LABELS and (predicate == words.LABEL or "dbpedia.org/resource/" not in subject):
            self._labels.offer(subject, value, words.LABELS[predicate] + rank)
        elif predicate in words.ALIASES or predicate in words.LABELS:  # DBpedia's IRIs are better than its foaf:name.
            self._aliases.setdefault(subject, []).append(value)
        # In the OBO Foundry's ontologies, a comment is the editors' own.
        elif predicate in words.DESCRIPTIONS and not (predicate == words.COMMENT and subject.startswith(OBO)):
            self._descriptions.offer(subject, value, words.DESCRIPTIONS[predicate] + rank)
        elif predicate[-5:].lower().endswith(("name", "title")) and "dbpedia.org/resource/" not in subject:
            self._perhaps_names.setdefault(subject, []).append(statement)

    def _learn_detail(self, statement: Statement) -> None:
        if _is_own(statement.predicate):
            self._details.setdefault(statement.subject, []).append(statement)

    def _name_by_properties(self) -> set[tuple[str, str]]:
        """Names what has no label by a property such as `productName`. Returns the subjects with that property."""
        naming = set()
        for subject, statements in self._perhaps_names.items():
            if subject in self._labels or subject in self._reified:
                continue
            kind = iri_name(min(self._types.get(subject, {""})))
            by_name = {
                local_name(each.predicate): each for each in sorted(statements, reverse=True) if each.value.strip()
            }
            values = {name: [each.value] for name, each in by_name.items()}
            given = given_name_columns(kind, values, self._reading.options.name_columns, subject)
            chosen = [by_name[name] for name in (name_columns(kind, values, 1) if given is None else given)]
            self._labels.offer(subject, " ".join(each.value for each in chosen), 0)
            if len(chosen) == 1:
                naming.add((subject, chosen[0].predicate))
        return naming

    def _learn_denial(self, statement: Statement) -> None:
        subject, predicate, value, *_ = statement
        if predicate == words.REIFIES:
            self._reified[subject] = [value]
        elif predicate in words.STATEMENT_PARTS:
            parts = self._reified.setdefault(subject, ["", "", ""])
            if len(parts) > 1:
                parts[words.STATEMENT_PARTS[predicate]] = value
        elif cause := why_denied(predicate, value):
            self._denials[subject] = cause

    def _denied_statements(self) -> dict[str, str]:
        """The cause by the quoted statement, as in `:a :treats :b {| :negated true |}`."""
        if self._reading.options.columns.get("truth") == NO_COLUMN:
            return {}
        causes = dict.fromkeys(self._obsolete, "deprecated rank") | self._denials
        return {stated: causes[node] for stated, nodes in self._reifiers.items() for node in nodes if node in causes}

    def _learn_type(self, subject: str, kind: str) -> None:
        if kind in words.RECORDS:
            self._records.add(subject)
        elif kind in words.OBSOLETE:
            self._obsolete.add(subject)
        elif kind in words.TERMS:
            self._terms.add(subject)
        elif not kind.startswith((*words.W3C, "_:")):
            self._types.setdefault(subject, set()).add(kind)
        if kind == f"{words.OWL}AnnotationProperty":
            self._annotations.add(subject)
        elif kind == f"{words.OWL}ObjectProperty":
            self._object_properties.add(subject)

    def _implied(self, stated: Statement) -> list[Statement]:
        """A kettle that is a subclass of `has_part some spout` has the part spout."""
        subject, predicate, value, is_literal, *_ = stated
        if self._denied and (cause := self._denied.get(quoted(subject, predicate, value))):
            return [stated._replace(denial=cause)]
        if value == words.NEGATIVE_ASSERTION:
            return [stated._replace(denial=MARKED_FALSE)]
        if is_literal or stated.denial:
            return [stated]
        if predicate in words.INVERSES:
            return [Statement(value, words.INVERSES[predicate], subject)]
        if predicate == words.INTERSECTION and not subject.startswith("_:"):  # OWL 1 defines a class so.
            return list(self._members(subject, words.SUBCLASS, subject)) or [stated]
        if predicate in (words.SUBCLASS, words.EQUIVALENT, words.TYPE) and value.startswith("_:"):
            plain = words.TYPE if predicate == words.TYPE else words.SUBCLASS
            return list(self._members(subject, plain, value)) or [stated]
        return [stated]

    def _members(self, subject: str, plain: str, expression: str) -> Iterator[Statement]:
        waiting = [expression]
        seen = {expression}
        while waiting:
            parts = self._parts.get(waiting.pop(), {})
            if any(not parts[key].value.strip("0 ") for key in words.AT_MOST & parts.keys()):
                yield Statement(subject, plain, expression, denial="cardinality 0")
            elif words.ON_PROPERTY in parts:
                is_needed = any(parts[key].value.strip("0 ") for key in words.AT_LEAST & parts.keys())
                for key in parts.keys() & ({f"{words.OWL}onClass"} if is_needed else words.FILLERS):
                    yield parts[key]._replace(subject=subject, predicate=parts[words.ON_PROPERTY].value)
            for key in (words.INTERSECTION, words.FIRST, words.REST):
                if key in parts and (node := parts[key].value) not in seen:
                    seen.add(node)
                    if node.startswith("_:"):
                        waiting.append(node)
                    elif key == words.FIRST:
                        yield Statement(subject, plain, node)

    def _why_not(self, statement: Statement) -> str | None:
        subject, predicate, value, is_literal, tag, denial = statement
        if denial:
            return denial
        if predicate == words.REIFIES:
            return "bookkeeping"
        if subject in self._reified and subject not in self._records:
            return "about a statement"
        if tag and language_rank(tag, self._language) is None:
            return "other language"
        if subject in self._obsolete or (not is_literal and value in self._obsolete):
            return "about an obsolete term"
        if subject in self._records or subject.startswith(words.WIKIDATA_RECORDS):
            return "bookkeeping"
        if predicate in words.LABELS or predicate in words.ALIASES or (subject, predicate) in self._naming:
            return "label"
        if predicate in words.DESCRIPTIONS:
            return "description"
        # An editor of thesauri leaves blank nodes behind, with the notes on concepts that were deleted.
        is_term = subject in self._terms or (subject.startswith("_:") and bool(self._terms))
        if words.is_bookkeeping(predicate) or (is_term and self._is_annotation(predicate)):
            return "bookkeeping"
        if is_literal:
            return None
        if predicate.startswith(("_:", words.FIRST, words.REST)) or value in self._records:
            return "bookkeeping"
        if value.startswith((*words.W3C, words.WIKIBASE, "http://www.w3.org/2001/XMLSchema#")):  # As `a owl:Class`.
            return "bookkeeping"
        if value in self._labels:
            return None
        if self._relation(predicate) in words.PAGES:
            return "link to a page or image"
        if predicate in words.MAPPINGS and _namespace(value) != _namespace(subject) and not value.startswith("_:"):
            return "link to another vocabulary"
        return None

    def _is_annotation(self, predicate: str) -> bool:
        if predicate in self._object_properties:
            return False
        is_foundry_note = predicate.startswith(OBO) and (predicate in self._annotations or "/IAO_" in predicate)
        return is_foundry_note or words.is_about_editing(predicate) or predicate == f"{words.RDFS}seeAlso"

    def _relation(self, predicate: str) -> str:
        if predicate not in self._relations:
            # Wikidata labels a property under another IRI than its statements use.
            label = self._labels.text(predicate) or self._labels.text(predicate.replace("/prop/direct/", "/entity/"))
            label = None if predicate.startswith(words.W3C) else label or words.RELATION_NAMES.get(predicate)
            self._relations[predicate] = label or local_name(predicate)
            if predicate in words.SENTENCES:
                self._reading.templates[self._relations[predicate]] = words.SENTENCES[predicate]
        return self._relations[predicate]

    def _end(self, node: str) -> tuple[str, str] | None:
        """A node's name and id."""
        if node not in self._ends:
            entity = self._entity(node)
            if entity is None:
                return None
            self._ends[node] = entity.name, self._reading.add(entity)
        return self._ends[node]

    def _entity(self, node: str) -> Entity | None:
        label = self._labels.text(node)
        is_blank = node.startswith("_:")
        name = label if is_blank else iri_name(node, label)
        if not name:
            return None
        aliases = (*self._aliases.get(node, ()), *self._labels.others.get(node, ()))
        if node in self._terms and label and node.endswith(label) and (spaced := iri_name(node)) != label:
            is_local = spaced.replace(" ", "") == label  # A class labelled `CollegeOrUniversity`, as its IRI ends.
            name, aliases = (spaced, (*aliases, label)) if is_local else (name, aliases)
        types = tuple(iri_name(kind, self._labels.text(kind)) for kind in sorted(self._types.get(node, ())))
        # A blank node's own id changes with its place in the file.
        return Entity(f"_:{name}" if is_blank else node, name, aliases, types, self._descriptions.text(node))


def _is_own(predicate: str) -> bool:
    """Whether it is the graph's own, and not of the vocabularies that describe graphs."""
    return predicate == words.VALUE or not (predicate.startswith(words.W3C) or words.is_bookkeeping(predicate))


def _namespace(iri: str) -> str:
    return iri[: max(iri.rfind("/"), iri.rfind("#")) + 1]
