"""One test set's accuracies, with a dot for each seed."""

from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kgnli.nli.study.page import CONDITIONS, SETTING, title

_LOOKS = {"retrieved": ("C0", "o", -0.2), "none": ("C7", "s", 0.0), "shuffled": ("C1", "^", 0.2)}
_STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "kgnli", "svg.fonttype": "none", "font.size": 9}


def draw_curves(curves: dict[str, pd.DataFrame], path: Path) -> None:
    """Against the number of training pairs, with a panel for each setting."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(1 + 2.6 * len(curves), 2.9), layout="constrained")
        panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
        for axes, (name, rows) in zip(panels, curves.items(), strict=True):
            rows = rows.assign(pairs=rows.groupby("size")["train_size"].transform("mean").round())
            for condition, own in rows.groupby("knowledge", sort=False):
                colour, marker, _ = _LOOKS[str(condition)]
                axes.scatter(own["pairs"], own["accuracy"], color=colour, marker=marker, s=12, alpha=0.6)
                axes.plot(own.groupby("pairs")["accuracy"].mean(), color=colour, label=condition)
            axes.set(title=name, xscale="log", xlabel="training pairs")
            sizes = sorted(set(rows["pairs"]))
            axes.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
            axes.minorticks_off()
            axes.spines[["top", "right"]].set_visible(False)
        panels[0].set_ylabel(f"accuracy on {rows['dataset'].iloc[0]}")
        panels[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3, frameon=False)
        figure.savefig(path, format="svg", metadata={"Date": None})


def draw(results: pd.DataFrame, path: Path) -> None:
    """A row for each setting."""
    settings = [rows for _, rows in results.groupby(SETTING, sort=False)]
    with matplotlib.rc_context(_STYLE):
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
