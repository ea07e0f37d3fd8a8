"""Reading a file of pairs into the columns `id`, `premise`, `hypothesis` and `label`, and the source's others."""

import difflib
import json
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout, Table, TableOptions, fold
from kgnli.io.tables.readers import is_binary_table, open_table
from kgnli.kg.store import distinct
from kgnli.retrieval.augmented.schema import GOLD, PAIR_COLUMNS, RESERVED
from kgnli.retrieval.evaluation.gold import is_list, parse_gold

_NAMES = {
    "premise": ("premise", "sentence1", "sentencea", "text1", "texta", "question1", "1string", "context", "question",
                "query", "text", "sentence"),
    "hypothesis": ("hypothesis", "sentence2", "sentenceb", "text2", "textb", "question2", "2string", "sentence"),
    "label": ("goldlabel", "label", "labels", "entailmentjudgment", "entailmentlabel"),
    "id": ("id", "pairid", "uid", "idx", "index"),
    GOLD: ("gold",),
}  # fmt: skip
_LABEL = re.compile(r"entails|(not[_ ]|non-)?entailment|neutral|contradiction|-|-?\d(\.0)?", re.IGNORECASE)


def _like_scitail(cells: Sequence[str]) -> tuple[str, ...] | None:
    """Only a label in the third column shows that a first row is data, and in which order."""
    return ("premise", "hypothesis", "label") if len(cells) == 3 and _LABEL.fullmatch(cells[2].strip()) else None


PAIRS = Layout(_NAMES, required=("premise",), positional=_like_scitail)


def open_pairs(path: Path, member: str | None, options: TableOptions) -> Table:
    source = Source(path, member, options.encoding).file()
    if _is_plain_text(source, options):
        layout = replace(PAIRS, positional=lambda cells: ("premise",) if len(cells) == 1 else None)
        return open_table(source, layout, TableOptions(delimiter="\t", header=False))
    return open_table(source, PAIRS, options)


def _is_plain_text(source: Source, options: TableOptions) -> bool:
    """A .txt file with one text on each line, and no header."""
    if source.name.suffix != ".txt" or options.columns or options.delimiter or is_binary_table(source):
        return False
    lines = [line for _, line in source.first_lines()]
    cells = [re.split("[,;|]", line.replace('"', "")) for line in lines]
    tabular = PAIRS.find(cells[0]) or any(len(PAIRS.find(row)) > 1 or _like_scitail(row[-3:]) for row in cells)
    return not (tabular or lines[0].lstrip().startswith(("{", "[")) or any("\t" in line.strip() for line in lines))


