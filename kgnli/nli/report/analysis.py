"""What the runs' predictions show."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kgnli.kg.text import words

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
        return record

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
        return str(retrieval["params"]["hops"]) if retrieval["method"] == "subgraph" else f"k = {self.k}"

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
        """Accuracy at the middle of each band of lengths in words. Bands with few pairs are left out."""
        step = LENGTH_STEP[side]
        bands = np.array([max(len(words(row[side])) - 1, 0) // step for row in self.rows])
        filled = [band for band, count in sorted(Counter(bands.tolist()).items()) if count >= SMALLEST_BIN]
        return {band * step + (step + 1) / 2: float(self.right[bands == band].mean()) for band in filled}


@dataclass(frozen=True)
class Gain:
    """A run's accuracy less its control's, with a 95% interval."""

    run: str
    control: str
    kind: str
    points: float
    margin: float

    @property
    def verdict(self) -> str:
        return "cannot tell" if abs(self.points) <= self.margin else "better" if self.points > 0 else "worse"


def gains(runs: Sequence[Run]) -> Iterator[Gain]:
    """Each run with retrieved facts against those that differ from it only in `knowledge`."""
    for group in _alike(runs, lambda run: (run.retrieval, run.options | {"knowledge": None})):
        for run in (each for each in group if each.knowledge == "retrieved"):
            for control in (each for each in group if each.knowledge != "retrieved"):
                differences = run.right.astype(float) - control.right
                margin = 1.96 * _standard_error(differences, run.rows)
                yield Gain(run.name, control.name, control.knowledge, 100 * differences.mean(), 100 * margin)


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


def _standard_error(values: NDArray[np.float64], rows: list[dict[str, str]]) -> float:
    """Pairs that share a sentence are not independent. Of grouping by either side, the more cautious result counts."""
    errors = []
    for side in LENGTH_STEP:
        _, group = np.unique([row[side] for row in rows], return_inverse=True)
        sums = np.bincount(group, values - values.mean())
        if len(sums) > 1:
            errors.append(math.sqrt(len(sums) / (len(sums) - 1) * (sums**2).sum()) / len(values))
    return max(errors, default=math.inf)
