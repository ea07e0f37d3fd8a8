"""Numbers, dates and booleans, as people type them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from enum import IntEnum
from math import isfinite, nan
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
_MONTH += r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_DATES_IN_ONE_ORDER = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<month>0[1-9]|1[0-2])",
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        rf"(?:{_DAY}[ -])?{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    )
]
_DATE_IN_EITHER_ORDER = re.compile(r"(\d\d?)[-/](\d\d?)[-/](\d{4})(?: (\d\d?):(\d\d)(?::(\d\d))?)?")
_ISO_DATE = re.compile(r"\+?(\d{4}-\d\d-\d\d[T ].+)")
_GROUP = r"[ '’\u00a0\u202f]"  # noqa: RUF001
_WITH_POINT = re.compile(rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}((,|{_GROUP})\d{{3}})+|(?=\.))(\.\d+)?")
_WITH_COMMA = re.compile(rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}((\.|{_GROUP})\d{{3}})+)(,\d+)?")
_QUANTITY = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<currency>[$€£¥₹]) ?)?(?P<inner_sign>-?)(?P<digits>(?:[\d.,]|{_GROUP}(?=\d))*\d)"
    r"(?P<exponent>[eE][-+]?\d{1,3})?"
    # A unit that touches its number is one of a few, as `3rd` and `80s` have none.
    r"(?:(?P<unit>\s?(?:[%$€£¥₹]|°[CF]?|[kcm]?m|[km]?g|ml|lbs?|ft|mph|[KMGT]B)|\s(?:[a-zµ/²³]{1,12}|[A-Za-z]{1,3})))?"
)
_AS_ASCII = str.maketrans(
    "\N{MINUS SIGN}" + "".join(map(chr, range(0xFF0B, 0xFF1A))), "-+,-./0123456789"
)  # Full width.
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_BOOLEANS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_MAY_PARSE = rf"(?i)^(true|false|yes|no|[^\pL]{{0,3}}\p{{Nd}}.{{0,40}}|({'|'.join(_MONTHS)})[a-z.]* \d.{{0,12}})$"
# A point before three digits may group thousands.
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.(\d\d?|\d{4,}))?$"


class Kind(IntEnum):
    """Of a node."""

    ENTITY = 0
    TEXT = 1
    NUMBER = 2
    DATE = 3
    BOOLEAN = 4


class Value(NamedTuple):
    """Those of one kind compare and sort by their content."""

    kind: Kind
    content: str | float | datetime | bool
    unit: str = ""

    @classmethod
    def of(cls, kind: Kind, text: str, number: float, unit: str = "") -> "Value":
        """From a node's columns. A date's number counts seconds from 1970."""
        if kind == Kind.DATE:
            return cls(kind, _EPOCH + timedelta(seconds=number))
        if kind == Kind.BOOLEAN:
            return cls(kind, bool(number))
        return cls(kind, number, unit) if kind == Kind.NUMBER else cls(kind, text)


class Parsed(NamedTuple):
    """A text can be read in two ways: with a decimal point or comma, or with the day or the month first."""

    kind: Kind = Kind.TEXT
    first: float = nan  # Where it cannot be read so.
    second: float = nan
    unit: str | None = None


class ParsedColumn(NamedTuple):
    kinds: np.ndarray
    numbers: np.ndarray  # (2, texts)
    units: dict[int, str]


def parse(text: str) -> Parsed:
    if text.lower() in _BOOLEANS:
        return Parsed(Kind.BOOLEAN, _BOOLEANS[text.lower()], _BOOLEANS[text.lower()])
    text = text if text.isascii() else text.translate(_AS_ASCII)
    return _date(text) or _number(text) or Parsed()


def parse_column(texts: pa.Array) -> ParsedColumn:
    """As `parse`, which plain numbers and words do without."""
    kinds = np.full(len(texts), Kind.TEXT, np.int8)
    numbers = np.full((2, len(texts)), nan)
    is_plain = np.asarray(pc.match_substring_regex(texts, _PLAIN_NUMBER))
    kinds[is_plain] = Kind.NUMBER
    numbers[:, is_plain] = texts.filter(is_plain).cast(pa.float64()).to_numpy()
    numbers[1, is_plain & np.asarray(pc.match_substring(texts, "."))] = nan
    others = np.flatnonzero(~is_plain)
    others = others[np.asarray(pc.match_substring_regex(texts.take(others), _MAY_PARSE))]
    units = {}
    for at, text in zip(others.tolist(), texts.take(others).to_pylist(), strict=True):
        kinds[at], numbers[0, at], numbers[1, at], unit = parse(text)
        if unit:
            units[at] = unit
    return ParsedColumn(kinds, numbers, units)


def year_and_day(text: str) -> tuple[int, date | None] | None:
    """Of a date, a month or a year. Where the day could be either of two, it is the later."""
    year = re.fullmatch(r"(\d{3,4})(\.0|[-/](\d\d|##)(-##|-00.*)?)?", text.removeprefix("+"))
    if year:
        return int(year[1]), None
    parsed = _date(text)
    if not parsed:
        return None
    day = (_EPOCH + timedelta(seconds=np.nanmax(parsed[1:3]))).date()
    return day.year, day if len(re.findall(r"\d+", text)) > 1 else None


def _date(text: str) -> Parsed | None:
    iso = _ISO_DATE.fullmatch(text)
    either = _DATE_IN_EITHER_ORDER.fullmatch(text)
    first = second = nan
    if iso:
        with suppress(ValueError):
            moment = datetime.fromisoformat(iso[1])
            first = second = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds()
    elif either:
        one, other, year, *time = (int(part or 0) for part in either.groups())
        first = _seconds(year, other, one, *time)
        second = _seconds(year, one, other, *time)
    elif found := next(filter(None, (pattern.fullmatch(text) for pattern in _DATES_IN_ONE_ORDER)), None):
        month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.index(found["month"][:3].lower()) + 1
        first = second = _seconds(int(found["year"]), month, int(found.groupdict().get("day") or 1))
    return Parsed(Kind.DATE, first, second) if isfinite(first) or isfinite(second) else None


def _seconds(year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0) -> float:
    try:
        return (datetime(year, month, day, hour, minute, second, tzinfo=UTC) - _EPOCH).total_seconds()
    except ValueError:
        return nan


def _number(text: str) -> Parsed | None:
    found = _QUANTITY.fullmatch(text)
    if not found:
        return None
    unit = (found["unit"] or "").strip()
    scale = _SCALES.get(unit, 1) * (-1 if "-" in found["sign"] + found["inner_sign"] else 1)

    def read(pattern: re.Pattern[str], mark: str) -> float:
        if not pattern.fullmatch(found["digits"]):
            return nan
        digits = re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(mark, ".")
        number = scale * float(digits + (found["exponent"] or ""))
        return number if isfinite(number) else nan

    first = read(_WITH_POINT, ".")
    second = read(_WITH_COMMA, ",")
    if not (isfinite(first) or isfinite(second)):
        return None
    return Parsed(Kind.NUMBER, first, second, found["currency"] or (None if unit in _SCALES else unit or None))
