"""Attributes that name the file that a fact was found in. They keep its name, and lose the folders of its machine."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

_OF_A_FILE = re.compile(
    r"(source|doc|document|input)?file(path|name|dir|directory)s?|(source|doc|document)(file|path)s?"
)
# These may as well hold an id, as `/d/wordnet/3.1`, so only what ends as a file's name is shortened.
_OF_A_SOURCE = re.compile(r"sources?|\w*(path|file)s?|(ref)?doc(ument)?(id)?")
_ABSOLUTE = r"(?:file:|~|[A-Za-z]:)?[\\/]"
_BETWEEN_PATHS = re.compile(rf"""(<SEP>|[\s;,|"'\[]+)(?={_ABSOLUTE})""")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,7}\b[^\\/]*$")


def without_folders(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _shortened(key, value) for key, value in attributes.items()}


def is_file_path(key: str) -> bool:
    return bool(_OF_A_FILE.fullmatch(_folded(key)))


@lru_cache(maxsize=4096)
def _folded(key: str) -> str:
    return re.sub(r"^\w+\.|:\w+(\[\])?$|[\W_]", "", key).lower()


def _shortened(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return without_folders(value)
    if isinstance(value, list):
        return [_shortened(key, item) for item in value]
    if not isinstance(value, str) or not ("/" in value or "\\" in value):
        return value
    if value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            nested = json.loads(value)
            shortened = _shortened(key, nested)
            return value if shortened == nested else json.dumps(shortened, ensure_ascii=False)
    is_file = is_file_path(key) or value.startswith("file:/")
    if not (is_file or _OF_A_SOURCE.fullmatch(_folded(key))):
        return value
    return "".join(
        _last_part(part) if re.match(_ABSOLUTE, part) and (is_file or _EXTENSION.search(part)) else part
        for part in _BETWEEN_PATHS.split(value)
    )


def _last_part(path: str) -> str:
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1]
