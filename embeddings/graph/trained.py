"""From triples to a folder of trained vectors and their metrics, through the cache."""

import json
import shutil
from pathlib import Path
from typing import Any

from kgnli.embeddings.graph.evaluation import evaluate
from kgnli.embeddings.graph.export import write_vectors
from kgnli.embeddings.graph.models import ranking_model
from kgnli.embeddings.graph.options import TITLES, EmbeddingOptions
from kgnli.embeddings.graph.trainer import Trainer
from kgnli.embeddings.graph.triples import Triples
from kgnli.embeddings.hardware import Device, resolve_device
from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.cache import cache_root
from kgnli.io.cache_limit import in_use, trim
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path, hash_value
from kgnli.io.progress import log

_FILES = ("entities.parquet", "relations.parquet", "metrics.json")


def embed(triples: Triples, options: EmbeddingOptions, folder: Path, device: Device = "auto") -> dict[str, Any]:
    """Write the vectors and metrics into `folder`, and return the metrics. Equal work is done once."""
    key = hash_value([triples.hash(), options.model_dump(), hash_path(Path(__file__).parent, "*.py")])
    entry = cache_root() / "embeddings" / key[:32]
    with in_use(entry):
        if entry.exists():
            log.info("These embeddings are in the cache")
        else:
            _train(triples, options, entry, resolve_device(device))
            trim()
        _copy(entry, folder)
    metrics: dict[str, Any] = json.loads((folder / "metrics.json").read_text(encoding="utf-8"))
    return metrics


def _copy(entry: Path, folder: Path) -> None:
    for name in _FILES:
        # Each file is stored under its own hash, so that damage shows.
        stored = next(entry.glob(f"*.{name}"), None)
        if not stored or not stored.name.startswith(hash_path(stored)):
            remedy = "Delete the folder, and they are trained again. No finished output needs it."
            raise InputError("the cached embeddings are damaged", remedy, file=entry)
        shutil.copyfile(stored, folder / name)


def _train(triples: Triples, options: EmbeddingOptions, entry: Path, device: str) -> None:
    sizes = f"{len(triples.train):,} triples, {len(triples.entities):,} entities"
    log.info("%s on %s: %s", TITLES[options.model], device, sizes)
    checkpoint = entry.with_suffix(".safetensors")
    trainer = Trainer(triples, options, device)
    trainer.fit(checkpoint)
    entities, relations = trainer.vectors()
    metrics = {
        "entities": len(triples.entities),
        "relations": len(triples.relations),
        "triples": {"train": len(triples.train), "dev": len(triples.dev), "test": len(triples.test)},
        "loss": trainer.losses[-1],
        **evaluate(ranking_model(options.model, entities, relations), triples, options.eval_triples, options.seed),
    }
    with atomic_folder(entry, replace=False) as scratch:
        write_vectors(scratch / "entities.parquet", triples.entities, entities.cpu().numpy())
        parts = (part.cpu().numpy() for part in relations.split(options.dim, dim=1))
        write_vectors(scratch / "relations.parquet", triples.relations, *parts)
        write_json(scratch / "metrics.json", metrics)
        for name in _FILES:
            (scratch / name).rename(scratch / f"{hash_path(scratch / name)}.{name}")
    checkpoint.unlink(missing_ok=True)
