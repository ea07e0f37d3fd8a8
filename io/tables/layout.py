"""What a caller wants of a table, what a user may say about one, and the table that results."""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from pydantic import Field, field_validator

from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.io.flags import bracketed
from kgnli.io.settings import Settings, one_of

# A line number and the row's cells by column. Scalars are text or None; lists and objects are left as they are.
Record = tuple[int, dict[str, Any]]
NO_COLUMN = "none"  # Given as a role's column, it says that the table has none.


class TableOptions(Settings):
    """Overrides for what is otherwise found from the file itself."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    columns: dict[str, str | int] = Field(default_factory=dict)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            b"a".decode(encoding, "ignore")
        except LookupError:
            raise InputError(f"unknown encoding '{encoding}'", "Use one such as utf-8, cp1252 or utf-16.") from None
        return codecs.lookup(encoding).name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", r"\t"):
            return "\t"
        if delimiter == "space":
            return " "
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise InputError(f"{delimiter!r} cannot separate cells", "Give one character, `tab` or `space`.")
        return delimiter


@dataclass(frozen=True)
class Layout:
    """The roles that a caller needs columns for."""

    names: Mapping[str, tuple[str, ...]]  # Each role's usual column names, folded, best first.
    required: tuple[str, ...]
    positional: Callable[[Sequence[str]], tuple[str, ...] | None]  # The roles of a first row that is no header.
    omissible: tuple[str, ...] = ()  # Roles that a row may end before.
    given: Mapping[str, str | int] | None = None
    # The positions of roles that show only in a header as a whole. They come before `names`.
    together: Callable[[Sequence[str]], Mapping[str, int]] = lambda _: {}
    # From the columns and a row's cells, the row as it should be; no cells if it is to be skipped.
    mend: Callable[[Sequence[str], list[str]], list[str]] | None = None
    has_comments: bool = False  # Whether a row that starts with `# `, and is too short to be data, is skipped.
    may_repeat: bool = False  # Whether a role's name may head several columns.

    @property
    def chosen(self) -> dict[str, str | int]:
        """The roles that were given a column."""
        return {role: column for role, column in (self.given or {}).items() if column != NO_COLUMN}

    def is_comment(self, cells: Sequence[str]) -> bool:
        is_short = sum(map(bool, cells)) < len(self.required)
        return self.has_comments and is_short and any(cell.startswith("# ") for cell in cells[:1])

    def with_columns(self, columns: Mapping[str, str | int]) -> "Layout":
        for role in columns:
            one_of(role, self.names, "column role")
        return replace(self, given=columns)

    def find(self, header: Sequence[str]) -> dict[str, int]:
        """The position of each role that this header has."""
        folded = [fold(name) for name in header]
        found: dict[str, int] = {}
        for role, column in (self.given or {}).items():
            if isinstance(column, int):
                if 1 <= column <= len(header):
                    found[role] = column - 1
            elif column in header:
                found[role] = header.index(column)
            elif fold(column) in folded:
                found[role] = folded.index(fold(column))
        by_name = ((role, folded.index(name)) for role, names in self.names.items() for name in names if name in folded)
        for role, position in (*self.together(header).items(), *by_name):
            if role not in (self.given or {}) and role not in found and position not in found.values():
                found[role] = position
        return found

    def roles(self, header: Sequence[str], file: object, line: int | None) -> dict[str, str]:
        """The column of each role. A role that is needed and absent, or there twice, is an error."""
        found = self.find(header)
        given = self.given or {}
        for role in (*self.chosen, *self.required):
            if role in self.omissible and isinstance(given.get(role), int):
                continue  # Of a benchmark's files, only some have a fourth column.
            if role in given and role not in found:
                cause = f"there is no column {given[role]!r}"
                raise InputError(cause, suggest(str(given[role]), header), file=file, line=line)
            if role not in found:
                cause = f"no column for the {role} among {excerpt([name for name in header if name], 160)}"
                remedy = f"Name one '{role}', or give the `columns` option{bracketed('column', f'{role}=NAME')}."
                raise InputError(cause, remedy, file=file, line=line)
        for role, position in found.items():
            is_repeated = [fold(name) for name in header].count(fold(header[position])) > 1
            if is_repeated and role not in given and not self.may_repeat:
                raise InputError(f"two columns are named '{header[position]}'", "Rename one.", file=file, line=line)
        if len(set(found.values())) < len(found):
            raise InputError("one column is given two roles", "Correct the `columns` option.", file=file)
        return {role: header[found[role]] for role in self.names if role in found}


@dataclass(frozen=True)
class Table:
    origin: str
    kind: str  # How it was read, in words.
    columns: Sequence[str]
    roles: Mapping[str, str]
    records: Callable[[], Iterator[Record]]
    decimal_comma: bool = False
    header_line: int | None = None
    given: Mapping[str, str | int] = field(default_factory=dict)  # The user's `columns`.
    header: Sequence[str] = ()  # As it was written. In `columns`, a name that is empty or repeated is a number.
    delimiter: str | None = None  # Of delimited text.
    is_quoted: Callable[[], bool] = lambda: True

    def sample(self, count: int = 1000) -> list[dict[str, Any]]:
        return [record for _, record in islice(self.records(), count)]

    def describe(self) -> str:
        return f"{self.kind}; " + ", ".join(f"{role} = {column}" for role, column in self.roles.items())


def fold(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\s_.#?~\ufeff\u200b-]+", "", name).lower()
