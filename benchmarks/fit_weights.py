"""`python -m benchmarks.fit_weights [FILE]` fits the weights that ship with kgnli. It uses none of the present ones."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.answers.fit import fit_answers
from benchmarks.hybrid_fit import fit_hybrid
from benchmarks.relevance import fit_relevance
from kgnli.retrieval.answers import model
from kgnli.retrieval.methods.hybrid.relevance import EVIDENCE
from kgnli.retrieval.methods.hybrid.signals import WEIGHTED
from kgnli.retrieval.methods.weights import WEIGHTS_FILE


def by_name(names: Sequence[str], weights: np.ndarray) -> dict[str, object]:
    return dict(zip(names, weights.astype(float).T.round(2).tolist(), strict=True))


def main(file: Path) -> None:
    if "KGNLI_TEST_DATA" not in os.environ:
        sys.exit("KGNLI_TEST_DATA must name the folder of real data (see docs/benchmarks.md).")
    data = Path(os.environ["KGNLI_TEST_DATA"]).absolute()
    hybrid = fit_hybrid(data)
    weights = {
        "hybrid": by_name(WEIGHTED, hybrid),
        "relevance": by_name(EVIDENCE, fit_relevance(data, hybrid)),
    }
    file.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
    ranker = file.with_suffix(model.WEIGHTS_FILE.suffix) if file != WEIGHTS_FILE else model.WEIGHTS_FILE
    fit_answers(data).save(ranker)
    print(f"Wrote {file} and {ranker}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else WEIGHTS_FILE)
