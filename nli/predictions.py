"""A model's predictions, and how good they are."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kgnli.io.progress import log
from kgnli.nli.examples import Example
from kgnli.nli.splits import Split

Probabilities = NDArray[np.float32]


class PairClassifier(Protocol):
    """All that predicting asks of a model, whether or not we trained it."""

    @property
    def labels(self) -> list[str]: ...

    @property
    def options(self) -> Any:
        """Its `RunOptions`."""

    @property
    def limit(self) -> str:
        """How much text it reads, in words for the user."""

    def probabilities(self, examples: Sequence[Example]) -> Probabilities:
        """(examples, labels), in the order given."""

    def truncated(self, examples: Sequence[Example]) -> list[bool]:
        """For each, whether some of its text lies beyond the limit."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write its own files. Returns what else its class's `load` needs, besides the options and the labels."""


def with_predictions(rows: Any, labels: list[str], scores: Probabilities, truncated: Sequence[bool]) -> Any:
    """A table or batch, with the columns `prediction`, `probabilities` and `truncated`."""
    offsets = pa.array(np.arange(len(scores) + 1) * len(labels), pa.int32())
    by_label = pa.MapArray.from_arrays(offsets, pa.array(labels * len(scores), pa.string()), pa.array(scores.ravel()))
    rows = rows.append_column("prediction", pa.array(labels).take(scores.argmax(axis=1)))
    return rows.append_column("probabilities", by_label).append_column("truncated", pa.array(truncated, pa.bool_()))


def predict_split(
    model: PairClassifier, split: Split, probabilities: Callable[[Sequence[Example]], Probabilities] | None = None
) -> pa.Table:
    """The pairs' own columns with their predictions. `probabilities` stands in for the model's own."""
    scores = []
    truncated = []
    for examples in map(split.group, range(split.file.num_row_groups)):
        scores.append((probabilities or model.probabilities)(examples))
        truncated += model.truncated(examples)
    rows = split.file.read(["id", "premise", "hypothesis", "label"])
    return with_predictions(rows, model.labels, np.concatenate(scores), truncated)


def warn_of_truncation(model: PairClassifier, truncated: int, total: int, noun: str = "pairs") -> None:
    if truncated:
        log.warning("%s of %s %s were truncated: the model reads %s", f"{truncated:,}", f"{total:,}", noun, model.limit)


def outcomes(predictions: pa.Table) -> list[tuple[str, str]]:
    """The label and the prediction of each labelled row."""
    both = zip(predictions["label"].to_pylist(), predictions["prediction"].to_pylist(), strict=True)
    return [(label, predicted) for label, predicted in both if label is not None]


def score(results: Iterable[tuple[str, str]], majority: str) -> dict[str, Any]:
    """`majority` is the commonest training label; always answering it is the baseline."""
    confusion = Counter(results)
    totals = Counter(label for label, _ in confusion.elements())
    if not totals:
        return {"pairs": 0}
    return {
        "pairs": totals.total(),
        "accuracy": round(sum(confusion[label, label] for label in totals) / totals.total(), 5),
        "majority": round(totals[majority] / totals.total(), 5),
        "recall": {label: round(confusion[label, label] / totals[label], 5) for label in sorted(totals)},
    }
