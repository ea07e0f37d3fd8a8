"""Tables whose cells come with their column's name, such as JSON Lines and DataFrames."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, islice
from typing import Any

from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.io.tables.layout import Layout, Record, Table, fold

# Numbers stay as they were spelled, so an id keeps its digits.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_STRINGS = re.compile(r'"(?:[^"\\]|\\.)*+(?:"|$)')


def as_cell(value: Any) -> Any:
    """Text for a scalar, None for a missing value; lists and objects pass through."""
    if value is None or isinstance(value, str | list | dict):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_text(value: Any) -> str:
    """Any value as text, with lists and objects as JSON."""
    cell = as_cell(value)
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else cell or ""


def parse_json(text: str, file: object, line: int) -> Any:
    if text.count("[") + text.count("{") > limits.NESTING.default // 10:
        steps = (1 if mark in "[{" else -1 for mark in re.findall(r"[][{}]", _STRINGS.sub("", text)))
        if max(accumulate(steps), default=0) > limits.NESTING.value:
            raise limits.NESTING.exceeded(file, line)
    try:
        value = _DECODER.decode(text)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg} at column {error.colno})"
        remedy = "Correct it there." if "\n" in text.strip() else "Put one whole object on each line."
        raise InputError(cause, remedy, file=file, line=line + text.rstrip().count("\n", 0, error.pos)) from None
    except UnicodeEncodeError:
        raise InputError("a \\u escape is half of a character", "Correct it.", file=file, line=line) from None
    except RecursionError:
        raise InputError("JSON is nested too deeply for Python", "Flatten it.", file=file, line=line) from None
    return value


def read_frame(frame: Any, layout: Layout) -> Table:
    """A pandas DataFrame."""
    columns = [str(name) for name in frame.columns]
    layout.roles(columns, "the DataFrame", None)
    cells = frame.astype(object).where(frame.notna(), None)

    def rows() -> Iterator[Record]:
        values = cells.itertuples(index=False, name=None)
        plain = ([cell.tolist() if hasattr(cell, "tolist") else cell for cell in row] for row in values)
        return bounded((dict(zip(columns, row, strict=True)) for row in plain), "the DataFrame")

    return keyed_table("the DataFrame", "DataFrame", layout, rows)


def keyed_table(origin: str, kind: str, layout: Layout, rows: Callable[[], Iterator[Record]]) -> Table:
    first = list(islice(rows(), 100))
    if not first:
        raise InputError("there are no rows", "Check that it was saved whole.", file=origin)
    columns = list({fold(key): key for _, row in reversed(first) for key in row}.values())
    roles = layout.roles(list(dict.fromkeys([*first[0][1], *columns])), origin, first[0][0])
    # A role's key may be spelled in another case further down, or first appear there.
    spellings = {fold(column): column for column in roles.values()}
    for role, names in layout.names.items():
        if role not in roles:
            spellings |= {name: role for name in names if name not in map(fold, columns)}
    keys: dict[str, str] = {}

    def records() -> Iterator[Record]:
        for line, row in rows():
            keys.update({key: spellings.get(fold(key), key) for key in row if key not in keys})
            yield line, {keys[key]: as_cell(value) for key, value in row.items()}

    return Table(origin, kind, columns, roles, records, given=layout.given or {})


def bounded(rows: Iterable[Mapping[str, Any]], origin: object) -> Iterator[Record]:
    longest = limits.LINE.value
    for number, row in enumerate(rows, 1):
        if any(isinstance(cell, str) and len(cell) > longest for cell in row.values()):
            raise limits.LINE.exceeded(origin, number)
        yield number, dict(row)
