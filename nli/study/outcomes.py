"""Finished runs' predictions on one test set, as rows of a study's two tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kgnli.nli.examples import links_in
from kgnli.nli.gain import by_sentence, compare
from kgnli.nli.links import SHARED
from kgnli.nli.splits import Split
from kgnli.retrieval.facts import SIDES

ALL = "all pairs"
JOINED = "a fact joins the sides"
NOT_JOINED = "no fact joins the sides"
_KINDS_SHOWN = 8


def with_links(predictions: pa.Table, split: Split, k: int | None) -> pa.Table:
    """Notes beside each prediction which kinds of link its pair had, and whether one joined the sides."""
    kinds = []
    joined = []
    for group in range(split.file.num_row_groups):
        for links in links_in(split.file.read_row_group(group), k, split.metadata["output"]["per_side"]):
            kinds.append(sorted({link.kind for link in links}))
            joined.append(any(link.joins for link in links))
    predictions = predictions.append_column("kinds", pa.array(kinds, pa.list_(pa.string())))
    return predictions.append_column("joined", pa.array(joined))


def scores(predictions: Path) -> dict[str, Any]:
    """`majority` is the share of the test set's commonest class."""
    rows = _labelled(predictions)
    recalls = rows.groupby("label")["right"].mean()
    return {
        "pairs": len(rows),
        "accuracy": rows["right"].mean(),
        "majority": rows["label"].value_counts(normalize=True).max(),
        "mean_recall": recalls.mean(),
        **{f"recall_{label}": recall for label, recall in recalls.items()},
    }


def gains(ours: Sequence[Path], control: Sequence[Path]) -> Iterator[dict[str, Any]]:
    """Over all pairs, and over those with each common kind of link. Each path is one seed's predictions."""
    tables = [[*map(_labelled, paths)] for paths in (ours, control)]
    rows = tables[0][0]
    right = [np.stack([table["right"] for table in seeds]) for seeds in tables]
    groupings = by_sentence(*(rows[side].tolist() for side in SIDES))
    for name, chosen in _slices(rows):
        if chosen.any():
            gain = compare(right[0][:, chosen], right[1][:, chosen], [groups[chosen] for groups in groupings])
            yield {"slice": name, "pairs": int(chosen.sum()), **gain._asdict(), "verdict": gain.verdict}


def _slices(rows: pd.DataFrame) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    joined = rows["joined"].to_numpy(bool)
    yield from ((ALL, np.ones(len(rows), bool)), (JOINED, joined), (NOT_JOINED, ~joined))
    counts = Counter(kind for kinds in rows["kinds"] for kind in kinds if not kind.startswith(SHARED))
    for kind in sorted(counts, key=lambda kind: (-counts[kind], kind))[:_KINDS_SHOWN]:
        yield f"with {kind}", np.array([kind in kinds for kinds in rows["kinds"]])


def _labelled(predictions: Path) -> pd.DataFrame:
    rows = pq.read_table(predictions).drop_columns("probabilities").to_pandas().dropna(subset="label")
    return rows.assign(right=rows["label"] == rows["prediction"])
