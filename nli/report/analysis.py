"""What the runs' predictions show."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kgnli.kg.text import words
from kgnli.nli.gain import CONTROLS, HELPS, Gain, by_sentence, compare, overall
from kgnli.nli.remedies import what_to_try
from kgnli.retrieval.augmented.migration import migrated_metadata

LENGTH_STEP = {"premise": 5, "hypothesis": 3}
SMALLEST_BIN = 20


@dataclass(frozen=True)
class Run:
    name: str
    dataset: str
    retrieval: str
    published: float | None
    folder: Path
    published_dev: float | None = None

    @cached_property
    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = json.loads((self.folder / "run.json").read_text(encoding="utf-8"))
        return record | {"retrieval": migrated_metadata(record["retrieval"])}

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.record["options"])

    @property
    def knowledge(self) -> str:
        return str(self.options.get("knowledge", "text only"))

    @property
    def k(self) -> int:
        return int(self.options.get("k") or self.record["retrieval"]["params"]["k"])

    @property
    def extent(self) -> str:
        """How much the run was given for a pair."""
        retrieval = self.record["retrieval"]
        return str(retrieval["params"]["hops"]) if retrieval["output"]["graphs"] else f"k = {self.k}"

    @property
    def split(self) -> str | None:
        """The split that the page analyses: test if it has labels, else dev."""
        return next((split for split in ("test", "dev") if self.record["metrics"].get(split, {}).get("pairs")), None)

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        if not self.split:
            return []
        table = pq.read_table(self.folder / f"{self.split}.parquet").drop_columns("probabilities")
        return [row for row in table.to_pylist() if row["label"] is not None]

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.array([row["label"] == row["prediction"] for row in self.rows], bool)

    def confusion(self) -> list[list[int]]:
        counts = Counter((row["label"], row["prediction"]) for row in self.rows)
        return [[counts[label, predicted] for predicted in self.record["labels"]] for label in self.record["labels"]]

    def by_length(self, side: str) -> dict[float, float]:
        """Accuracy at the mean length of each band. A band with few pairs joins a neighbour, so every pair counts."""
        lengths = np.array([len(words(row[side])) for row in self.rows], int)
        bands = np.maximum(lengths - 1, 0) // LENGTH_STEP[side]
        merged: list[list[int]] = [[]]
        for band in np.unique(bands):
            if len(merged[-1]) >= SMALLEST_BIN:
                merged.append([])
            merged[-1] += np.flatnonzero(bands == band).tolist()
        if len(merged) > 1 and len(merged[-1]) < SMALLEST_BIN:
            merged[-2:] = [merged[-2] + merged[-1]]
        return {round(float(lengths[own].mean()), 1): float(self.right[own].mean()) for own in merged if own}


class Comparison(NamedTuple):
    run: str
    control: str
    kind: str
    gain: Gain


def gains(runs: Sequence[Run]) -> Iterator[Comparison]:
    """Each run with retrieved facts against those that differ from it only in `knowledge`."""
    for group in _alike(runs, lambda run: (run.retrieval, run.options | {"knowledge": None})):
        for run in (each for each in group if each.knowledge == "retrieved"):
            groupings = by_sentence(*([row[side] for row in run.rows] for side in LENGTH_STEP))
            for control in (each for each in group if each.knowledge != "retrieved"):
                gain = compare(run.right[None], control.right[None], groupings)
                yield Comparison(run.name, control.name, control.knowledge, gain)


class Verdict(NamedTuple):
    run: Run
    direction: str
    detail: str


def verdicts(runs: Sequence[Run], compared: Sequence[Comparison]) -> Iterator[Verdict]:
    """One for each run that reads retrieved facts."""
    for run in (each for each in runs if each.knowledge == "retrieved"):
        own = {each.kind: each.gain for each in compared if each.run == run.name}
        direction = overall([gain.direction for gain in own.values()])
        said = [f"It gains {100 * gain.gain:+.1f} points over {CONTROLS[kind]}." for kind, gain in own.items()]
        missing = [f"knowledge: {kind}" for kind in CONTROLS if kind not in own]
        if missing:
            said.append(f"Add a copy of the run with {' and one with '.join(missing)}.")
        elif direction != HELPS:
            retrieval = run.record["retrieval"]
            kgs = [kg["name"] for kg in retrieval["kgs"]]
            said.append(what_to_try(run.options["model"], retrieval["method"], kgs, run.record["training_pairs"]))
        yield Verdict(run, direction, " ".join(said))


def k_sweeps(runs: Sequence[Run]) -> dict[str, dict[float, float]]:
    """Accuracy against k, for each set of runs that differ in nothing else."""

    def rest(run: Run) -> object:
        retrieval = run.record["retrieval"]
        return run.options | {"k": None}, retrieval["params"] | {"k": None}, retrieval["kgs"]

    groups = _alike([run for run in runs if run.knowledge in ("retrieved", "shuffled")], rest)
    return {
        f"{group[0].options['model']}, as {group[0].name}": dict(
            sorted((run.k, float(run.right.mean())) for run in group)
        )
        for group in groups
        if len({run.k for run in group}) > 1
    }


def _alike(runs: Sequence[Run], key: Callable[[Run], object]) -> list[list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[json.dumps(key(run), sort_keys=True)].append(run)
    return list(groups.values())
