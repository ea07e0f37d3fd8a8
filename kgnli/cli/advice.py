"""Keeping the flags that messages advise true of the command that prints them.

A message gives a param with its flag in brackets, as in "give the `sheet` option (--sheet)".
"""

import logging
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager

from kgnli.io.errors import InputError

_TABLE_FLAG = re.compile(r"(?<![\w-])--(no-)?(?=(?:encoding|delimiter|header|sheet|column)(?![\w-]))")
_FLAG_IN_BRACKETS = re.compile(r" \((--[a-z-]+)[^()]*\)")


def with_prefix(text: str, prefix: str) -> str:
    """For a command that reads two kinds of table, and spells one's flags as --kg-sheet."""
    return _TABLE_FLAG.sub(rf"--\1{prefix}-", text) if prefix else text


def advising_prefix(prefix: str) -> AbstractContextManager[None]:
    return _reworded(lambda text: with_prefix(text, prefix))


def advising_only(flags: Collection[str]) -> AbstractContextManager[None]:
    """A command that lacks a flag, such as one that reads params.yaml, advises the param alone."""
    return _reworded(lambda text: _FLAG_IN_BRACKETS.sub(lambda found: found[0] if found[1] in flags else "", text))


@contextmanager
def _reworded(reword: Callable[[str], str]) -> Iterator[None]:
    def reword_record(record: logging.LogRecord) -> bool:
        record.msg = reword(record.getMessage())
        record.args = ()
        return True

    log = logging.getLogger("kgnli")
    log.filters.insert(0, reword_record)  # The innermost comes first, as it does for errors.
    try:
        yield
    except InputError as error:
        remedy = reword(error.remedy)
        if remedy == error.remedy:
            raise
        raise InputError(error.cause, remedy, file=error.file, line=error.line) from None
    finally:
        log.removeFilter(reword_record)
