"""One run, from augmented files to a folder with the model, its predictions and its record."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from kgnli.embeddings.vectors import NamedVectors, read_kg_vectors, read_word_vectors
from kgnli.io.atomic import write_json
from kgnli.io.progress import log
from kgnli.io.sources import Source
from kgnli.kg.text import words
from kgnli.nli.models.base import FORMAT_VERSION, Materials, Model, PairFeatures, create_model, save_model
from kgnli.nli.options import RunOptions
from kgnli.nli.predictions import outcomes, score
from kgnli.nli.splits import Split, training_labels
from kgnli.nli.trainer import Point, Trainer


def start(
    options: RunOptions, files: Mapping[str, Path], embeddings: Path | None, word_pairs: PairFeatures | None = None
) -> tuple[Trainer, dict[str, Split]]:
    """A new model in its trainer, and the splits. Faults of the data show here, before any training."""
    splits = {name: Split(path, options, training=name == "train") for name, path in files.items()}
    labels, train = training_labels(splits), splits["train"]
    concepts = [read_kg_vectors(path) for path in sorted(embeddings.glob("*.parquet"))] if embeddings else []
    materials = Materials(train.texts, train.examples, _word_vectors(options, splits), *concepts)
    model = create_model(options, labels, train.labels.total(), materials)
    model.attach(word_pairs)
    return Trainer(model, train, splits.get("dev")), splits


def train_run(
    options: RunOptions,
    files: Mapping[str, Path],
    embeddings: Path | None,
    folder: Path,
    checkpoint: Path | None = None,
    report: Callable[[Point], object] = dict,
    word_pairs: PairFeatures | None = None,
) -> dict[str, Any]:
    """Returns the metrics of dev and test. `embeddings` is the folder of `entities` and `relations`."""
    began = time.monotonic()
    trainer, splits = start(options, files, embeddings, word_pairs)
    trainer.fit(checkpoint, report)
    save_model(trainer.model, folder)
    train, metrics = splits.pop("train"), {}
    majority = max(sorted(train.labels), key=train.labels.__getitem__)
    for name, split in splits.items():
        predictions = trainer.predictions(split)
        pq.write_table(predictions, folder / f"{name}.parquet", compression="zstd")
        metrics[name] = score(outcomes(predictions), majority)
    log.info("Trained and scored in %d s", time.monotonic() - began)
    record = {
        "format_version": FORMAT_VERSION,
        "options": options.applicable(),
        "labels": trainer.model.labels,
        "majority": majority,
        "training_pairs": train.labels.total(),
        "precision": trainer.precision,
        "best_epoch": trainer.state.best_epoch,
        "history": trainer.state.history,
        "metrics": metrics,
        "retrieval": train.metadata,
        "wordnet": word_pairs and word_pairs.hash,
        "attention": _attention(trainer.model, splits.get("dev") or splits.get("test") or train),
    }
    write_json(folder / "run.json", record)
    return metrics


def _word_vectors(options: RunOptions, splits: Mapping[str, Split]) -> NamedVectors | None:
    """Dev and test words are looked up too. That uses no label, and is what a full table of vectors would give."""
    if not options.word_vectors:
        return None
    wanted = {
        word
        for split in splits.values()
        for each in split.texts()
        for word in words(f"{each.premise} {each.hypothesis}")
    }
    vectors = read_word_vectors(Source(Path(options.word_vectors), options.word_vectors_member), wanted)
    log.info(
        "%s of the data's %s words have a vector", f"{len(wanted.intersection(vectors.names)):,}", f"{len(wanted):,}"
    )
    return vectors


def _attention(model: Model, split: Split) -> list[dict[str, Any]]:
    """For the first few examples with several facts: no picking of those that look good."""
    attend = getattr(model.eval(), "attention", None)
    examples = [each for each in split.group(0) if len(each.facts) > 1][:3] if attend else []
    return [
        {"premise": each.premise, "hypothesis": each.hypothesis, "label": each.label, **attend(each)}
        for each in examples
        if attend
    ]
