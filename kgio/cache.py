"""Where work that can be redone is kept."""

import os
from pathlib import Path

import platformdirs

SECTIONS = {"vectors": "encoded facts", "graphs": "KGs read outside a workspace", "embeddings": "trained KG embeddings"}


def cache_root() -> Path:
    return Path(os.environ.get("KGNLI_CACHE") or platformdirs.user_cache_dir("kgnli")).expanduser()
