"""Writing a folder in the place of an earlier one, without removing anything that a user put there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from kgnli.io.atomic import atomic_folder
from kgnli.io.checksums import CHECKSUMS, checksum, recorded_checksums
from kgnli.io.errors import InputError


@contextmanager
def replacing(folder: Path, manifest: str, kind: str) -> Iterator[Path]:
    """As `atomic_folder`. It replaces only a `kind` whose checksums list its `manifest` and all else in it."""
    _check_replaceable(folder, manifest, kind)
    with atomic_folder(folder) as scratch:
        yield scratch
        _check_replaceable(folder, manifest, kind)  # The work may have taken hours.


def _check_replaceable(folder: Path, manifest: str, kind: str) -> None:
    if not folder.exists():
        return
    listed = recorded_checksums(folder) or {}
    own = listed if manifest in listed else {}
    inner = {str(parent) for name in own for parent in PurePosixPath(name).parents}
    for path in sorted(folder.rglob("*")) if folder.is_dir() else [folder]:
        name = path.relative_to(folder).as_posix()
        if path.is_dir():
            is_ours = name in inner
        else:
            is_ours = bool(own) and (name == CHECKSUMS or (name in own and checksum(path) == own[name]))
        if path.is_symlink() or not is_ours:
            cause = f"this exists, and holds something other than a {kind}, as kgnli wrote it"
            raise InputError(cause, f"Give a new or empty folder, or move {path} away.", file=folder)
