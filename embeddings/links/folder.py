"""The folder that `kgnli embed` writes. `docs/embeddings.md` lists its files."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from kgnli.embeddings.graph.checkpoint import read_state, write_state
from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.links.learners import stock_model
from kgnli.embeddings.links.nodes import Numbered
from kgnli.embeddings.links.scorers import Reciprocal, Scorer, Stock
from kgnli.io.atomic import write_json
from kgnli.io.checksums import verify_checksums, write_checksums
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path
from kgnli.kg.store import Graph

FORMAT_VERSION = 1
MANIFEST = "embeddings.json"
_REMEDY = "Make them with `kgnli embed --kg SOURCE -o DIR`."
_PROJECTOR = (
    'embeddings {\n  tensor_name: "entities"\n  tensor_path: "vectors.tsv"\n  metadata_path: "metadata.tsv"\n}\n'
)


def write_vectors(folder: Path, scorer: Scorer, found: Numbered, about: pa.Table, projector: bool) -> None:
    nodes, arcs = scorer.vectors()
    table = about.append_column("vector", _lists(nodes)).append_column("node", pa.array(found.nodes))
    entities = table.slice(0, found.entities)
    relations = pa.table({"name": found.relations})
    if arcs is not None:
        forward, inverse = map(_lists, arcs.chunk(2))
        relations = relations.append_column("vector", forward).append_column("inverse", inverse)
    if isinstance(scorer, Stock):
        write_state(folder / "model.safetensors", scorer.model.state_dict())
    for name, own in (("entities", entities), ("values", table.slice(found.entities)), ("relations", relations)):
        pq.write_table(own, folder / f"{name}.parquet", use_dictionary=False)
    np.save(folder / "facts.npy", np.column_stack((found.facts, found.ids)))
    if projector:
        _write_projector(folder / "projector", entities, nodes[: found.entities].cpu().numpy())


def sources_from(folder: Path, sources: Sequence[Path]) -> dict[str, str]:
    """Their hashes, by their paths from where the folder will stand, so that both can move together."""
    return {os.path.relpath(path.resolve(), folder.resolve()): hash_path(path) for path in sources if path.exists()}


def finish(folder: Path, graphs: Sequence[Graph], sources: dict[str, str], about: dict[str, Any]) -> None:
    for at, graph in enumerate(graphs):
        shutil.copytree(graph.folder, folder / "kgs" / str(at), copy_function=shutil.copyfile)
    header = {"format_version": FORMAT_VERSION, "kgs": [graph.name for graph in graphs], "sources": sources}
    write_json(folder / MANIFEST, header | about)
    write_checksums(folder)


class Stored:
    def __init__(self, folder: Path) -> None:
        if not (folder / MANIFEST).is_file():
            raise InputError("there are no embeddings here", _REMEDY, file=folder)
        verify_checksums(folder, _REMEDY)
        self.folder = folder
        self.manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        if self.manifest["format_version"] > FORMAT_VERSION:
            raise InputError("a later kgnli made these embeddings", "Upgrade kgnli.", file=folder)
        self.graphs = [Graph(folder / "kgs" / str(at), name) for at, name in enumerate(self.manifest["kgs"])]
        entities, values, relations = (
            pq.read_table(folder / f"{name}.parquet") for name in ("entities", "values", "relations")
        )
        self.table = pa.concat_tables((entities, values)).combine_chunks()
        self.vectors = _matrix(self.table["vector"])
        facts = np.load(folder / "facts.npy")
        nodes = self.table["node"].to_numpy()
        self.numbered = Numbered(nodes, len(entities), relations["name"].to_pylist(), facts[:, :3], facts[:, 3])
        self._relations = relations

    def scorer(self) -> Scorer:
        options = WholeGraphOptions.parse(self.manifest["options"])
        if "vector" in self._relations.column_names:
            arcs = np.concatenate([_matrix(self._relations[name]) for name in ("vector", "inverse")])
            return Reciprocal(options.model, torch.tensor(self.vectors), torch.tensor(arcs))
        model = stock_model(options, len(self.table), len(self._relations))
        model.load_state_dict(read_state(self.folder / "model.safetensors"))
        return Stock(model)

    def changed_sources(self) -> list[str]:
        """Of those that are still there."""
        paths = (
            (Path(os.path.normpath(self.folder.resolve() / name)), old)
            for name, old in self.manifest["sources"].items()
        )
        return [path.name for path, old in paths if path.exists() and hash_path(path) != old]


def verdict_on(metrics: dict[str, Any]) -> str | None:
    """If the embeddings cannot be trusted."""
    if metrics["model"] is None:
        return "The graph is too small to hold facts out, so nothing shows that its embeddings have learnt anything."
    if not metrics["has_learnt"]:
        return "The graph is too small or sparse to learn from: its embeddings do no better than the commonest answers."
    return None


def _lists(rows: torch.Tensor) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(rows.cpu().numpy().ravel(), rows.shape[1])


def _matrix(column: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(column.combine_chunks().flatten().to_numpy().reshape(len(column), -1))


def _write_projector(folder: Path, entities: pa.Table, vectors: np.ndarray) -> None:
    folder.mkdir()
    np.savetxt(folder / "vectors.tsv", vectors, "%.5g", "\t")
    columns = ("name", "type", "id")
    rows = zip(*(entities[name].to_pylist() for name in columns), strict=True)
    lines = ("\t".join(" ".join((cell or "-").split()) for cell in row) + "\n" for row in (columns, *rows))
    (folder / "metadata.tsv").write_text("".join(lines), encoding="utf-8")
    (folder / "projector_config.pbtxt").write_text(_PROJECTOR, encoding="utf-8")
