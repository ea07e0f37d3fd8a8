"""Answers of bounded size, which say what they leave out."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
from pydantic_core import to_json

from kgnli.io import limits
from kgnli.io.interrupts import interruption_point
from kgnli.retrieval.augmented.verdicts import with_typed_answers
from kgnli.retrieval.facts import SIDES

Row = dict[str, Any]

_AT_ONCE = 32


def share_of(pairs: int) -> int:
    """The bytes that each pair of a request may take for its facts."""
    return limits.ANSWER.value // max(pairs, 1)


def bounded_rows(columns: pa.RecordBatch, share: int) -> Iterator[Row]:
    """As `bounded`. The facts that are left out never become Python objects."""
    for row, facts in zip(columns.drop_columns("knowledge").to_pylist(), columns["knowledge"], strict=True):
        yield _with_facts(row, _listed(facts.values or ()), len(facts.values or ()), share)


def bounded(row: Row, share: int) -> Row:
    """With its first facts and concepts. `left_out` counts the rest, and `retrieval_note` names the limit."""
    return _with_facts(row, row["knowledge"], len(row["knowledge"]), share)


def _listed(facts: pa.StructArray) -> Iterator[Row]:
    for start in range(0, len(facts), _AT_ONCE):
        if start:
            interruption_point()
        yield from facts.slice(start, _AT_ONCE).to_pylist()


def _with_facts(row: Row, facts: Iterable[Row], total: int, share: int) -> Row:
    most = limits.SERVED_FACTS.value
    limit = limits.SERVED_FACTS
    kept = []
    for fact in islice(facts, most):
        share = share - len(to_json(fact))
        if share < 0:
            limit = limits.ANSWER
            break
        kept.append(fact)
    row = with_typed_answers(row) | {"knowledge": kept}
    left_out = {"knowledge": total - len(kept)}
    if len(row.get("answers") or ()) > limits.SERVED_ANSWERS.value:
        said = f"The {len(row['answers']):,} answers are left out: {limits.SERVED_ANSWERS.exceeded()}"
        row |= {"answers": None, "retrieval_note": said}
    for side in SIDES:
        name = f"{side}_concepts"
        concepts = row.get(name)
        if concepts:
            row[name], left_out[name] = concepts[:most], len(concepts[most:])
            if f"{side}_linked" in row:
                row[f"{side}_linked"] = min(row[f"{side}_linked"], most)
    if not any(left_out.values()):
        return row
    if "chains" in row:
        row["chains"] = [chain for chain in row["chains"] if max(chain["facts"]) < len(kept)]
    concepts = sum(left_out.values()) - left_out["knowledge"]
    said = f"{left_out['knowledge']:,} facts and {concepts:,} concepts are left out: {limit.exceeded()}"
    return row | {"left_out": left_out, "retrieval_note": f"{row.get('retrieval_note') or ''} {said}".strip()}
