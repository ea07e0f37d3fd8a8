"""Putting the report together, one section for each data set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from kgnli.nli.report.analysis import LENGTH_STEP, SMALLEST_BIN, Run, gains, k_sweeps, verdicts
from kgnli.nli.report.charts import line_chart


def render(runs: Sequence[Run], trials: Mapping[str, Mapping[str, Any]] | None = None) -> str:
    """`trials` has each trial's summary, by the name of its run."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["percent"] = lambda share: "" if share is None else f"{100 * share:.1f}"
    datasets = dict.fromkeys(run.dataset for run in runs)
    sections = [_section(name, [run for run in runs if run.dataset == name]) for name in datasets]
    return environment.get_template("page.html").render(sections=sections, trials=trials, smallest_bin=SMALLEST_BIN)


def _section(dataset: str, runs: list[Run]) -> dict[str, Any]:
    names = [run.name for run in runs]
    scored = [run for run in runs if run.split]
    accuracy = f"{runs[0].split} accuracy"

    def curve(metric: str, label: str) -> str | None:
        points = {run.name: {at["epoch"]: at[metric] for at in run.record["history"] if metric in at} for run in runs}
        return line_chart(points, names, "epoch", label)

    def by_length(side: str) -> str | None:
        return line_chart({run.name: run.by_length(side) for run in scored}, names, f"words in the {side}", accuracy)

    sweeps = k_sweeps(scored)
    compared = list(gains(scored))
    return {
        "dataset": dataset,
        "runs": runs,
        "scored": scored,
        "split": runs[0].split,
        "labels": sorted({label for run in runs for label in run.record["labels"]}),
        "gains": compared,
        "verdicts": list(verdicts(scored, compared)),
        "curves": {
            "Training loss": curve("loss", "training loss"),
            "Dev accuracy": curve("dev_accuracy", "dev accuracy"),
        },
        "lengths": {f"Accuracy by {side} length": by_length(side) for side in LENGTH_STEP},
        "sweep": line_chart(sweeps, list(sweeps), "k", accuracy),
        "overlap": {
            "pairs": [[row[key] for key in ("id", "premise", "hypothesis", "label")] for row in runs[0].rows],
            "right": {run.name: "".join(map(str, run.right.astype(int))) for run in scored},
        },
    }
