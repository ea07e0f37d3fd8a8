"""Whether a fact's own properties deny it. Every reader asks here, and a denied fact is left out and counted."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.flags import flag
from kgnli.io.tables.layout import NO_COLUMN, fold
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.cells import plain, truth_in
from kgnli.kg.identifiers import literal_in

MARKED_FALSE = "marked false"
NEGATIONS = ("negated", "isnegated", "negation", "not", "false", "isfalse")
TRUTHS = ("truth", "true", "istrue", "truthvalue")
PERHAPS_NEGATIONS = ("negative", "isnegative", "corrupted", "iscorrupted")
# Where the user names one of these as the column of truth, it marks the false rows.
OPPOSITES = (*NEGATIONS, *PERHAPS_NEGATIONS)

_NO_VALUE = ("", "-", "null", "none", "nan", "n/a", "na")
_NEGATED_IN_WORDS = {"not": True, "negated": True, "affirmed": False}
_NOT = re.compile(r"(?i)(^|[|;,\[]\s*\W?)not(\W?\s*[|;,\]]|$)")  # `NOT`, GAF's `NOT|enables`, or a list that has it.
# By a property's name, the values that deny a fact and the cause that is counted.
_DENYING = {
    **dict.fromkeys(("qualifier", "column"), (_NOT, MARKED_FALSE)),
    **dict.fromkeys(("cardinality", "maxcardinality"), (re.compile(r"^0(\.0*)?$"), "cardinality 0")),
    "frequency": (re.compile(r"^(0/\d+|0%|HP:0040285|[Ee]xcluded)$"), MARKED_FALSE),  # HPO's ways to say never.
    "rank": (re.compile(r"(?i)(^|[#:])deprecated(rank)?>?$"), "deprecated rank"),
}
_MAY_DENY = {*NEGATIONS, *TRUTHS, *_DENYING}


def is_denied(
    relation: str,
    properties: Mapping[str, Any],
    reading: Reading,
    origin: object,
    line: int | None = None,
    truth: str | None = None,
) -> bool:
    """`truth` is a property that holds the fact's truth, though its name does not say so."""
    if not properties and "|" not in relation:
        return False
    if reading.options.columns.get("truth") == NO_COLUMN:
        return False
    if "|" in relation and _NOT.search(relation):
        reading.dropped[MARKED_FALSE] += 1
        return True
    for key, value in _flattened(properties):
        if key != truth and property_name(key) not in _MAY_DENY:
            continue
        if key == truth or is_truth_mark(key):
            cause = None if _affirms(key, value, origin, line) else MARKED_FALSE
        else:
            cause = why_denied(key, value)
        if cause:
            reading.dropped[cause] += 1
            return True
    return False


def why_denied(key: str, value: Any) -> str | None:
    """The cause, if this one property plainly denies its fact."""
    if is_truth_mark(key):
        return MARKED_FALSE if _is_affirmation(key, _text(value)) is False else None
    name = property_name(key)
    if name not in _DENYING:
        return None
    pattern, cause = _DENYING[name]
    return cause if pattern.search(_text(value)) else None


def is_truth_mark(key: str) -> bool:
    name = property_name(key)
    return name in NEGATIONS or name in TRUTHS


@lru_cache(maxsize=4096)
def property_name(key: str) -> str:
    """`negated` for `biolink:negated`, `r.negated` and `negated:Bool`; `column` for any column without a name."""
    untyped = re.sub(r"(?i):(bool(ean)?|string|int|long)(\[\])?$|(?<=^column) \d+$", "", key)
    name = fold(re.split(r"[.:/#]", untyped)[-1])
    return "qualifier" if name.endswith(("qualifier", "qualifiers", "modifier")) else name


def _text(value: Any) -> str:
    return literal_in(plain(value))[0]


def _is_affirmation(key: str, text: str) -> bool | None:
    if text.lower() in _NEGATED_IN_WORDS:
        return not _NEGATED_IN_WORDS[text.lower()]
    truth = truth_in(text)
    return None if truth is None else truth != (property_name(key) in OPPOSITES)


def _affirms(key: str, value: Any, origin: object, line: int | None) -> bool:
    text = _text(value)
    if not text or (text.lower() in _NO_VALUE and property_name(key) in OPPOSITES):
        return True
    affirms = _is_affirmation(key, text)
    if affirms is None:
        remedy = (
            f"Write 1 or true, and 0, -1 or false. If the column means otherwise, give {flag('column')} "
            f"truth={NO_COLUMN}."
        )
        raise InputError(f"{excerpt(text)} in '{key}' is neither true nor false", remedy, file=origin, line=line)
    return affirms


def _flattened(properties: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """With those in a nested object, as `{"qualifiers": {"negated": true}}`."""
    for key, value in properties.items():
        if isinstance(value, dict):
            yield from _flattened(value)
        else:
            yield key, value
