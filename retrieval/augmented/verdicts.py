"""Answers as the parquet holds them, which is as text beside their type, and as everything else gives them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from kgnli.retrieval.augmented.schema import VERDICT
from kgnli.retrieval.ranking import Verdict


def verdict_columns(verdicts: Sequence[Verdict | None], rows: int) -> list[pa.Array]:
    if not any(verdicts):
        return [pa.nulls(rows, column.type) for column in VERDICT]
    cells = zip(*(_cells(each) if each else [None] * len(VERDICT) for each in verdicts), strict=True)
    return [pa.array(own, column.type) for own, column in zip(cells, VERDICT, strict=True)]


def with_typed_answers(row: Mapping[str, Any]) -> dict[str, Any]:
    if row.get("answer_type") not in ("number", "boolean"):
        return dict(row)
    return {**row, "answers": [json.loads(each) if isinstance(each, str) else each for each in row["answers"]]}


def _cells(verdict: Verdict) -> list[Any]:
    answers = verdict.answers
    if answers is None:
        return [None, None, verdict.confidence, None, None]
    is_text = not answers or any(isinstance(each, str) for each in answers)
    kind = "text" if is_text else "boolean" if isinstance(answers[0], bool) else "number"
    return [
        list(map(str if is_text else json.dumps, answers)),
        kind,
        verdict.confidence,
        verdict.reading,
        verdict.sparql,
    ]
