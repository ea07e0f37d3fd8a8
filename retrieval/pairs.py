"""Reading a file of pairs into the columns `id`, `premise`, `hypothesis` and `label`, and the source's others."""

import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kgnli.io.errors import InputError, excerpt
from kgnli.io.flags import flag
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Table, TableOptions
from kgnli.io.tables.pairs import PAIRS as PAIRS
from kgnli.io.tables.pairs import like_scitail, with_settled_roles
from kgnli.io.tables.questions import ANSWERS, CHOICES, answers_in, with_choices
from kgnli.io.tables.readers import is_binary_table, open_table
from kgnli.io.tables.records import as_text
from kgnli.io.tables.workbook import ERROR_CELLS
from kgnli.kg.arrays import distinct
from kgnli.retrieval.augmented.schema import GOLD, GOLD_ANSWERS, KNOWLEDGE, PAIR_COLUMNS, RESERVED, VERDICT
from kgnli.retrieval.evaluation.gold import is_list, parse_gold

GOLD_CHAINS = "gold_chains"  # A source's `chains`, as that name is the retrieved chains'.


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
    tabular = PAIRS.find(cells[0]) or any(len(PAIRS.find(row)) > 1 or like_scitail(row[-3:]) for row in cells)
    return not (tabular or lines[0].lstrip().startswith(("{", "[")) or any("\t" in line.strip() for line in lines))


