"""Pairs in whichever form a caller has them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import split_member
from kgnli.io.tables.layout import TableOptions
from kgnli.io.tables.records import keyed_table, read_frame
from kgnli.nli.pairs import PAIRS, Pairs, open_pairs


def read_pairs(pairs: Any, **options: Any) -> Pairs:
    if isinstance(pairs, Pairs):
        return pairs
    parsed = TableOptions.parse(options)
    if isinstance(pairs, str | os.PathLike):
        path, member = split_member(Path(pairs).expanduser())
        return Pairs(open_pairs(Path(path), member, parsed))
    layout = PAIRS.with_columns(parsed.columns)
    if hasattr(pairs, "itertuples"):
        return Pairs(read_frame(pairs, layout))
    rows = [(number, _as_record(pair, number)) for number, pair in enumerate(pairs, 1)]
    return Pairs(keyed_table("the list of pairs", "list", layout, lambda: iter(rows)))


def _as_record(pair: Any, number: int) -> dict[str, Any]:
    if isinstance(pair, Mapping):
        return dict(pair)
    if not isinstance(pair, list | tuple) or not 2 <= len(pair) <= 3:
        remedy = "Give a list of (premise, hypothesis) or (premise, hypothesis, label) tuples, or of dicts."
        raise InputError(f"item {number} is {excerpt(pair)}", remedy, file="the list of pairs")
    return dict(zip(("premise", "hypothesis", "label"), pair, strict=False))
