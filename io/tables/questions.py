"""Questions in their usual layouts, with `choices` and the right `answers` as lists of texts."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.flags import flag
from kgnli.io.tables.layout import Record, Table, fold
from kgnli.io.tables.records import as_text

CHOICES = "choices"
ANSWERS = "answers"
Choices = list[tuple[str, str]]  # Each with its key, such as `A`.

_CHOICE_COLUMN = re.compile(r"(choice|option|answer|ending|sol)([a-z]|\d+)|()([a-z])")
# The ways in which a file may name the right choice. The first that fits all its first rows is taken.
_NOTATIONS: tuple[Callable[[Choices], list[str]], ...] = (
    lambda choices: [key.lower() for key, _ in choices],
    lambda choices: [text.strip().lower() for _, text in choices],
    lambda choices: [str(at) for at in range(len(choices))],
    lambda choices: [str(at + 1) for at in range(len(choices))],
)


def with_choices(table: Table) -> Table:
    """Where there are choices, the label is the right one's key, and `answers` holds its text."""
    table = _unnested(table)
    roles = dict(table.roles)
    sample = table.sample()
    spread = [] if CHOICES in {*roles, *table.given} else _choice_columns(table.columns)
    answer = roles.get(ANSWERS) or roles.get("label", "")
    lettered = all(len(name) == 1 for name in spread)
    if len(spread) < 2 or not answer or "hypothesis" in map(fold, table.columns) or (lettered and ANSWERS not in roles):
        spread = []
    if (
        CHOICES in roles
        and CHOICES not in table.given
        and not any(is_listed(row.get(roles[CHOICES])) for row in sample)
    ):
        del roles[CHOICES]
    if not spread and CHOICES not in roles:
        return replace(table, roles=roles)

    def choices_of(record: dict[str, Any], line: int | None = None) -> Choices:
        cell = [record.get(name) for name in spread] if spread else record.get(table.roles[CHOICES])
        choices = _choices(dict(zip(_keys_of(spread), cell, strict=True)) if spread and cell else cell)
        if any(text for _, text in choices):
            return choices
        remedy = f'Write a list, such as ["salt", "sand"], or give {flag("column")} choices=none.'
        raise InputError(f"the choices are {excerpt(cell)}", remedy, file=table.origin, line=line)

    def key_of(record: dict[str, Any]) -> str:
        return as_text(record.get(answer)).strip().lower()

    keyed = [(key_of(row), choices_of(row, line)) for (line, row), _ in zip(table.records(), sample, strict=False)]
    # Columns `option1` to `option4` are numbered so by the answers too, unless those count from 0.
    numbers = [_suffix(name) for name in spread if _suffix(name).isdecimal()]
    notations = (*_NOTATIONS[:2], lambda _: numbers, *_NOTATIONS[2:])
    notation = max(notations, key=lambda notation: sum(key in notation(choices) for key, choices in keyed))

    def records() -> Iterator[Record]:
        for line, record in table.records():
            choices = choices_of(record, line)
            key = key_of(record)
            right = choices[names.index(key)] if key in (names := notation(choices)) else None
            if (right is None or not right[1]) and key not in ("", "-1"):
                cause = f"the answer {excerpt(record[answer])} is none of the choices {excerpt(names, 100)}"
                raise InputError(cause, "Correct it, or leave it empty.", file=table.origin, line=line)
            lists = {
                CHOICES: [text for _, text in choices if text],
                ANSWERS: right and [right[1]],
                "label": right and right[0],
            }
            yield line, {name: cell for name, cell in record.items() if name != table.roles.get(CHOICES)} | lists

    columns = [name for name in table.columns if name != roles.get(CHOICES)]
    return replace(
        table, columns=columns, roles=roles | {CHOICES: CHOICES, ANSWERS: ANSWERS, "label": "label"}, records=records
    )


