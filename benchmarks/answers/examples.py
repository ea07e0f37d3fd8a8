"""Questions with what is known of their answers."""

import gzip
import json
import tarfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.answers.hints import Hints, hints_in
from kgnli.retrieval.facts import Answer


class Example(NamedTuple):
    question: str
    answers: list[Answer] | None  # None if it must not be answered.
    hints: Hints = Hints()
    kind: str = ""


def spider(data: Path, split: str) -> dict[str, list[Example]]:
    """By database."""
    found = defaultdict(list)
    with gzip.open(data / f"spider/{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows: list[dict[str, Any]] = list(map(json.loads, lines))
    for row in rows:
        found[row["database"]].append(Example(row["question"], row["answers"], hints_in(row["sql"]), row["kind"]))
    return found


def unpack_databases(data: Path, folder: Path) -> dict[str, Path]:
    with tarfile.open(data / "spider/databases.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return {file.stem: file for file in folder.rglob("*.sqlite")}
