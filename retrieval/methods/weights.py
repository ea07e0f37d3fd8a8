"""The weights that ship with kgnli. `python -m benchmarks.fit_weights` writes their file from the training sets."""

import json
from functools import cache
from pathlib import Path
from typing import Any

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@cache
def default_weights(model: str) -> dict[str, Any]:
    """Those of `hybrid` or `relevance`, by feature. Each has a triple's and a sentence's."""
    weights: dict[str, Any] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))[model]
    return weights
