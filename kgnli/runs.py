"""Opening a trained run, with the KGs and the retrieval that it was trained with."""

import json
from pathlib import Path
from typing import Any

from kgnli.embeddings.hardware import Device, resolve_device
from kgnli.io.errors import InputError
from kgnli.kg.store import Graph
from kgnli.nli.models.base import Model, load_model
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.text.word_pairs import WordPairs


def open_run(folder: Path, device: Device, encoders: dict[Any, Any] | None = None) -> tuple[Model, Engine | None]:
    """There is no engine for a run that reads no facts."""
    model = load_model(folder).to(resolve_device(device))
    record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    workspace = Workspace(folder.resolve().parent.parent.parent)

    def unchanged(name: str, trained_hash: str) -> Graph:
        graph = Graph(workspace.out("kg", name), name)
        if graph.manifest["hash"] != trained_hash:
            cause = f"the KG '{name}' has changed since this run was trained"
            raise InputError(cause, "Train it again with `dvc repro`, or restore the KG.", file=folder)
        return graph

    if model.options.wordnet:
        model.attach(WordPairs(unchanged(model.options.wordnet, record["wordnet"])))
    if not model.options.reads_facts:
        return model, None
    graphs = [unchanged(kg["name"], kg["hash"]) for kg in record["retrieval"]["kgs"]]
    options = RetrievalOptions.as_built(record["retrieval"], workspace.model, device)
    return model, Engine(graphs, options, encoders=encoders)
