"""Checksums of stored files, fast enough to verify whenever they are opened. They reveal damage, not tampering."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import xxhash

from kgnli.io.atomic import write_json
from kgnli.io.errors import InputError

CHECKSUMS = "checksums.json"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def write_checksums(folder: Path) -> None:
    """Record every file in the folder, its manifest included, so call this last."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / CHECKSUMS)
    listed = {path.relative_to(folder).as_posix(): checksum(path) for path in files}
    write_json(folder / CHECKSUMS, {"files": listed, "checksum": _of_list(listed)})


def recorded_checksums(folder: Path) -> dict[str, str] | None:
    """By each file's path in the folder. None if the folder has no whole list that we wrote."""
    try:
        record = json.loads((folder / CHECKSUMS).read_bytes())
        listed: dict[str, str] = record["files"]
        return listed if record["checksum"] == _of_list(listed) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def verify_checksums(folder: Path, remedy: str, only: Iterable[str] | None = None) -> None:
    """Name the first file that is not as it was written: of all that were recorded, or of `only` these."""
    listed = recorded_checksums(folder)
    if listed is None:
        raise InputError("this file is missing or damaged", remedy, file=folder / CHECKSUMS)
    for name in listed if only is None else only:
        verify_checksum(folder / name, listed.get(name), remedy)


def verify_checksum(path: Path, expected: str | None, remedy: str) -> None:
    try:
        found = checksum(path)
    except OSError as error:
        raise InputError(f"this file is missing or damaged ({error.strerror})", remedy, file=path) from None
    if found != expected:
        raise InputError("this file is damaged: it has changed since it was written", remedy, file=path)


def _of_list(listed: object) -> str:
    """Without it, damage to the list would be blamed on a sound file."""
    return xxhash.xxh3_64_hexdigest(json.dumps(listed, sort_keys=True).encode())