def _choice_columns(columns: Sequence[str]) -> list[str]:
    """In the order of their letters or numbers. Past H none may be skipped, since `answers` is no 19th choice."""
    families: dict[str, list[str]] = {}
    for name in columns:
        found = _CHOICE_COLUMN.fullmatch(fold(name))
        if found:
            families.setdefault(found[1] or "", []).append(name)
    ordered = (sorted(names, key=lambda name: _suffix(name).zfill(4)) for names in families.values())
    kept = (
        [name for at, name in enumerate(names) if _suffix(name) < "i" or _suffix(name) == ascii_lowercase[at % 26]]
        for names in ordered
    )
    return max(kept, key=len, default=[])


def _suffix(column: str) -> str:
    found = _CHOICE_COLUMN.fullmatch(fold(column))
    return found[2] or found[4] if found else ""


def _keys_of(columns: Sequence[str]) -> list[str]:
    """Each column's own letter. Numbered ones are lettered in turn."""
    return [_suffix(name).upper() if _suffix(name).isalpha() else _key_at(at) for at, name in enumerate(columns)]


def _key_at(place: int) -> str:
    return ascii_uppercase[place] if place < len(ascii_uppercase) else str(place + 1)


def answers_in(cell: Any) -> list[str] | None:
    """From a text, a list, or an object as SQuAD's and TriviaQA's."""
    value = _decoded(cell)
    if isinstance(value, dict):
        value = value.get("text") or value.get("aliases") or value.get("value")
    items = value if isinstance(value, list) else [value]
    texts = (as_text(item.get("text", item) if isinstance(item, dict) else item).strip() for item in items)
    return list(dict.fromkeys(filter(None, texts))) or None


def _unnested(table: Table) -> Table:
    """AI2's files hold the stem and the choices inside `question`."""
    column = next((name for name in table.columns if fold(name) == "question"), "")
    first = next(iter(table.sample(1)), {}).get(column)
    if not (isinstance(first, dict) and "stem" in first):
        return table

    def records() -> Iterator[Record]:
        for line, record in table.records():
            inner = dict(record[column]) if isinstance(record.get(column), dict) else {}
            yield line, record | {column: inner.pop("stem")} | inner if "stem" in inner else record

    roles = {CHOICES: CHOICES} if CHOICES in first and CHOICES not in table.given else {}
    return replace(table, roles={**table.roles, **roles}, records=records)


def is_listed(cell: Any) -> bool:
    return isinstance(cell, list | dict) or (isinstance(cell, str) and cell.lstrip().startswith(("[", "{")))


def _decoded(cell: Any) -> Any:
    """A CSV file holds a list as JSON, or as Python or NumPy prints it."""
    if not isinstance(cell, str) or not is_listed(cell):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        printed = re.sub(r"array\((\[.*?\]),\s+dtype=object\)", r"\1", cell.strip(), flags=re.DOTALL)
    # NumPy puts no commas between strings, which Python would join into one.
    printed = re.sub(
        r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s+(?=['"]))?""", lambda m: m[1] + "," * bool(m[2]), printed
    )
    try:
        return ast.literal_eval(printed)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def _choices(cell: Any) -> Choices:
    value = _decoded(cell)
    if isinstance(value, dict) and "text" in value:  # Hugging Face's: a list of texts and a list of keys.
        keys, texts = (list(value.get(part, ())) for part in ("label", "text"))
    elif isinstance(value, dict):
        keys = list(value)
        texts = list(value.values())
    elif isinstance(value, list):
        keys = [item["label"] for item in value if isinstance(item, dict) and "label" in item]
        texts = [item.get("text") if isinstance(item, dict) else item for item in value]
    else:
        return []
    if len(keys) != len(texts):
        keys = list(map(_key_at, range(len(texts))))
    # An empty one keeps its place, so that a number still points at the right one.
    choices = [(as_text(key), as_text(text).strip()) for key, text in zip(keys, texts, strict=True)]
    return sorted(choices) if all(len(key) == 1 for key, _ in choices) else choices
