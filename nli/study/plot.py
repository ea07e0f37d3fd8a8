"""One test set's accuracies: a row for each setting, and a dot for each seed."""

from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kgnli.nli.study.page import CONDITIONS, SETTING, title

_LOOKS = {"retrieved": ("C0", "o", -0.2), "none": ("C7", "s", 0.0), "shuffled": ("C1", "^", 0.2)}


def draw(results: pd.DataFrame, path: Path) -> None:
    settings = [rows for _, rows in results.groupby(SETTING, sort=False)]
    with matplotlib.rc_context(
        {"text.parse_math": False, "svg.hashsalt": "kgnli", "svg.fonttype": "none", "font.size": 9}
    ):
        figure = Figure(figsize=(8, 1.1 + 0.42 * len(settings)), layout="constrained")
        axes = figure.subplots()
        for condition in CONDITIONS:
            colour, marker, shift = _LOOKS[condition]
            dots = [
                (accuracy, at + shift)
                for at, rows in enumerate(settings)
                for accuracy in rows.loc[rows["knowledge"] == condition, "accuracy"]
            ]
            if dots:
                across, down = zip(*dots, strict=True)
                axes.scatter(across, down, color=colour, marker=marker, s=20, alpha=0.8, label=condition)
        axes.axvline(results["majority"].iloc[0], color="black", linestyle=":", linewidth=1, label="majority class")
        axes.set_yticks(range(len(settings)), [title(rows.iloc[0]) for rows in settings])
        axes.set(xlabel=f"accuracy on {results['dataset'].iloc[0]}", ylim=(len(settings) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", alpha=0.25)
        figure.legend(loc="outside upper right", ncols=4, frameon=False)
        figure.savefig(path, format="svg", metadata={"Date": None})
