"""Pairs in whichever form a caller has them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import split_member
from kgnli.io.tables.layout import TableOptions
from kgnli.io.tables.records import keyed_table, read_frame
from kgnli.retrieval.pairs import PAIRS, Pairs, open_pairs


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


def checked_pair(premise: Any, hypothesis: Any) -> tuple[str, str]:
    for name, text in (("premise", premise), ("hypothesis", "" if hypothesis is None else hypothesis)):
        if not isinstance(text, str):
            remedy = "Give text. For several texts use `augment`, and for the number of facts, `k=`."
            raise InputError(f"the {name} is {excerpt(text)}", remedy)
        try:
            text.encode()
        except UnicodeEncodeError as error:
            cause = f"character {error.start + 1} of the {name} is not valid Unicode"
            raise InputError(cause, "Check the encoding of the terminal or file that it came from.") from None
    return premise, hypothesis or ""


def _as_record(pair: Any, number: int) -> dict[str, Any]:
    if isinstance(pair, str):
        return {"premise": pair, "hypothesis": ""}
    if isinstance(pair, Mapping):
        return dict(pair)
    if not isinstance(pair, list | tuple) or not 2 <= len(pair) <= 3:
        remedy = "Give a list of questions, of dicts, or of (premise, hypothesis[, label]) tuples."
        raise InputError(f"item {number} is {excerpt(pair)}", remedy, file="the list of pairs")
    return dict(zip(("premise", "hypothesis", "label"), pair, strict=False))
