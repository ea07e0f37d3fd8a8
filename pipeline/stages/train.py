"""A retrieval's parquet to a trained model, its predictions, and DVC's metrics and plots."""

import shutil
from pathlib import Path
from typing import Any

from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.hashes import hash_path, hash_value
from kgnli.io.progress import log
from kgnli.kg.store import Graph
from kgnli.nli.models.options import MatchLSTMOptions
from kgnli.nli.models.registry import run_options
from kgnli.nli.options import RunOptions
from kgnli.nli.run import train_run
from kgnli.pipeline.stages import trial
from kgnli.pipeline.stages.curves import Curves
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.text.word_pairs import WordPairs


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("train", name)
    if plan["options"].get("kind") == "trial":
        trial.run(workspace, name)
        return
    metrics = workspace.metrics("train", name).with_suffix("")
    curves = Curves(metrics / "plots/metrics")
    with atomic_folder(workspace.out("train", name)) as folder:
        splits = workspace.splits("retrieve", plan["retrieval"])
        summary = train_planned(workspace, name, plan, splits, folder, report=curves.add)
    write_json(metrics / "metrics.json", summary | curves.last)
    scored = {f"{split}_accuracy": scores["accuracy"] for split, scores in summary.items() if scores["pairs"]}
    write_json(workspace.headline("train", name), scored)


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
    options = run_options(**plan["options"])
    retrieval = plan["retrieval"]
    embeddings, word_pairs = materials(workspace, retrieval, options)
    # DVC deletes outputs before a rerun, so the checkpoint is kept elsewhere, under a name that only equal work has.
    key = hash_value([plan, hash_path(workspace.out("retrieve", retrieval))])
    checkpoint = workspace.checkpoints(name) / f"{key[:32]}.safetensors"
    metrics = train_run(options, files, embeddings, folder, checkpoint, word_pairs=word_pairs, **hooks)
    shutil.rmtree(checkpoint.parent, ignore_errors=True)
    for split, scores in metrics.items():
        if scores["pairs"]:
            shares = 100 * scores["accuracy"], 100 * scores["majority"]
            log.info("%s/%s: accuracy %.1f%% (the commonest training label: %.1f%%)", name, split, *shares)
    return metrics