class Pairs:
    """A table of pairs, surveyed once so that every fault in it is met before long work starts."""

    def __init__(self, table: Table, limit: int | None = None) -> None:
        self.table, self._limit = table, limit
        self._column = {role: table.roles.get(role, role) for role in PAIR_COLUMNS}
        self._gold = table.roles.get(GOLD, GOLD)
        self._has_gold_lists = False
        self._check_hypothesis()
        self.count = 0
        ids = array("q")  # Their hashes, which take a tenth of the memory.
        labels: Counter[str | None] = Counter()
        scalar = dict.fromkeys(table.columns, True)
        for line, record in islice(table.records(), limit):
            self._check(record, line)
            self.count += 1
            if own_id := (record.get(self._column["id"]) or "").strip():
                ids.append(hash(own_id))
            labels[_plain_label(record.get(self._column["label"]))] += 1
            self._has_gold_lists |= is_list(record.get(self._gold))
            for name, cell in record.items():
                scalar[name] = scalar.get(name, True) and not isinstance(cell, list | dict)
        if not self.count:
            raise InputError("there are no pairs below the header", "Check that it was saved whole.", file=table.origin)
        self._own_ids = len(distinct(np.asarray(ids))) == self.count
        # Hugging Face marks "no label" with -1; beside only 0 or 1 it may be a class.
        classes = set(labels) - {None, "-1"}
        self._null_label = "-1" if not classes or {"2"} <= classes <= {"0", "1", "2"} else None
        self.labels = {label: count for label, count in labels.most_common() if label not in (None, self._null_label)}
        used = {column for role, column in self._column.items() if role != "id" or self._own_ids}
        used |= {self._gold, GOLD} if self._has_gold_lists else set()
        self._carried = _free_names([name for name, plain in scalar.items() if plain and name not in used])
        if self._has_gold_lists:
            self._carried[self._gold] = GOLD
        self.schema = pa.schema([(name, pa.string()) for name in (*PAIR_COLUMNS, *self._carried.values())])

    def batches(self, size: int) -> Iterator[pa.RecordBatch]:
        records = enumerate(record for _, record in islice(self.table.records(), self._limit))
        while rows := [self._row(number, record) for number, record in islice(records, size)]:
            yield pa.RecordBatch.from_arrays(
                [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)], schema=self.schema
            )

    def check_gold(self, required: bool = False) -> None:
        """Unless they are `required`, gold facts may be absent from a row or from the file."""
        if required or self._has_gold_lists:
            for line, record in islice(self.table.records(), self._limit):
                if (cell := record.get(self._gold)) or required:
                    parse_gold(cell, self.table.origin, line)

    def summary(self) -> str:
        labels = [f"{count:,} {label}" for label, count in islice(self.labels.items(), 6)]
        labels += ["…"] * (len(self.labels) > 6)
        if unlabelled := self.count - sum(self.labels.values()):
            labels.append(f"{unlabelled:,} unlabelled")
        return f"{self.count:,} {'pairs' if 'hypothesis' in self.table.roles else 'single texts'} ({', '.join(labels)})"

    def _row(self, number: int, record: dict[str, Any]) -> list[str | None]:
        label = _plain_label(record.get(self._column["label"]))
        return [
            record[self._column["id"]].strip() if self._own_ids else str(number),
            record[self._column["premise"]] or "",
            record.get(self._column["hypothesis"]) or "",
            None if label == self._null_label else label,
            *(_as_text(record.get(name)) for name in self._carried),
        ]

    def _check(self, record: dict[str, Any], line: int) -> None:
        for role, column in self._column.items():
            if column not in record and role in ("premise", "hypothesis") and role in self.table.roles:
                raise InputError(
                    f"'{column}' is missing", "Add it, or remove the row.", file=self.table.origin, line=line
                )
            if isinstance(record.get(column), list | dict):
                cause = f"'{column}' is {excerpt(record[column])}"
                raise InputError(cause, "It should be text or a number.", file=self.table.origin, line=line)

    def _check_hypothesis(self) -> None:
        """A mistyped or unknown name must not turn pairs into single texts."""
        if "hypothesis" in self.table.roles:
            return
        others = [name for name in self.table.columns if name not in self.table.roles.values()]
        close = [
            name for name in others if difflib.get_close_matches(fold(name), _NAMES["hypothesis"][:3], cutoff=0.75)
        ]
        if close or (others and fold(self._column["premise"]) in _NAMES["premise"][1:7]):
            name = (close or others)[0]
            remedy = f"If it is '{name}', rename that or give the `columns` option (--column hypothesis={name})."
            raise InputError("no column for the hypothesis", remedy, file=self.table.origin)


def _as_text(cell: Any) -> str | None:
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else cell and str(cell)


def _plain_label(cell: str | None) -> str | None:
    label = unicodedata.normalize("NFC", (cell or "").strip().lower())
    if label.endswith(".0") and label[:-2].lstrip("-").isdecimal():  # pandas writes integers so beside a gap.
        return label[:-2]
    return {"": None, "-": None, "entails": "entailment"}.get(label, label)


def _free_names(names: list[str]) -> dict[str, str]:
    renamed: dict[str, str] = {}
    for name in names:
        free = name
        while free in RESERVED or free in renamed.values() or (free != name and free in names):
            free = f"source_{free}"
        renamed[name] = free
    return renamed
