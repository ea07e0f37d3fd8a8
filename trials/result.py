"""A trial's outcome: a row for each example and condition, and what they add up to."""

import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.nli.gain import CANNOT_TELL, HELPS, HURTS, Gain, by_sentence, compare
from kgnli.retrieval.augmented.schema import GOLD, KNOWLEDGE
from kgnli.trials.conditions import CONTROLS, NONE, RETRIEVED, SHUFFLED
from kgnli.trials.replies import contains

FORMAT_VERSION = 1
RECORD = "trial.json"
ROWS = "trial.parquet"
METADATA_KEY = b"kgnli_trial"
RIGHT = "right"
WRONG = "wrong"
UNREADABLE = "unreadable"
FAILED = "failed"
WITH = {RETRIEVED: "the retrieved facts", NONE: "no facts", SHUFFLED: "other examples' facts", GOLD: "the gold facts"}
SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("id", "condition", "question", "premise", "hypothesis")]
    + [("choices", pa.list_(pa.string())), ("answers", pa.list_(pa.string())), ("facts", KNOWLEDGE.type)]
    + [(name, pa.string()) for name in ("prompt", "reply", "prediction", "outcome")]
    + [("correct", pa.bool_()), ("error", pa.string()), ("truncated", pa.bool_()), ("weight", pa.float64())]
)
_FEWEST_CHANGES = 6  # With fewer, a sign test cannot reach 5% even if all go one way.


