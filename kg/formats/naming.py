"""Which property or column names the things of one type: by its own name, or else by its contents."""

import re
from collections.abc import Collection, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from kgnli.io.errors import InputError, suggest
from kgnli.io.tables.layout import NO_COLUMN, fold
from kgnli.kg.english import singular
from kgnli.kg.file_paths import is_file_path
from kgnli.kg.formats.columns import DATE, NUMBER
from kgnli.kg.identifiers import iri_in, is_bare_id
from kgnli.kg.text import relation_words
from kgnli.kg.values import Kind, parse

Samples = Mapping[str, Sequence[str]]  # The texts of each property or column.

_CODE = re.compile(r"[A-Z\d][A-Z\d_./-]*")
_LONGEST_NAME = 8  # Words.
_NAME = re.compile(r"(.*?) ?(name|nm|nom|nome|nombre|naam|bezeichnung)( (en|english|eng))?")
_TITLE = re.compile(r"(.*?) ?(title|titel|titre|titulo)")
_GIVEN_NAME = re.compile(r"(.*?) ?(first ?name|given ?name|personal name|f ?name|forename|vorname|name first|prenom)")
_FAMILY_NAME = re.compile(r"(.*?) ?(last ?name|family ?name|l ?name|surname|nachname|name last)")
_ANY_THINGS = ("full", "display", "official", "common", "english", "preferred", "legal", "primary", "short", "long",
               "company", "business", "organization", "organisation", "entity", "node")  # fmt: skip
# These tell things apart, and yet name something else.
_OF_OTHERS = re.compile(
    r"\b(address|street|city|town|country|state|region|county|location|venue|place|headquarters?|e?mail|phone|url|file"
    r"|password|login|contact|manager|owner|director|author|writer|publisher|producer|founder|coach|captain|winner"
    r"|opponent|driver|representative|leader|president|artist|host|nationality|status|result|score|comments?|notes?"
    r"|chair|dona?t?or|nickname|other|type|category|colou?r|first|last|middle|maiden|date|time|day|month|season|position|role|language)\b"
)
_KEY = re.compile(
    r"(^|.* )(id|key|no|nr|num|number|index|idx|uuid|guid|pk)|[a-z]{1,8}(?<![aeou])id|unnamed: 0|#|column 1"
)


class Naming(NamedTuple):
    name: str | None
    codes: list[str]  # They serve as aliases.


def is_key_name(column: str) -> bool:
    words = relation_words(column).strip(" .")
    return bool(_KEY.fullmatch(words)) and words not in ("grid", "android", "hybrid", "valid", "solid", "lipid", "acid")


def stands_for(short: str, kind: str) -> bool:
    """Whether a word is a type's name, one of its words, or an abbreviation such as `dept`."""
    whole = [singular(word) for word in relation_words(kind).split()]
    letters = "".join(map(singular, short.split()))
    if not (letters and whole):
        return False
    if letters in whole or letters in ("".join(whole), "".join(word[0] for word in whole)):
        return True
    in_order = ".*".join(map(re.escape, letters))
    return any(word.startswith(letters) or (len(letters) < 5 and re.match(in_order, word)) for word in whole)


def given_name_columns(
    kind: str, columns: Collection[str], given: Mapping[str, str], origin: object
) -> list[str] | None:
    """As the `name_columns` option says, if it names this type. `first+last` joins two."""
    wanted = next((own for name, own in given.items() if is_same_type(name, kind)), None)
    if wanted is None:
        return None
    present = {fold(column): column for column in columns}
    parts = [wanted] if fold(wanted) in present else [] if wanted == NO_COLUMN else wanted.split("+")
    for part in parts:
        if fold(part) not in present:
            raise InputError(f"'{kind}' has no column or property '{part}'", suggest(part, columns), file=origin)
    return [present[fold(part)] for part in parts]


def is_same_type(one: str, other: str) -> bool:
    return singular(fold(one)) == singular(fold(other))


