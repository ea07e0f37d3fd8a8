"""Writes that appear whole or not at all."""

import glob
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgnli.io.errors import InputError

_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` if the block succeeds."""
    if path.is_dir():
        raise InputError("this is a folder", "Give the name of a file to write.", file=path)
    with scratch_beside(path) as scratch:
        scratch.touch()
        yield scratch
        scratch.replace(path)


@contextmanager
def atomic_folder(path: Path, *, replace: bool = True) -> Iterator[Path]:
    """An empty scratch folder that becomes `path` if the block succeeds.

    Caches pass `replace=False`: an entry that another process finished first is the same, and may be in use.
    """
    with scratch_beside(path) as scratch, scratch_beside(path) as earlier:
        scratch.mkdir()
        yield scratch
        if replace and path.exists():
            path.replace(earlier)
        try:
            scratch.replace(path)
        except OSError:
            if replace or not path.is_dir():
                raise


def write_json(path: Path, content: object) -> None:
    with atomic_file(path) as scratch:
        scratch.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A path at which nothing is left afterwards."""
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for left in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.partial"):
            if time.time() - left.lstat().st_mtime > _ABANDONED_AFTER_SECONDS:
                remove(left)
        yield scratch
    except OSError as error:
        if error.errno is None:
            raise
        remedy = "Check the free space and permissions there, then run again."
        raise InputError(f"cannot be written: {os.strerror(error.errno)}", remedy, file=path) from error
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink()
