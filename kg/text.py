"""Words, concept names, and triples as sentences."""

import unicodedata
from collections.abc import Mapping
from functools import lru_cache

import regex

WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CAMEL = regex.compile(r"(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))


def normal(text: str) -> str:
    """Lower case with composed accents, the form in which all words are compared."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.translate(_INVISIBLE).lower())


def words(text: str) -> list[str]:
    return WORD.findall(normal(text))


def concept_name(text: str) -> str:
    return " ".join(normal(text).replace("_", " ").split())


def tidy(text: str) -> str:
    """Single spaces and composed accents, with the case kept."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


@lru_cache(maxsize=65536)
def relation_words(relation: str) -> str:
    """`dbpedia/knownFor` is `known for`, `has-part` is `has part`, and `isa` is `is a`."""
    plain = concept_name(_CAMEL.sub(" ", relation.removeprefix("dbpedia/")).replace("-", " "))
    return "is a" if plain == "isa" else plain or relation


def relation_key(relation: str) -> str:
    """The same for every spelling of a relation: `RelatedTo`, `related to`, `RELATED_TO`."""
    return relation_words(relation).replace(" ", "")


def sentence(head: str, relation: str, tail: str, templates: Mapping[str, str]) -> str:
    """A triple in words. `templates` is keyed by `relation_key`."""
    if template := templates.get(relation_key(relation)):
        return regex.sub(r"\{(head|tail)\}", lambda slot: head if slot[1] == "head" else tail, template)
    return f"{head} {relation_words(relation)} {tail}"
