"""A model's predictions, and how good they are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from kgnli.nli.examples import Example
from kgnli.nli.models.base import Model
from kgnli.nli.splits import Split

_BATCH = 64


def probabilities(model: Model, examples: Sequence[Example], precision: str = "float32") -> NDArray[np.float32]:
    """(examples, labels), in the order given."""
    model.eval()
    order = sorted(range(len(examples)), key=lambda at: model.sort_key(examples[at]))
    result = np.empty((len(examples), len(model.labels)), np.float32)
    with torch.inference_mode(), mixed(model, precision):
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            result[rows] = model(model.inputs([examples[at] for at in rows])).float().softmax(dim=-1).cpu().numpy()
    return result


def mixed(model: Model, precision: str) -> torch.autocast:
    return torch.autocast(model.device.type, torch.bfloat16, enabled=precision == "bfloat16")


def with_predictions(rows: pa.Table | pa.RecordBatch, labels: list[str], scores: NDArray[np.float32]) -> Any:
    offsets = pa.array(np.arange(len(scores) + 1) * len(labels), pa.int32())
    by_label = pa.MapArray.from_arrays(offsets, pa.array(labels * len(scores), pa.string()), pa.array(scores.ravel()))
    return rows.append_column("prediction", pa.array(labels).take(scores.argmax(axis=1))).append_column(
        "probabilities", by_label
    )


def predict_split(model: Model, split: Split, precision: str) -> pa.Table:
    """The pairs' own columns with `prediction` and `probabilities`."""
    scores = [probabilities(model, split.group(index), precision) for index in range(split.file.num_row_groups)]
    return with_predictions(
        split.file.read(["id", "premise", "hypothesis", "label"]), model.labels, np.concatenate(scores)
    )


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
