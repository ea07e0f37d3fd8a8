"""RDF in any syntax: N-Triples, N-Quads, Turtle, TriG, RDF/XML and JSON-LD."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.extras import needing_extra
from kgnli.io.flags import bracketed
from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import is_json, json_values
from kgnli.io.tables.readers import is_binary_table
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.ontology import Statement, quoted, read_ontology
from kgnli.kg.formats.xml_text import root_element, xml_chunks

_QUAD_SUFFIXES = (".nq", ".tql", ".nquads")
_DUMP_SUFFIXES = (".nt", ".ntriples", *_QUAD_SUFFIXES)
_SUFFIXES = (*_DUMP_SUFFIXES, ".ttl", ".trig", ".n3", ".turtle", ".owl", ".rdf", ".rdfs", ".owx", ".ofn", ".omn")
_NODE = r"(?:<[^<>]*>|_:\S+)"
_START = re.compile(rf"\s*(@?(prefix\s+\S*:|base)\s*<|{_NODE}\s*(<[^<>]*>|a\s).*[.;,]\s*$)", re.IGNORECASE)
_QUAD = re.compile(rf'\s*{_NODE}\s*<[^<>]*>\s*(?:{_NODE}|".*"(?:@[\w-]+|\^\^<[^<>]*>)?)\s*{_NODE}\s*\.\s*$')
_OTHER_OWL = re.compile(r"^(Prefix|Ontology)\s*[(:]", re.MULTILINE)
_SCHEMA_ORG = re.compile(r"https?://schema\.org(/|/docs/jsonldcontext\.json(ld)?)?")
_BLOCK_LINES = 500


class _Utf8(io.RawIOBase):
    """Text as bytes again, so that the encoding option and the limits hold for the parser's input too."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = filter(None, pieces)
        self._left = bytearray()

    def readinto(self, buffer: Any) -> int:
        while len(self._left) < len(buffer) and (piece := next(self._pieces, "")):
            self._left += piece.encode()
        size = min(len(buffer), len(self._left))
        buffer[:size] = self._left[:size]
        del self._left[:size]
        return size


def _recognises(source: Source) -> bool:
    """Any XML that no other format took is claimed, so that it is not taken for a table or for sentences."""
    if source.name.suffix in (*_SUFFIXES, ".jsonld") or is_binary_table(source):
        return source.name.suffix in (*_SUFFIXES, ".jsonld")
    if is_json(source):
        return bool(re.search(r'"@(context|graph|id)"\s*:', source.head(1 << 16)))
    if _is_xml(source):
        return True
    return bool(_START.match(next((line for _, line in source.first_lines() if line.lstrip()[0] != "#"), "")))


def _is_xml(source: Source) -> bool:
    return bool(re.match(r"<(\?xml|!DOCTYPE|!--|[\w:]+\s+xml)", source.head()))


def statements(source: Source, reading: Reading) -> Iterator[Statement]:
    import pyoxigraph as ox

    blanks: dict[Any, int] = {}
    file = f"{hash(source):x}"

    def identifier(node: Any) -> str:
        if type(node) is ox.Triple:
            value = node.object.value if type(node.object) is ox.Literal else identifier(node.object)
            return quoted(identifier(node.subject), node.predicate.value, value)
        # The parser names `[]` at random, so blank nodes are numbered to be the same in both passes.
        return node.value if type(node) is ox.NamedNode else f"_:{file}.{blanks.setdefault(node, len(blanks))}"

    kind, quads = _quads(source, reading)
    try:
        for quad in quads:
            subject = identifier(quad.subject)
            predicate = quad.predicate.value
            value = quad.object
            if isinstance(value, ox.Literal):
                yield Statement(subject, predicate, value.value, True, value.language)
            else:
                yield Statement(subject, predicate, identifier(value))
    except SyntaxError as error:
        line = None if kind == "JSON-LD" else error.lineno
        raise InputError(_invalid(kind, error), "Correct the statement.", file=source, line=line) from None


def _invalid(kind: str, error: SyntaxError) -> str:
    return f"not valid {kind} ({re.sub(r'^Parser error[^:]*: ', '', error.msg)[:200]})"


def _parse(text: Any, syntax: str) -> Iterator[Any]:
    import pyoxigraph as ox

    # Lenient, because DBpedia's own dumps hold IRIs that the standard forbids.
    return ox.parse(text, getattr(ox.RdfFormat, syntax), base_iri="file:///", lenient=True)


