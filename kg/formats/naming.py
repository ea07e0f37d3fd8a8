"""Which property names the nodes, where none is called `name`: one that tells them apart, in words."""

import re
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from kgnli.kg.file_paths import is_file_path
from kgnli.kg.formats.columns import DATE, NUMBER
from kgnli.kg.identifiers import iri_in, is_bare_id

_CODE = re.compile(r"[A-Z\d][A-Z\d_./-]*")
_LONGEST_NAME = 8  # Words.


class Naming(NamedTuple):
    name: str | None
    codes: list[str]  # They serve as aliases.


def naming_by_contents(values: Mapping[str, Sequence[str]], count: int) -> Naming:
    """`values` holds the texts of each property, among `count` nodes."""
    shares = {
        key: len(set(texts)) / count
        for key, texts in values.items()
        if texts and not is_file_path(key) and _could_name(texts)
    }
    codes = [key for key in shares if _mostly([bool(_CODE.fullmatch(text)) for text in values[key]])]
    telling = {key: round(share, 1) for key, share in shares.items() if share > 0.7}
    name = max(telling, key=lambda key: (key not in codes, telling[key], _length(values[key]) > 1), default=None)
    return Naming(name, [key for key in codes if key != name])


def is_shared(texts: Sequence[str]) -> bool:
    """Whether so few texts recur so often that they are types."""
    return len(texts) > 3 and 2 * len(set(texts)) <= len(texts)


def _could_name(texts: Sequence[str]) -> bool:
    is_value = [bool(NUMBER.fullmatch(text) or DATE.fullmatch(text) or text[0] in "[{#") for text in texts]
    is_id = [bool(is_bare_id(text) or iri_in(text)) for text in texts]
    is_sentence = [text.endswith(".") or (text.islower() and text.count(" ") > 2) for text in texts]
    is_distinct = len(set(texts)) > 0.7 * len(texts)
    return is_distinct and _length(texts) <= _LONGEST_NAME and not any(map(_mostly, (is_value, is_id, is_sentence)))


def _length(texts: Sequence[str]) -> float:
    return median(len(text.split()) for text in texts)


def _mostly(flags: Sequence[bool]) -> bool:
    return 2 * sum(flags) > len(flags)
