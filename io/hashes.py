"""Content hashes, which key every cache and plan."""

import hashlib
import json
from pathlib import Path


def hash_value(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def hash_path(path: Path, pattern: str = "*") -> str:
    """SHA-256 of a file; for a folder, a hash of the names and contents of the files that match `pattern`."""
    if path.is_dir():
        files = (file for file in path.rglob(pattern) if file.is_file())
        return hash_value({file.relative_to(path).as_posix(): hash_path(file) for file in files})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