def _quads(source: Source, reading: Reading) -> tuple[str, Iterator[Any]]:
    suffix = source.name.suffix
    root = root_element(source)
    if root == "Ontology" or _OTHER_OWL.search(source.head()):
        return "OWL", _parse(_owl_as_rdf(source, is_xml=root == "Ontology"), "RDF_XML")
    if _is_xml(source):
        if root and root != "RDF" and "22-rdf-syntax-ns" not in source.head(1 << 16):
            remedy = "Export the graph as RDF/XML, GraphML or GEXF."
            raise InputError(f"XML that starts with <{root}> is no graph format that is known", remedy, file=source)
        return "RDF/XML", _parse(_Utf8(xml_chunks(source, "RDF/XML")), "RDF_XML")
    if suffix not in _SUFFIXES and is_json(source):
        documents = [_self_contained(value, source) for _, value in json_values(source)]
        return "JSON-LD", _parse(json.dumps(documents[0] if len(documents) == 1 else documents), "JSON_LD")
    lines = [line[:5000] for _, line in source.first_lines() if line.lstrip()[0] != "#"]
    if suffix in _QUAD_SUFFIXES or any(map(_QUAD.match, lines)):
        return "N-Quads", _by_line(source, "N-Quads", "N_QUADS", reading)
    whole = sum(line.startswith(("<", "_:")) and line.rstrip().endswith(".") for line in lines)
    is_abbreviated = any(
        re.match(r"\s*@?(prefix|base)\b", line, re.IGNORECASE) or line.rstrip()[-1] in ";,{[" for line in lines
    )
    # DBpedia's `.ttl` files have one statement on each line too.
    if not is_abbreviated and (suffix in _DUMP_SUFFIXES or whole > 0.8 * len(lines)) and '"""' not in "".join(lines):
        return "N-Triples", _by_line(source, "N-Triples", "TRIG", reading)
    return "Turtle", _parse(_Utf8(source.lines()), "TRIG")


def _owl_as_rdf(source: Source, is_xml: bool) -> str:
    """From OWL/XML, or from OWL's functional or Manchester syntax."""
    with needing_extra("formats"):
        import pyhornedowl

    text = "".join(xml_chunks(source, "OWL/XML") if is_xml else source.chunks())
    syntax: Any = "owx" if is_xml else "omn" if re.search(r"(?m)^(Prefix|Ontology)\s*:", text) else "ofn"
    try:
        return str(pyhornedowl.open_ontology_from_string(text, syntax).save_to_string("rdf"))
    except ValueError as error:
        remedy = "Correct it, or save it as RDF/XML, in Protégé or with `robot convert`."
        raise InputError(f"this OWL cannot be read ({str(error)[:200]})", remedy, file=source) from None


def _by_line(source: Source, kind: str, syntax: str, reading: Reading) -> Iterator[Any]:
    """A block that fails is parsed again line by line, as the parser's own recovery loses the line after a fault."""
    lines = enumerate(source.lines(), 1)
    count = 0
    skipped = 0
    first: tuple[int, str] | None = None
    while block := list(islice(lines, _BLOCK_LINES)):
        try:
            quads = list(_parse("".join(line for _, line in block), syntax))
        except SyntaxError:
            quads = []
            for number, line in block:
                try:
                    quads += list(_parse(line, syntax))
                except SyntaxError as error:
                    skipped = skipped + 1
                    first = first or (number, _invalid(kind, error))
        count += len(quads)
        yield from quads
    if first is None:
        return
    share = reading.options.max_skipped
    total = count + skipped
    # One line is a large share of a short file.
    if skipped > share * total and not (share and skipped == 1 < count):
        enough = min(skipped / total + 0.01, 1)
        remedy = f"Correct it, or allow more with the `max_skipped` option{bracketed('max-skipped', f'{enough:.2f}')}."
        cause = f"{first[1]}; {skipped:,} of {total:,} lines are invalid, and {100 * share:g}% may be"
        raise InputError(cause, remedy, file=source, line=first[0])
    reading.dropped["invalid line"] += skipped
    reading.warn(f"{source.name}: skipped {skipped:,} of {total:,} lines. The first is line {first[0]}: {first[1]}")


def _self_contained(value: Any, source: Source, is_context: bool = False) -> Any:
    """Nothing is fetched. schema.org's context, by far the commonest, says little but where its terms are."""
    if isinstance(value, list):
        return [_self_contained(item, source, is_context) for item in value]
    if isinstance(value, dict):
        inner = {key: _self_contained(item, source, key == "@context") for key, item in value.items()}
        return inner | {"@version": 1.1} if "@version" in inner else inner  # Numbers were read as text.
    if not (is_context and isinstance(value, str)):
        return value
    if not _SCHEMA_ORG.fullmatch(value):
        remedy = "Download it, and put its own `@context` in place of the address."
        raise InputError(f"the context {excerpt(value, 100)} is in another file", remedy, file=source)
    links = {name: {"@type": "@id"} for name in ("url", "image", "logo", "sameAs", "mainEntityOfPage")}
    return {"@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type", **links}


FORMAT = Format("rdf", _recognises, partial(read_ontology, statements))
