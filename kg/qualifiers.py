"""A fact's attributes. A qualifier is part of what it says, such as when it held. The rest is its provenance."""

import re
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from pydantic_core import to_json

from kgnli.kg.file_paths import without_folders
from kgnli.kg.text import relation_key, relation_words
from kgnli.kg.values import year_and_day

UNIT = "unit"  # Of a value.
_LONGEST = 80  # Characters of a qualifier that a sentence can take.
_PROVENANCE = re.compile(
    r"\w*(source|reference|evidence|provenance|citation|url|uri|iri|path|file(name)?|chunk|embedding|degree)s?"
    r"|(source|doc|document|chunk|pmid|pubmed|publication|ref|curat|biocurat|extract|origin$)\w*"
    r"|(created|updated|modified|retrieved|ingested|lastupdated?|lastmodified)(at|on|by|date|time)?"
    r"|weight|score|confidence|probability|page|line|doi|note|comment|description|keyword|text|context|quote|dataset"
    r"|licen[cs]e|assignedby|taxon|colou?r|style|width|penwidth|arrows?|rank|directed|sentence|fact"
    r"|knowledgelevel|agenttype|providedby"
)
_OF_AN_ID_OR_END = re.compile(r"\b(id|uuid|guid)$|^(head|tail|subject|object|target|node ?[12]|x|y)[ ;]")
_TIME = "(date|time|timestamp|year|at|on)?"
_ROLES = {
    "start": re.compile(rf"(valid|effective|date|year|occur+ed)?(from|since|start(ed)?|beg[ia]n){_TIME}|date1"),
    "end": re.compile(rf"(valid|effective|date|year|occur+ed)?(to|until|till|end(ed)?|thru|finish(ed)?){_TIME}|date2"),
    "time": re.compile(r"(event)?(date|time|datetime|timestamp|year)|when|on|pointintime"),
}
_OPEN_ENDS = ("present", "now", "current", "ongoing", "today", "null", "none")
_ENDED = {
    **dict.fromkeys(("current", "iscurrent", "active", "isactive", "ongoing"), ("false", "no", "0")),
    **dict.fromkeys(("former", "isformer", "ended", "hasended", "expired"), ("true", "yes", "1")),
    "status": ("former", "ended", "past", "expired", "inactive", "terminated"),
}


def packed(attributes: Mapping[str, str]) -> str | None:
    """As the store holds them."""
    if not attributes:
        return None
    attributes = dict(sorted(attributes.items()))
    text = to_json(attributes).decode()
    has_path = "/" in text or "\\" in text
    return to_json(without_folders(attributes)).decode() if has_path else text


@lru_cache(maxsize=4096)
def is_qualifier(name: str) -> bool:
    own = re.sub(r"^\w+\.|:\w+(\[\])?$", "", name)
    key = relation_key(own)
    is_provenance = _PROVENANCE.fullmatch(key) or _PROVENANCE.fullmatch(key.removesuffix("s"))
    return not (is_provenance or _OF_AN_ID_OR_END.search(relation_words(own).removesuffix("s")))


class Qualifiers(NamedTuple):
    """As a sentence tells them."""

    period: str = ""  # Such as `from 2015 to 2019`.
    others: tuple[str, ...] = ()  # Such as `role: treasurer`.
    unit: str = ""
    tense: Literal["present", "past", "ended"] = "present"  # An event is past, and a state has ended.


def listed(qualifiers: Mapping[str, str]) -> tuple[str, ...]:
    """In the source's own words."""
    told = {name: " ".join(str(text).split()) for name, text in qualifiers.items()}
    return tuple(f"{relation_words(name)}: {_plain(text)}" for name, text in told.items() if len(text) <= _LONGEST)


def in_english(qualifiers: Mapping[str, str]) -> Qualifiers:
    rest = dict(qualifiers)
    unit = rest.pop(UNIT, "")
    times: dict[str, str] = {}
    for name, text in qualifiers.items():
        role = _role_of(name)
        if role == "end" and _is_open(text):
            del rest[name]
        elif role and role not in times and year_and_day(text):
            times[role] = rest.pop(name).removesuffix("T00:00:00Z")
    if "date 1" in qualifiers and "date 2" not in qualifiers and "start" in times:
        times = {"time": times["start"]}
    is_former = any(text.lower() in _ENDED.get(relation_key(name), ()) for name, text in rest.items())
    tense: Literal["present", "past", "ended"] = "present"
    if is_former or _has_passed(times.get("end")):
        tense = "ended"
    elif _has_passed(times.get("time")):
        tense = "past"
    return Qualifiers(_period(times), listed(rest), unit, tense)


@lru_cache(maxsize=4096)
def _role_of(name: str) -> str | None:
    key = relation_key(re.sub(r"^\w+\.|:\w+$", "", name))
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(key)), None)


def is_time(name: str) -> bool:
    return _role_of(name) is not None


def _is_open(end: str) -> bool:
    return end.lower() in _OPEN_ENDS or end.startswith(("9999", "####"))


def _has_passed(time: str | None) -> bool:
    found = time and year_and_day(time)
    if not found:
        return False
    year, day = found
    return day <= date.today() if day else year < date.today().year


def _period(times: Mapping[str, str]) -> str:
    parts = []
    if "time" in times:
        found = year_and_day(times["time"])
        parts.append(f"{'on' if found and found[1] else 'in'} {times['time']}")
    if "start" in times and "end" in times:
        parts.append(f"from {times['start']} to {times['end']}")
    elif "start" in times:
        parts.append(f"since {times['start']}")
    elif "end" in times:
        parts.append(f"until {times['end']}")
    return ", ".join(parts)


def _plain(text: str) -> str:
    """`["Ferryman", "Cook"]` is `Ferryman, Cook`."""
    return ", ".join(re.findall(r'"([^"]*)"', text)) if re.fullmatch(r'\[".*"\]', text) else text
