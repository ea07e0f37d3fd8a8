"""Readable names for IRIs, ConceptNet URIs and prefixed ids, for when a source gives no label."""

import re
from functools import lru_cache
from urllib.parse import unquote

import regex

# Two small letters must come first, so that `iPhone`, `McDonald` and `H2O` stay whole.
_CAMEL = regex.compile(r"(?<=\p{Ll}\p{Ll})(?=\p{Lu})")
_DBPEDIA_RESOURCE = re.compile(r"https?://([a-z-]+\.)?dbpedia\.org/resource/")
_IRI = re.compile(r"<?((https?://|urn:)[^\s<>]+)>?")
_PREFIXED = re.compile(r"[a-z][a-z0-9]{0,9}:(?=[^\s:/])")
_MERGED = re.compile(r"\+(?=/c/|[a-z]+:)")
_OPAQUE = re.compile(r"[PQ]\d+")
# As 00260881, Q42, node7, DB00945, GO:0008272, /m/07pd_j, Gene::2625 and a UUID; but a gene such as TP53 has a name.
_BARE_ID = re.compile(
    r"([A-Z]?|[a-z]{1,12}|[A-Za-z]{1,12}[_:])\d+|[A-Za-z]{1,12}-?\d{4,}|/[mg]/\w+|[\w ]+::\S.*"
    r"|[\d:]*[\da-f]{8}-[\da-f-]{27}[\d:]*|[\da-f]{24,}|\d+\.0"
)
_LITERAL = re.compile(r'"(.*)"(?:@([A-Za-z-]+)|\^\^\S+)?', re.DOTALL)
_UNQUOTED_LITERAL = re.compile(r"(.+)(?:@([a-z]{2}(?:-[A-Za-z]+)?)|\^\^<\S+>)")  # As a spreadsheet saves it again.

OBO = "http://purl.obolibrary.org/obo/"

# The vocabularies' own names read badly in a sentence: `dog type animal`.
TEMPLATES = {"type": "{head} is a {tail}", "subClassOf": "{head} is a kind of {tail}"}


def conceptnet_term(uri: str) -> str:
    """`/c/en/graph/n/wn/communication` is `graph`."""
    return uri.split("/", 4)[3]


def local_name(iri: str) -> str:
    return unquote(re.split("[/#:]", iri.rstrip("/#"))[-1])


def iri_name(iri: str, label: str | None = None) -> str:
    """DBpedia's qualifier, as in `Mercury (planet)`, is a sense: no text holds it, and it goes as ConceptNet's do."""
    resource = _DBPEDIA_RESOURCE.match(iri)
    if resource:
        title = label or unquote(iri[resource.end() :]).removeprefix("Category:").replace("_", " ")
        return re.sub(r"(?<=\S) \([^()]*\)$", "", title)
    if label:
        return label
    name = local_name(iri)
    if "/yago/" in iri:
        name = re.sub(r"(?<=\D)\d{9}$", "", name).removeprefix("Wikicat")
    return name if "_" in name else _CAMEL.sub(" ", name)


def is_opaque(name: str) -> bool:
    return bool(_OPAQUE.fullmatch(name))


def is_bare_id(name: str) -> bool:
    return bool(_BARE_ID.fullmatch(name))


def iri_in(cell: str) -> str | None:
    """The IRI that a cell holds, with or without angle brackets. YAGO's, as `<Ulm>`, have no scheme."""
    iri = _IRI.fullmatch(cell) or re.fullmatch(r"<([^\s<>]+)>", cell)
    return iri[1] if iri else None


def literal_in(cell: str) -> tuple[str, str | None]:
    """The text and language of `"text"@en` or `"1"^^xsd:int`. Any other cell is its own text."""
    found = _LITERAL.fullmatch(cell) or _UNQUOTED_LITERAL.fullmatch(cell)
    if not found:
        return cell, None
    return re.sub(r'\\([\\"ntr])', lambda escape: " " if escape[1].isalpha() else escape[1], found[1]), found[2]


def short_id(identifier: str) -> str:
    """The same for the ways in which two files may write an id: `wd:Q42` and its IRI, or `007`, `7.0` and `7`."""
    iri = iri_in(identifier)
    if iri:
        return local_name(iri).replace("_", ":", 1) if iri.startswith(OBO) else local_name(iri)
    return re.sub(r"^wdt?:|^0+(?=\d+$)|(?<=\d)\.0$", "", identifier)


@lru_cache(maxsize=65536)
def names_things_by_id(relation: str) -> bool:
    return relation.startswith("/r/") or bool(iri_in(relation))


@lru_cache(maxsize=65536)
def relation_name(identifier: str) -> str:
    iri = iri_in(identifier)
    if iri:
        return local_name(iri)
    return local_name(identifier) if _PREFIXED.match(identifier) else identifier.removeprefix("/r/")


def node_name(identifier: str, language: str) -> str | None:
    """None for a ConceptNet term in another language. CSKG joins the ids of one node with `+`."""
    iri = iri_in(identifier)
    if iri:
        return iri_name(iri)
    parts = sorted(_MERGED.split(identifier))
    terms = [part for part in parts if part.startswith("/c/") and part.count("/") >= 3]
    if terms:
        return next((conceptnet_term(term) for term in terms if term.startswith(f"/c/{language}/")), None)
    if not all(map(_PREFIXED.match, parts)):
        return identifier
    return min((re.sub(r"\.[nvasr]\.\d\d$", "", part.rpartition(":")[2]) for part in parts), key=is_opaque)


def language_rank(tag: str | None, language: str) -> int | None:
    """How well a text's language tag suits the KG: 0 is best, and None is foreign."""
    if not tag or tag == "mul":  # Wikidata's tag for a name that is the same in many languages.
        return 2
    return 0 if tag.lower() == language else 1 if tag.lower().partition("-")[0] == language.partition("-")[0] else None


class Labels(dict[str, tuple[int, str]]):
    """The best label of each id. Among equals it is the first in the alphabet, so row order changes nothing."""

    def __init__(self) -> None:
        self.others: dict[str, list[str]] = {}

    def offer(self, identifier: str, text: str, rank: int) -> None:
        if not text.strip():
            return
        best, other = sorted((self.get(identifier, (rank, text)), (rank, text)))
        self[identifier] = best
        if other[1] != best[1]:
            self.others.setdefault(identifier, []).append(other[1])

    def text(self, identifier: str) -> str | None:
        return self[identifier][1] if identifier in self else None
