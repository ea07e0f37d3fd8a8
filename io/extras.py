"""Packages that only some uses need."""

from collections.abc import Iterator
from contextlib import contextmanager

from kgnli.io.errors import InputError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the import of what the extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        missing = error.name or ""
        if missing.startswith("kgnli"):
            raise
        cause = f"this needs the package {missing.partition('.')[0]}, which is not installed"
        raise InputError(cause, f"In kgnli's folder, run: pip install -c constraints.txt '.[{extra}]'") from None