class Trial:
    """An example with a failed call is left out of every figure, so all conditions are scored on the same ones."""

    def __init__(self, table: pa.Table, about: dict[str, Any]) -> None:
        self.table = table
        self._about = about
        self._rows = table.drop_columns(["facts", "prompt"]).to_pylist()
        lost = {row["id"] for row in self._rows if row["outcome"] == FAILED}
        self._scored: dict[str, dict[str, Any]] = {}
        for row in (row for row in self._rows if row["id"] not in lost):
            self._scored.setdefault(row["condition"], {})[row["id"]] = row
        if not self._scored:
            cause = f"every example has a failed call, the first with: {self.first_error}"
            raise InputError(cause, "Mend that, and run the trial again. A model is also asked with no facts at all.")
        self.accuracy: dict[str, float] = {
            name: sum(row["correct"] for row in rows.values()) / len(rows) for name, rows in self._scored.items()
        }
        self.control: str = max(CONTROLS, key=self.accuracy.__getitem__)
        self.gain: float = self.accuracy[RETRIEVED] - self.accuracy[self.control]
        self.fixed, self.broken = self._changes(self.control)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From the file that `write` wrote, or from the folder of a run."""
        file = Path(path, ROWS) if Path(path).is_dir() else Path(path)
        try:
            table = pq.read_table(file, page_checksum_verification=True)
            about = json.loads((table.schema.metadata or {})[METADATA_KEY])
        except (OSError, pa.ArrowException, KeyError, ValueError):
            raise InputError(
                "this is no trial's parquet, or it is damaged", "Run the trial again.", file=file
            ) from None
        version = about["format_version"]
        if version > FORMAT_VERSION:
            cause = f"this trial has format {version}, and this kgnli reads up to {FORMAT_VERSION}"
            raise InputError(cause, "Upgrade kgnli.", file=file)
        return cls(table, about)

    def write(self, path: str | os.PathLike[str]) -> None:
        table = self.table.replace_schema_metadata({METADATA_KEY: json.dumps(self._header)})
        with atomic_file(Path(path)) as scratch:
            pq.write_table(table, scratch, compression="zstd", write_page_checksum=True)

    @property
    def frame(self) -> Any:
        return self._frame

    @property
    def interval(self) -> tuple[float, float]:
        """The gain's paired 95% interval."""
        gain = self._gains[self.control]
        return float(gain.low), float(gain.high)

    @property
    def direction(self) -> str:
        """The facts help if they beat both controls, and hurt if they do worse than none."""
        clear = {
            name: self._gains[name].direction
            for name in CONTROLS
            if sum(map(len, self._changes(name))) >= _FEWEST_CHANGES
        }
        if all(clear.get(name) == HELPS for name in CONTROLS):
            return HELPS
        return HURTS if clear.get(NONE) == HURTS else CANNOT_TELL

    @property
    def verdict(self) -> str:
        ours, theirs = (f"{self.accuracy[name]:.1%}" for name in (RETRIEVED, self.control))
        figures = f"{ours} right with them and {theirs} with {WITH[self.control]}"
        low, high = (f"{100 * end:+.1f}" for end in self.interval)
        gain = f"a gain of {100 * self.gain:+.1f} points (95% interval {low} to {high})"
        if self.direction != CANNOT_TELL:
            return f"The facts {'help' if self.direction == HELPS else 'hurt'}: {figures}, {gain}."
        changed = len(self.fixed) + len(self.broken)
        if not changed:
            return f"The facts make no difference: {figures}."
        few = f" Only {changed} of the outcomes changed, which is too few." * (changed < _FEWEST_CHANGES)
        return f"The trial cannot tell whether the facts matter: {figures}, {gain}.{few}"

    @property
    def failed(self) -> dict[str, int]:
        return self._counted("outcome", FAILED)

    @property
    def unreadable(self) -> dict[str, int]:
        return self._counted("outcome", UNREADABLE)

    @property
    def notes(self) -> list[str]:
        """What a reader of the verdict must know besides."""
        return [*self._notes_on_replies(), *self._notes_on_facts()]

    def summary(self) -> dict[str, Any]:
        figures = ("accuracy", "control", "gain", "interval", "direction", "verdict", "notes", "failed", "unreadable")
        return {
            **{key: value for key, value in self._header.items() if not isinstance(value, dict)},
            "examples": len({row["id"] for row in self._rows}),
            "scored": len(self._scored[RETRIEVED]),
            **{name: getattr(self, name) for name in figures},
            "truncated": self._counted("truncated", True),
            "fixed": self.fixed,
            "broken": self.broken,
        } | self._header

    def example(self, example_id: str) -> dict[str, dict[str, Any]]:
        """Its rows, by condition."""
        rows = self.table.take([at for at, row in enumerate(self._rows) if row["id"] == example_id])
        return {row["condition"]: row for row in rows.to_pylist()}

    def __repr__(self) -> str:
        return " ".join([self.verdict, *self.notes])

    @cached_property
    def _frame(self) -> Any:
        return self.table.to_pandas()

    @cached_property
    def _gains(self) -> dict[str, Gain]:
        return {name: self._compared(RETRIEVED, name) for name in CONTROLS}

    @property
    def _header(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | self._about

    @property
    def first_error(self) -> str:
        return next(str(row["error"]).rstrip(".") for row in self._rows if row["error"])

    def _counted(self, column: str, value: object) -> dict[str, int]:
        found = [row["condition"] for row in self._rows if row[column] == value]
        return {name: found.count(name) for name in dict.fromkeys(row["condition"] for row in self._rows)}

    def _changes(self, control: str) -> tuple[list[str], list[str]]:
        ours = self._scored[RETRIEVED]
        theirs = self._scored[control]
        changed = [key for key in ours if ours[key]["correct"] != theirs[key]["correct"]]
        return [key for key in changed if ours[key]["correct"]], [key for key in changed if theirs[key]["correct"]]

    def _compared(self, condition: str, control: str) -> Gain:
        rows = self._scored[condition]
        ours, theirs = (
            np.array([[self._scored[name][key]["correct"] for key in rows]]) for name in (condition, control)
        )
        sides = ([row[side] for row in rows.values()] for side in ("premise", "hypothesis"))
        # One passage or one question for all the examples makes them no group.
        groupings = by_sentence(*(side if len(set(side)) > 1 else [""] * len(side) for side in sides))
        return compare(ours, theirs, groupings)

    def _notes_on_replies(self) -> Iterator[str]:
        calls = f"of {len(self._rows):,}"
        failed = sum(self.failed.values())
        if failed:
            scored = len(self._scored[RETRIEVED])
            yield (
                f"{failed:,} {calls} calls failed, the first with: {self.first_error}. Every figure is of the other "
                f"examples ({scored:,}), and the next trial asks the failed ones again."
            )
        unreadable = sum(self.unreadable.values())
        if unreadable:
            yield f"{unreadable:,} {calls} replies gave no answer that could be read. Those count as not right."
        truncated = sum(self._counted("truncated", True).values())
        if truncated:
            yield f"{truncated:,} {calls} prompts lost their last facts or their start, as too long for the model."
        wrong = [row for row in self._rows if row["outcome"] == WRONG and not row["choices"]]
        near = sum(contains(row["prediction"], row["answers"]) for row in wrong)
        if near:
            yield f"{near:,} {calls} replies held a right answer among other words, which `match: contains` accepts."

    def _notes_on_facts(self) -> Iterator[str]:
        counts = zip(self._rows, self.table["facts"].combine_chunks().value_lengths().to_pylist(), strict=True)
        bare = sum(row["condition"] == RETRIEVED and not count for row, count in counts)
        if bare:
            yield f"No facts were found, or passed the gate, for {bare:,} of the examples."
        gold = len(self._scored.get(GOLD, ()))
        if gold:
            if gold < len(self._scored[RETRIEVED]):
                yield f"The file has gold facts for only {gold:,} of the examples, and `gold` is the accuracy on those."
            if self._compared(GOLD, self.control).direction != HELPS:
                yield f"Even the gold facts do not clearly beat {WITH[self.control]}, so better retrieval may not."
