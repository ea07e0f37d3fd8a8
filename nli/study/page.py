"""A study's page in Markdown, drawn from its two tables alone."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import pandas as pd

from kgnli.nli.gain import CANNOT_TELL, CONTROLS, HELPS, HURTS, margin_over_seeds, overall
from kgnli.nli.remedies import what_to_try
from kgnli.nli.study.outcomes import ALL

CONDITIONS = ("retrieved", "none", "shuffled")
SETTING = ["model", "retrieval", "variant"]  # With a test set, what one comparison is about.

_SHARE = r"train_share=([^,]*)"
_VERDICTS = {HELPS: "**the facts help**", HURTS: "**the facts hurt**", CANNOT_TELL: "**cannot tell**"}
_HOW_TO_READ = """\
Scores are percentages: means over seeds, ± half their 95% interval. Gains are in points, with 95% intervals that count
both the seeds and the choice of test pairs. Facts help, or hurt, only if both controls say so, and one seed gives no
verdict. Gains on parts of a test set are many and uncorrected, so read them as leads; gains.csv has more of them. A
link reads from the premise: `isa>` leads to a broader word, and `isa> <isa` joins siblings."""
_PARTS_SHOWN = 6


def render(name: str, results: pd.DataFrame, gains: pd.DataFrame, runs: int) -> str:
    done = results["run"].nunique()
    lines = [
        f"# Study `{name}`",
        "",
        f"`kgnli study` draws this page from results.csv and gains.csv. It has {done} of the study's {runs} runs.",
    ]
    lines += ["", *map(_bullet, verdicts(results, gains)), "", _HOW_TO_READ]
    for dataset, rows in results.groupby("dataset", sort=False):
        own = gains[gains["dataset"] == dataset]
        first = rows.iloc[0]
        about = f"{first['pairs']:,} {first['split']} pairs. The majority class scores {_points(first['majority'])}."
        lines += ["", f"## {dataset}", "", about, "", *map(_bullet, sentences(own))]
        lines += ["", f"![Accuracy on {dataset}]({plot_name(dataset)})"]
        if curves_in(rows):
            lines += ["", f"![Accuracy on {dataset} against training size]({plot_name(dataset, 'curves')})"]
        lines += ["", *_scores(rows), *_parts(own)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n"


def verdicts(results: pd.DataFrame, gains: pd.DataFrame) -> Iterator[str]:
    """One for each model, over all its comparisons."""
    for model, own in gains[gains["slice"] == ALL].groupby("model", sort=False):
        comparisons = own.groupby(["dataset", *SETTING], sort=False)["verdict"].agg(lambda each: overall(list(each)))
        found = comparisons.reset_index()
        said = [
            f"{_VERDICTS[verdict]} in {len(rows)} of {len(found)} comparisons, on {', '.join(rows['dataset'].unique())}"
            for verdict in (HELPS, HURTS)
            if len(rows := found[found["verdict"] == verdict])
        ]
        text = f"{model}: {'; '.join(said) or _VERDICTS[CANNOT_TELL]}."
        run = results[results["model"] == model].sort_values("train_size").iloc[0]
        if own["seeds"].max() < 2:
            text += " Give it more seeds."
        elif HELPS not in set(found["verdict"]):
            text += f" {what_to_try(str(model), run['method'], run['kg'].split('+'), run['train_size'])}"
        yield text


def curves_in(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By title, the settings that were trained on several sizes. A smaller size may get more epochs."""
    rest = results["variant"].str.replace(r"\b(train_share|epochs)=[^,]*(, )?", "", regex=True).str.rstrip(", ")
    shares = results["variant"].str.extract(_SHARE)[0]
    groups = _with_their_controls(results.assign(variant=rest))
    sized = (rows for rows in groups if shares[rows.index].nunique() > 1)
    return {title(rows.iloc[0]): rows.assign(size=shares[rows.index]) for rows in sized}


