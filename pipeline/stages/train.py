"""A retrieval's parquet to a trained model, its predictions, and DVCLive's metrics and plots."""

import shutil
from pathlib import Path
from typing import Any

from dvclive import Live

from kgnli.io.atomic import atomic_folder
from kgnli.io.hashes import hash_path, hash_value
from kgnli.io.progress import log
from kgnli.kg.store import Graph
from kgnli.nli.models.options import MatchLSTMOptions
from kgnli.nli.models.registry import run_options
from kgnli.nli.options import RunOptions
from kgnli.nli.run import train_run
from kgnli.nli.trainer import Point
from kgnli.pipeline.stages import trial
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.text.word_pairs import WordPairs


class _Live(Live):  # type: ignore[misc]
    def _init_dvc(self) -> None:
        """DVCLive only writes files here. Its look at the repository fails in a new workspace, with no commit."""


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("train", name)
    if plan["options"].get("kind") == "trial":
        trial.run(workspace, name)
        return
    live_folder = workspace.metrics("train", name).with_suffix("")
    live = _Live(str(live_folder), dvcyaml=None, save_dvc_exp=False, report=None, monitor_system=False)

    def report(point: Point) -> None:
        live.step = int(point["step"])
        for metric in point.keys() - {"step", "epoch"}:
            live.log_metric(metric, point[metric])

    with atomic_folder(workspace.out("train", name)) as folder:
        live.summary = train_planned(
            workspace, name, plan, workspace.splits("retrieve", plan["retrieval"]), folder, report=report
        )
    live.make_summary()
    (live_folder / "plots/metrics").mkdir(parents=True, exist_ok=True)  # DVC wants it even of a run with no curves.


def materials(workspace: Workspace, retrieval: str, options: RunOptions) -> tuple[Path | None, WordPairs | None]:
    """The folder of KG vectors and the WordNet features, where the model takes them."""
    embeddings = workspace.out("embed", retrieval) if options.needs_vectors else None
    wordnet = options.wordnet if isinstance(options, MatchLSTMOptions) else None
    return embeddings, WordPairs(Graph(workspace.out("kg", wordnet), wordnet)) if wordnet else None


def train_planned(
    workspace: Workspace,
    name: str,
    plan: dict[str, Any],
    files: dict[str, Path],
    folder: Path,
    **hooks: Any,
) -> dict[str, Any]:
    """`hooks` are those of `train_run`."""
    options, retrieval = run_options(**plan["options"]), plan["retrieval"]
    embeddings, word_pairs = materials(workspace, retrieval, options)
    # DVC deletes outputs before a rerun, so the checkpoint is kept elsewhere, under a name that only equal work has.
    key = hash_value([plan, hash_path(workspace.out("retrieve", retrieval))])
    checkpoint = workspace.root / ".kgnli/checkpoints" / name / f"{key[:32]}.safetensors"
    metrics = train_run(options, files, embeddings, folder, checkpoint, word_pairs=word_pairs, **hooks)
    shutil.rmtree(checkpoint.parent, ignore_errors=True)
    for split, scores in metrics.items():
        if scores["pairs"]:
            shares = 100 * scores["accuracy"], 100 * scores["majority"]
            log.info("%s/%s: accuracy %.1f%% (the commonest training label: %.1f%%)", name, split, *shares)
    return metrics
