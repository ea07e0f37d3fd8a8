"""Words, concept names, and triples as sentences."""

import unicodedata
from functools import lru_cache

import regex

WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
WHOLE_NAME = "="  # Starts the term for a name that its words do not tell from others, such as `C++` or `Up`.
UNDIRECTED = {"directed": "false"}  # The attribute of a fact whose head and tail could change places.
_CAMEL = regex.compile(r"(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))
# The accents of Latin, Greek and Cyrillic. In other scripts, marks are letters of a word.
_UNACCENTED = (
    _INVISIBLE | dict.fromkeys(range(0x300, 0x370)) | str.maketrans("øłđħ\u0131", "oldhi") | {0xE6: "ae", 0x153: "oe"}
)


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


def filled(template: str, head: str, tail: str) -> str:
    """A name may itself hold `{tail}`, and stays as it is."""
    return head.join([part.replace("{tail}", tail) for part in template.split("{head}")])


def spelled_name(text: str) -> str:
    """A concept's name with its capitals."""
    return tidy(text.replace("_", " "))


def folded(text: str) -> str:
    """Without case or accents, and with `₂` as `2`: the form in which names are looked up."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold().translate(_UNACCENTED))