def _with_their_controls(results: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each setting's rows. A run with no facts has no params about them, such as `k`, so it may serve several."""
    groups = [rows for _, rows in results.groupby(SETTING, sort=False)]
    is_control = [(rows["knowledge"] == "none").all() for rows in groups]
    controls = list(compress(groups, is_control))
    settings = [rows for rows, is_one in zip(groups, is_control, strict=True) if not is_one]
    for rows in settings:
        yield pd.concat([rows, *(each for each in controls if _serves(each.iloc[0], rows.iloc[0]))])
    yield from (each for each in controls if not any(_serves(each.iloc[0], rows.iloc[0]) for rows in settings))


def _serves(control: pd.Series, run: pd.Series) -> bool:
    params = [set(row["variant"].split(", ")) - {""} for row in (control, run)]
    return (control["model"], control["retrieval"]) == (run["model"], run["retrieval"]) and params[0] <= params[1]


def sentences(gains: pd.DataFrame) -> Iterator[str]:
    """One for each comparison."""
    for _, rows in gains[gains["slice"] == ALL].groupby(["dataset", *SETTING], sort=False):
        first = rows.iloc[0]
        against = " and ".join(f"{_gain(row)} over {CONTROLS[row.control]}" for row in rows.itertuples())
        why = " with one seed" if rows["seeds"].min() < 2 else " with one control" if len(rows) < 2 else ""
        verdict = _VERDICTS[overall(rows["verdict"].tolist())]
        yield f"{title(first)}, on {first['dataset']}: {verdict}{why}. It gains {against}."


def title(row: pd.Series) -> str:
    return f"{row['model']} with {row['retrieval']}" + (f" ({row['variant']})" if row["variant"] else "")


def plot_name(dataset: str, kind: str = "study") -> str:
    return f"{kind}-{dataset}.svg"


def _scores(results: pd.DataFrame) -> Iterator[str]:
    recalls = [name for name in results.dropna(axis=1, how="all") if name.startswith("recall_")]

    def row(runs: pd.DataFrame) -> list[str]:
        first = runs.iloc[0]
        margin = margin_over_seeds(runs["accuracy"].tolist())
        accuracy = _points(runs["accuracy"].mean()) + ("" if margin is None else f" ± {_points(margin)}")
        means = (_points(runs[name].mean()) for name in ("mean_recall", *recalls))
        return [title(first), f"{runs['train_size'].mean():,.0f}", first["knowledge"], str(len(runs)), accuracy, *means]

    header = ["Run", "Training pairs", "Facts", "Seeds", "Accuracy", "Mean recall"]
    rows = [row(runs) for _, runs in results.groupby([*SETTING, "knowledge"], sort=False)]
    return _table([*header, *(f"Recall: {name.removeprefix('recall_')}" for name in recalls)], rows)


def _parts(gains: pd.DataFrame) -> Iterator[str]:
    for _, rows in gains[gains["slice"] != ALL].groupby(SETTING, sort=False):
        if rows["seeds"].min() < 2:
            continue
        table = [
            [name, f"{own['pairs'].iloc[0]:,}", *map(_gain, own.itertuples()), overall(own["verdict"].tolist())]
            for name, own in rows.groupby("slice", sort=False)
        ]
        controls = (f"Over {CONTROLS[control]}" for control in rows["control"].unique())
        yield from ("", f"### Where {_escaped(title(rows.iloc[0]))} gains", "")
        yield from _table(["Pairs", "Count", *controls, "Verdict"], table[:_PARTS_SHOWN])


def _bullet(text: str) -> str:
    return textwrap.fill(f"- {text}", 120, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def _gain(row: pd.Series) -> str:
    return f"{100 * row.gain:+.1f} ({100 * row.low:+.1f} to {100 * row.high:+.1f})"


def _points(share: float) -> str:
    return f"{100 * share:.1f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for cells in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(map(_escaped, cells))} |"


def _escaped(text: str) -> str:
    """Labels and relations are the user's. An underscore within a word means nothing to Markdown."""
    return re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", " ".join(text.split()))