class Pairs:
    """A table of pairs, surveyed once so that every fault in it is met before long work starts."""

    def __init__(self, table: Table, limit: int | None = None) -> None:
        named = table.roles
        table = with_settled_roles(with_choices(_without_own_answers(table)))
        self.table = table
        self._limit = limit
        self._lists = {role: table.roles[role] for role in (CHOICES, ANSWERS) if role in table.roles}
        self._column = {role: table.roles.get(role, role) for role in PAIR_COLUMNS}
        self._gold = table.roles.get(GOLD, GOLD)
        self._has_gold_lists = False
        self.count = 0
        ids = array("q")  # Their hashes, which take a tenth of the memory.
        labels: Counter[str | None] = Counter()
        columns: dict[str, Any] = dict.fromkeys(table.columns)
        for line, record in islice(table.records(), limit):
            self._check(record, line)
            self.count += 1
            own_id = (record.get(self._column["id"]) or "").strip()
            if own_id:
                ids.append(hash(own_id))
            labels[_plain_label(record.get(self._column["label"]))] += 1
            self._has_gold_lists |= is_list(record.get(self._gold))
            columns |= record
        if not self.count:
            raise InputError("there are no pairs below the header", "Check that it was saved whole.", file=table.origin)
        self._own_ids = len(distinct(np.asarray(ids))) == self.count
        # Hugging Face marks "no label" with -1; beside only 0 or 1 it may be a class.
        classes = set(labels) - {None, "-1"}
        self._null_label = "-1" if not classes or {"2"} <= classes <= {"0", "1", "2"} else None
        self.labels = {label: count for label, count in labels.most_common() if label not in (None, self._null_label)}
        used = {column for role, column in self._column.items() if role != "id" or self._own_ids}
        if "label" not in named and self._column["label"] != "label":
            used.remove(self._column["label"])  # Such as `is_duplicate`, which says more than `label` does.
        used |= {role for role, column in self._lists.items() if role == column}
        used |= {GOLD_ANSWERS} & {self._lists.get(ANSWERS, "")}
        used |= {self._gold, GOLD} if self._has_gold_lists else set()
        used |= {"chains"} if KNOWLEDGE.name in columns else set()  # Those of an earlier retrieval are no gold ones.
        self._carried = _free_names([name for name in columns if name not in used], self._lists)
        if isinstance(columns.get("chains"), list) and GOLD_CHAINS not in columns and "chains" not in used:
            self._carried["chains"] = GOLD_CHAINS
        if self._has_gold_lists:
            self._carried[self._gold] = GOLD
        texts = [(name, pa.string()) for name in (*PAIR_COLUMNS, *self._carried.values())]
        self.schema = pa.schema(texts + [(name, pa.list_(pa.string())) for name in self._lists])

    def batches(self, size: int) -> Iterator[pa.RecordBatch]:
        records = enumerate(record for _, record in islice(self.table.records(), self._limit))
        while rows := [self._row(number, record) for number, record in islice(records, size)]:
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=self.schema)

    def check_gold(self, required: bool = False) -> None:
        """Unless they are `required`, gold facts may be absent from a row or from the file."""
        if required or self._has_gold_lists:
            for line, record in islice(self.table.records(), self._limit):
                cell = record.get(self._gold)
                if cell or required:
                    parse_gold(cell, self.table.origin, line)

    def summary(self) -> str:
        labels = [f"{count:,} {label}" for label, count in islice(self.labels.items(), 6)]
        labels += ["…"] * (len(self.labels) > 6)
        unlabelled = self.count - sum(self.labels.values())
        if unlabelled:
            labels.append(f"{unlabelled:,} unlabelled")
        if ANSWERS in self._lists and not self.labels:
            return f"{self.count:,} questions"
        if CHOICES in self._lists:
            return f"{self.count:,} questions with choices ({', '.join(labels)})"
        return f"{self.count:,} {'pairs' if 'hypothesis' in self.table.roles else 'single texts'} ({', '.join(labels)})"

    def _row(self, number: int, record: dict[str, Any]) -> list[Any]:
        label = _plain_label(record.get(self._column["label"]))
        return [
            record[self._column["id"]].strip() if self._own_ids else str(number),
            record[self._column["premise"]] or "",
            record.get(self._column["hypothesis"]) or "",
            None if label == self._null_label else label,
            *(None if record.get(name) is None else as_text(record[name]) for name in self._carried),
            *(record[name] if role == CHOICES else answers_in(record.get(name)) for role, name in self._lists.items()),
        ]

    def _check(self, record: dict[str, Any], line: int) -> None:
        for role, column in self._column.items():
            if column not in record and role in ("premise", "hypothesis") and role in self.table.roles:
                raise InputError(
                    f"'{column}' is missing", "Add it, or remove the row.", file=self.table.origin, line=line
                )
            if isinstance(record.get(column), list | dict):
                cause = f"'{column}' is {excerpt(record[column])}"
                remedy = f"It should be text or a number. For another column, give {flag('column')} {role}=NAME."
                raise InputError(cause, remedy, file=self.table.origin, line=line)
            if record.get(column) in ERROR_CELLS and role != "id":
                cause = f"'{column}' is the spreadsheet error {record[column]}"
                raise InputError(cause, "Mend the formula, or empty the cell.", file=self.table.origin, line=line)


def _without_own_answers(table: Table) -> Table:
    """In a file that kgnli wrote, `answers` are its own, and are never taken for the right ones."""
    if ANSWERS in table.given or not {column.name for column in VERDICT} <= set(table.columns):
        return table
    roles = {role: column for role, column in table.roles.items() if role != ANSWERS}
    return replace(table, roles=roles | ({ANSWERS: GOLD_ANSWERS} if GOLD_ANSWERS in table.columns else {}))


def _plain_label(cell: str | None) -> str | None:
    label = unicodedata.normalize("NFC", (cell or "").strip().lower())
    if label.endswith(".0") and label[:-2].lstrip("-").isdecimal():  # pandas writes integers so beside a gap.
        return label[:-2]
    return {"": None, "-": None, "entails": "entailment"}.get(label, label)


def _free_names(names: list[str], taken: Collection[str]) -> dict[str, str]:
    renamed: dict[str, str] = {}
    for name in names:
        free = name
        while free in (*RESERVED, *taken) or free in renamed.values() or (free != name and free in names):
            free = f"source_{free}"
        renamed[name] = free
    return renamed
