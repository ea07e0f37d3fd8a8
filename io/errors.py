"""The error that users see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user can put right. Reads `file, line N: cause. Remedy.`"""

    def __init__(self, cause: str, remedy: str = "", *, file: object = None, line: int | None = None) -> None:
        self.cause = cause
        self.remedy = remedy
        self.file = file
        self.line = line
        place = "" if file is None else f"{file}: " if line is None else f"{file}, line {line}: "
        super().__init__(f"{place}{cause.rstrip('.')}. {remedy}".strip())


def suggest(given: str, known: Iterable[str]) -> str:
    """A remedy for a name that is not among the known ones."""
    names = list(known)
    close = difflib.get_close_matches(given, names, n=1)
    if close:
        return f"Did you mean '{close[0]}'?"
    if not names:
        return "There are none yet."
    return f"Choose from: {', '.join(names[:30])}{', …' if len(names) > 30 else ''}."


def excerpt(text: object, width: int = 60) -> str:
    """A value, quoted and cut to fit in a message."""
    shown = repr(text)
    return shown if len(shown) <= width else f"{shown[:width]}…"
