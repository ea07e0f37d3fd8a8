"""How the running command spells the flags that messages advise."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

_OF_TABLES = ("encoding", "delimiter", "header", "sheet", "column")


@dataclass(frozen=True)
class _Command:
    flags: Collection[str] | None = None  # From Python, any may be advised.
    table_prefix: str = ""


_running = _Command()


def flag(name: str) -> str:
    """A command that reads two kinds of table spells one's `sheet` as --kg-sheet."""
    own = name.removeprefix("no-")
    if not _running.table_prefix or own not in _OF_TABLES:
        return f"--{name}"
    return f"--{name.removesuffix(own)}{_running.table_prefix}-{own}"


def bracketed(name: str, value: str = "") -> str:
    """To follow a param's name. It is empty in a command that lacks the flag, such as one that reads params.yaml."""
    if _running.flags is not None and flag(name) not in _running.flags:
        return ""
    return f" ({flag(name)}{value and ' '}{value})"


@contextmanager
def advising(**spelling: Any) -> Iterator[None]:
    """With the command's `flags`, or the `table_prefix` of the table that is read within it."""
    global _running
    before = _running
    _running = replace(before, **spelling)
    try:
        yield
    finally:
        _running = before
