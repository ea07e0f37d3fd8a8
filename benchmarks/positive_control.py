"""Pairs whose label follows only from a fact about made-up names. A model at chance here cannot use its facts."""

import json
import random
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from benchmarks.measures import Result
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.stages.dispatch import run_stage
from kgnli.pipeline.workspace import Workspace

CONDITIONS = ("retrieved", "none", "shuffled")
MODELS: dict[str, dict[str, Any]] = {
    "biecam": {"retrieval": "triples"},
    "bidcam": {"retrieval": "triples"},
    "exbert": {"retrieval": "triples"},
    "conseqnet": {"retrieval": "graphs"},
}
_RETRIEVALS = {
    "triples": {"dataset": "made_up", "kgs": ["made_up"], "method": "bm25", "k": 10},
    "graphs": {"dataset": "made_up", "kgs": ["made_up"], "method": "subgraph", "embed": {"model": "ppmi"}},
}
_FRAMES = ("A child saw a {}.", "There is a {} here.", "They paid for a {}.", "We drew a {} today.")
_THINGS_OF_A_KIND = 4


def made_up(kinds: int) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """A KG, and the splits, no two of which share a name.

    Each thing is paired once with its own kind and once with another, so neither sentence alone tells the label.
    """
    rng = random.Random(0)
    syllables = ["".join(each) for each in product("bdfgklmnprtvz", "aiou")]
    names = ["".join(each) + "k" for each in product(syllables, repeat=3)]
    rng.shuffle(names)
    facts = []
    splits = {}
    for split, share in (("train", 0.7), ("dev", 0.1), ("test", 0.2)):
        own = [names.pop() for _ in range(round(share * kinds))]
        rows = []
        for kind, other in zip(own, own[1:] + own[:1], strict=True):
            place = names.pop()
            facts.append((kind, "AtLocation", place))
            for thing in (names.pop() for _ in range(_THINGS_OF_A_KIND)):
                facts += [(thing, "IsA", kind), (thing, "AtLocation", place), (thing, "HasA", names.pop())]
                frame = rng.choice(_FRAMES)
                rows.append((frame.format(thing), frame.format(kind), "entailment"))
                rows.append((frame.format(thing), frame.format(other), "neutral"))
        splits[split] = pd.DataFrame(rng.sample(rows, len(rows)), columns=["premise", "hypothesis", "label"])
    return pd.DataFrame(facts, columns=["head", "relation", "tail"]), splits


def accuracies(folder: Path, kinds: int, runs: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Of these runs on the test split, through a workspace's own stages."""
    create(folder, "empty")
    facts, splits = made_up(kinds)
    for name, table in {"kg": facts, **splits}.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    retrievals = {run["retrieval"]: _RETRIEVALS[run["retrieval"]] for run in runs.values()}
    params = {
        "downloads": {},
        "kgs": {"made_up": {"source": "kg.csv"}},
        "datasets": {"made_up": {split: f"{split}.csv" for split in splits}},
        "retrievals": retrievals,
        "runs": runs,
    }
    YAML(typ="safe").dump(json.loads(json.dumps(params)), folder / "params.yaml")
    stages = ["check", "ingest@made_up", "prepare@made_up", "plan"]
    stages += [f"{stage}@{name}" for name in retrievals for stage in ("index", "retrieve", "embed")]
    for stage in (*stages, *(f"train@{name}" for name in runs)):
        run_stage(Workspace(folder), stage)
    records = {name: json.loads((folder / f"out/train/{name}/run.json").read_text("utf-8")) for name in runs}
    return {name: record["metrics"]["test"]["accuracy"] for name, record in records.items()}


def run(data: Path) -> Iterator[Result]:
    runs = {
        f"{model}_{condition}": {"model": model, "knowledge": condition, **params}
        for (model, params), condition in product(MODELS.items(), CONDITIONS)
    }
    originals = {f"{model}_original": runs[f"{model}_retrieved"] | {"architecture": "original"} for model in MODELS}
    with tempfile.TemporaryDirectory() as folder:
        found = accuracies(Path(folder), 400, runs | originals)
    for model in MODELS:
        yield Result(f"{model} with facts", found[f"{model}_retrieved"], "640 test pairs", 0.9)
        yield Result(f"{model} as published", found[f"{model}_original"], "with facts")
        for control in CONDITIONS[1:]:
            yield Result(f"{model}, control {control}", found[f"{model}_{control}"], "chance is 0.5", below=0.56)
