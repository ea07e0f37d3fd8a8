"""N-Triples, N-Quads, Turtle and TriG. A first pass collects the labels, which may stand anywhere, in any file."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.readers import is_binary_table
from kgnli.kg import identifiers
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.identifiers import Labels, iri_name, language_rank, local_name

_SUFFIXES = (".nt", ".nq", ".tql", ".ttl", ".trig", ".n3", ".ntriples", ".nquads", ".turtle")
_NODE = r"(?:<[^<>]*>|_:\S+)"
_START = re.compile(rf"\s*(@?(prefix\s+\S*:|base)\s*<|{_NODE}\s*(<[^<>]*>|a\s).*[.;,]\s*$)", re.IGNORECASE)
_QUAD = re.compile(rf'\s*{_NODE}\s*<[^<>]*>\s*(?:{_NODE}|".*"(?:@[\w-]+|\^\^<[^<>]*>)?)\s*{_NODE}\s*\.\s*$')
_LABELS = {"http://www.w3.org/2000/01/rdf-schema#label": 0, "http://www.w3.org/2004/02/skos/core#prefLabel": 10}
_LINKS = {"depiction", "thumbnail", "homepage", "isPrimaryTopicOf", "wasDerivedFrom", "wikiPageExternalLink"}
_TEMPLATES = {
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#type": identifiers.TEMPLATES["type"],
    "http://www.w3.org/2000/01/rdf-schema#subClassOf": identifiers.TEMPLATES["subClassOf"],
}


class _Statement(NamedTuple):
    subject: str  # An IRI, or `_:…`.
    predicate: str
    value: str
    is_literal: bool
    language: str | None


class _Utf8(io.RawIOBase):
    """Lines as bytes again, so that the encoding option and the limits hold for the parser's input too."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._left = lines, bytearray()

    def readinto(self, buffer: Any) -> int:
        while len(self._left) < len(buffer) and (line := next(self._lines, "")):
            self._left += line.encode()
        size = min(len(buffer), len(self._left))
        buffer[:size] = self._left[:size]
        del self._left[:size]
        return size


def _recognises(source: Source) -> bool:
    if source.name.suffix in _SUFFIXES or is_binary_table(source):
        return source.name.suffix in _SUFFIXES
    return bool(_START.match(next((line for _, line in source.first_lines() if line.lstrip()[0] != "#"), "")))


def _statements(files: Sequence[Source], reading: Reading, first_pass: bool = False) -> Iterator[_Statement]:
    for number, source in enumerate(files):
        parsed = _parse(source, number)
        yield from reading.looking_ahead(parsed) if first_pass else parsed


def _parse(source: Source, file_number: int) -> Iterator[_Statement]:
    import pyoxigraph as ox

    lines = source.first_lines()
    quads = source.name.suffix in (".nq", ".tql", ".nquads") or any(_QUAD.match(line[:5000]) for _, line in lines)
    blanks: dict[Any, int] = {}

    def identifier(node: Any) -> str:
        # The parser names `[]` at random, so blank nodes are numbered to be the same in both passes.
        return node.value if type(node) is ox.NamedNode else f"_:{file_number}.{blanks.setdefault(node, len(blanks))}"

    syntax = ox.RdfFormat.N_QUADS if quads else ox.RdfFormat.TRIG
    stream: Any = _Utf8(source.lines())
    try:
        # Lenient, because DBpedia's own dumps hold IRIs that the standard forbids.
        for quad in ox.parse(stream, syntax, base_iri="file:///", lenient=True):
            subject, predicate, value = identifier(quad.subject), quad.predicate.value, quad.object
            if isinstance(value, ox.Literal):
                yield _Statement(subject, predicate, value.value, True, value.language)
            else:
                yield _Statement(subject, predicate, identifier(value), False, None)
    except SyntaxError as error:
        cause = f"not valid {'N-Quads' if quads else 'N-Triples or Turtle'} ({error.msg.partition(': ')[2][:200]})"
        raise InputError(cause, "Correct the statement there.", file=source, line=error.lineno) from None


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    language, labels = reading.options.language, Labels()
    for each in _statements(files, reading, first_pass=True):
        if each.predicate in _LABELS and each.is_literal:  # noqa: SIM102
            if (rank := language_rank(each.language, language)) is not None:
                labels.offer(each.subject, each.value, _LABELS[each.predicate] + rank)
    reading.notes.append(f"{len(labels):,} names come from labels, the others from IRIs")
    relations: dict[str, str] = {}

    def named(node: str) -> tuple[str | None, str | None]:
        return (labels.text(node), None) if node.startswith("_:") else (iri_name(node, labels.text(node)), node)

    for subject, predicate, value, is_literal, tag in _statements(files, reading):
        if predicate not in relations:
            # Wikidata labels a property under another IRI than its statements use.
            label = labels.text(predicate) or labels.text(predicate.replace("/prop/direct/", "/entity/"))
            relations[predicate] = label or local_name(predicate)
            if predicate in _TEMPLATES:
                reading.templates[relations[predicate]] = _TEMPLATES[predicate]
        (head, head_id), (tail, tail_id) = named(subject), (value, None) if is_literal else named(value)
        if language_rank(tag, language) is None:
            reading.dropped["other language"] += 1
        elif predicate in _LABELS:
            reading.dropped["label"] += 1
        elif relations[predicate] in _LINKS and not is_literal:
            reading.dropped["link to a page or image"] += 1
        elif head is None or tail is None:
            reading.dropped["blank node with no label"] += 1
        else:
            yield Edge(head, relations[predicate], tail, 1.0, head_id, tail_id)


FORMAT = Format("rdf", _recognises, _read)
