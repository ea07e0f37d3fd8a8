"""Where work that can be redone is kept."""

import os
import re
from pathlib import Path

import platformdirs

from kgnli.io.atomic import remove

SECTIONS = {
    "vectors": "encoded facts",
    "graphs": "KGs read outside a stage",
    "indexes": "KGs' words and names",
    "embeddings": "trained KG embeddings",
    "replies": "models' replies in trials",
}

# KGNLI_CACHE may name a folder that holds other things too, so only names that we make count as ours.
_ENTRY = re.compile(r"\.?[0-9a-f]{32}(\..*)?")


def cache_root() -> Path:
    return Path(os.environ.get("KGNLI_CACHE") or platformdirs.user_cache_dir("kgnli")).expanduser()


def size(section: str) -> int:
    files = (file for entry in _entries(section) for file in (entry, *entry.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files)


def clear(section: str) -> None:
    for entry in _entries(section):
        remove(entry)


def _entries(section: str) -> list[Path]:
    return [entry for entry in (cache_root() / section).glob("*") if _ENTRY.fullmatch(entry.name)]
