"""Which facts moved a prediction."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from kgnli.nli.examples import Example
from kgnli.nli.predictions import PairClassifier

EFFECTS = pa.field("effects", pa.list_(pa.struct([("facts", pa.string()), ("effect", pa.float32())])))


def effects(model: PairClassifier, example: Example) -> list[dict[str, Any]]:
    """For each fact or path: how much less likely the predicted label is without it, the largest change first.

    Two facts that say the same cover for each other, so each may show little.
    """
    units: Sequence[str] = [link.says for link in example.links] or [fact.sentence for fact in example.facts]
    units = list(dict.fromkeys(units))
    without = [
        example._replace(
            facts=[fact for fact in example.facts if fact.sentence != unit],
            links=[link for link in example.links if link.says != unit],
        )
        for unit in units
    ]
    whole, *rest = model.probabilities([example, *without])
    changes = [float((whole - each)[whole.argmax()]) for each in rest]
    ranked = sorted(zip(units, changes, strict=True), key=lambda each: -abs(each[1]))
    return [{"facts": unit, "effect": change} for unit, change in ranked]
