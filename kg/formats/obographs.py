"""OBO Graphs JSON, as the statements that the ontology's OWL form would make."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import json_values
from kgnli.kg.formats import vocabulary as words
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.denials import is_denied
from kgnli.kg.formats.ontology import Statement, read_ontology
from kgnli.kg.identifiers import OBO, iri_in

_PREDICATES = {
    "is_a": words.SUBCLASS,
    "type": words.TYPE,
    "subPropertyOf": f"{words.RDFS}subPropertyOf",
    "inverseOf": f"{words.OWL}inverseOf",
}


def _recognises(source: Source) -> bool:
    start = source.head(1 << 16)
    is_listed = start.startswith("{") and re.search(r'"graphs"\s*:\s*\[', start)
    return bool(is_listed and re.search(r'"(lbl|sub|basicPropertyValues)"\s*:', start))


def statements(source: Source, reading: Reading) -> Iterator[Statement]:
    try:
        for _, document in json_values(source):
            for graph in document["graphs"]:
                for node in graph.get("nodes", ()):
                    yield from _of_node(node, reading)
                yield from _of_axioms(graph, source, reading)
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"not valid OBO Graphs JSON ({f'{error} is missing' if isinstance(error, KeyError) else error})"
        raise InputError(cause, "Use the file as published.", file=source) from None


def _iri(identifier: str) -> str:
    return iri_in(identifier) or OBO + (identifier.replace(":", "_", 1) if ":" in identifier else f"#{identifier}")


def _of_node(node: dict[str, Any], reading: Reading) -> Iterator[Statement]:
    subject = _iri(node["id"])
    meta = node.get("meta") or {}
    if node.get("type") == "CLASS":
        yield Statement(subject, words.TYPE, f"{words.OWL}Class")
    texts = [(words.LABEL, node.get("lbl")), (words.DEFINITION, (meta.get("definition") or {}).get("val"))]
    texts += [(words.SYNONYM, synonym.get("val")) for synonym in meta.get("synonyms", ())]
    texts += [(words.DEPRECATED, meta.get("deprecated"))]
    for each in meta.get("basicPropertyValues", ()):
        if each.get("pred") in (*words.ALIASES, *words.DESCRIPTIONS, words.DEPRECATED):
            texts.append((each["pred"], each.get("val")))
        else:
            reading.dropped["bookkeeping"] += 1
    reading.dropped["bookkeeping"] += sum(len(meta.get(key, ())) for key in ("xrefs", "comments", "subsets"))
    yield from (Statement(subject, predicate, str(text), True) for predicate, text in texts if text)


def _of_axioms(graph: dict[str, Any], source: Source, reading: Reading) -> Iterator[Statement]:
    for edge in graph.get("edges", ()):
        values = (edge.get("meta") or {}).get("basicPropertyValues", ())
        if is_denied("", edge | {each["pred"]: each.get("val") for each in values}, reading, source):
            continue
        yield Statement(_iri(edge["sub"]), _PREDICATES.get(edge["pred"]) or _iri(edge["pred"]), _iri(edge["obj"]))
    for axiom in graph.get("logicalDefinitionAxioms", ()):
        subject = _iri(axiom["definedClassId"])
        for genus in axiom.get("genusIds", ()):
            yield Statement(subject, words.SUBCLASS, _iri(genus))
        for each in filter(None, axiom.get("restrictions", ())):
            yield Statement(subject, _iri(each["propertyId"]), _iri(each["fillerId"]))


FORMAT = Format("obographs", _recognises, partial(read_ontology, statements))
