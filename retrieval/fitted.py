"""The folder that `kgnli fit` writes and the param `ranker` names. It holds JSON and plain arrays, and no pickle."""

import json
from pathlib import Path
from typing import Any

from kgnli.io.atomic import write_json
from kgnli.io.checksums import verify_checksums, write_checksums
from kgnli.io.errors import InputError

FORMAT_VERSION = 2
MANIFEST = "ranker.json"
TABLE = "steps.npy"
FIT = "fit"  # In params.yaml, in place of a folder: the ranker is fitted on the data set's training split.
_REMEDY = "Give a folder that `kgnli fit` wrote, or fit it again."


def read_fitted(folder: Path) -> dict[str, Any]:
    """Each method's part, by its name."""
    try:
        stored: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        is_later = stored["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"this is no ranker: its {MANIFEST} is missing or damaged", _REMEDY, file=folder) from None
    if is_later:
        raise InputError("a later kgnli fitted this ranker", "Upgrade kgnli.", file=folder)
    verify_checksums(folder, _REMEDY)
    return stored


def write_fitted(folder: Path, parts: dict[str, Any]) -> None:
    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **parts})
    write_checksums(folder)