def name_columns(kind: str, values: Samples, count: int) -> list[str]:
    """The column, or the two, whose own names say that they name this type."""
    words = {column: relation_words(column) for column, texts in values.items() if texts}

    def matching(pattern: re.Pattern[str], prefixes: Collection[str] = ()) -> list[str]:
        """Those with no prefix, or with the type's or one of these."""
        found = {column: match[1] for column, own in words.items() if (match := pattern.fullmatch(own))}
        fitting = [
            each for each, prefix in found.items() if not prefix or prefix in prefixes or stands_for(prefix, kind)
        ]
        return sorted(fitting, key=lambda column: len(words[column]))

    def telling(columns: list[str], least: float) -> list[str]:
        return [each for each in columns if len(set(values[each])) >= least * count and not _are_values(values[each])]

    personal = matching(_GIVEN_NAME)[:1] + matching(_FAMILY_NAME)[:1]
    parts = [column for column, own in words.items() if _GIVEN_NAME.fullmatch(own) or _FAMILY_NAME.fullmatch(own)]
    as_type = [column for column, own in words.items() if is_same_type(own, kind)]
    of_others = [each for each, own in words.items() if _NAME.fullmatch(own) and not _OF_OTHERS.search(own)]
    choices = (
        [column for column in matching(_NAME, ["full"]) if column not in parts][:1],
        personal if len(personal) == 2 else [],
        telling(as_type, 0.7)[:1],
        telling(matching(_TITLE), 0.5)[:1],
        telling([column for column in matching(_NAME, _ANY_THINGS) if column not in parts], 0.5)[:1],
        telling([column for column in of_others if column not in parts], 0.9)[:1],
        telling(personal, 0.5),
    )
    return next(filter(None, choices), [])


def naming_by_contents(values: Samples, count: int, kind: str = "") -> Naming:
    """`values` holds the texts of each property, among `count` things."""
    shares = {
        key: len(set(texts)) / count
        for key, texts in values.items()
        if texts and not is_file_path(key) and _could_name(texts)
    }
    codes = [key for key in shares if are_codes(values[key])]
    telling = {key: round(share, 1) for key, share in shares.items() if share > 0.7 and not _is_of_others(key, kind)}
    name = max(telling, key=lambda key: (key not in codes, telling[key], _length(values[key]) > 1), default=None)
    return Naming(name, [key for key in codes if key != name and not _is_of_others(key, kind)])


def are_codes(texts: Sequence[str]) -> bool:
    return _mostly([bool(_CODE.fullmatch(text)) and len(text) > 1 for text in texts])


def is_shared(texts: Sequence[str]) -> bool:
    """Whether so few texts recur so often that they are types."""
    return len(texts) > 3 and 2 * len(set(texts)) <= len(texts)


def _is_of_others(column: str, kind: str) -> bool:
    """A city's name is no name for a shop. Where the type is not known, it may be a city."""
    other = _OF_OTHERS.search(relation_words(column))
    return bool(kind and other and not stands_for(other[0], kind))


def _are_values(texts: Sequence[str]) -> bool:
    return _mostly([bool(NUMBER.fullmatch(text) or DATE.fullmatch(text) or text[0] in "[{#") for text in texts])


def _could_name(texts: Sequence[str]) -> bool:
    is_id = [bool(is_bare_id(text) or iri_in(text)) for text in texts]
    is_sentence = [text.endswith(".") or (text.islower() and text.count(" ") > 2) for text in texts]
    is_measure = [
        text[0] in "+-$€£(" or not any(map(str.isalpha, text)) or parse(text).kind > Kind.TEXT for text in texts
    ]
    is_distinct = len(set(texts)) > 0.7 * len(texts) and median(map(len, texts)) > 1
    is_other = _are_values(texts) or any(map(_mostly, (is_id, is_sentence, is_measure)))
    return is_distinct and _length(texts) <= _LONGEST_NAME and not is_other


def _length(texts: Sequence[str]) -> float:
    return median(len(text.split()) for text in texts)


def _mostly(flags: Sequence[bool]) -> bool:
    return 2 * sum(flags) > len(flags)
