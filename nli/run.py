"""One run, from augmented files to a folder with the model, its predictions and its record."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.embeddings.vectors import NamedVectors, read_kg_vectors, read_word_vectors
from kgnli.io.atomic import write_json
from kgnli.io.checksums import write_checksums
from kgnli.io.progress import log
from kgnli.io.sources import Source
from kgnli.kg.text import words
from kgnli.nli.models.base import Materials, Model, PairFeatures, create_model
from kgnli.nli.models.options import WordOptions
from kgnli.nli.models.registry import model_class
from kgnli.nli.options import RunOptions, TrainingOptions
from kgnli.nli.predictions import PairClassifier, outcomes, predict_split, score, warn_of_truncation
from kgnli.nli.saved import FORMAT_VERSION, RECORD, save_model
from kgnli.nli.splits import Split, training_labels
from kgnli.nli.trainer import Point, State, Trainer


def start(
    options: TrainingOptions, files: Mapping[str, Path], embeddings: Path | None, word_pairs: PairFeatures | None = None
) -> tuple[Trainer, dict[str, Split]]:
    """A new model in its trainer, and the splits. Faults of the data show here, before any training."""
    splits = _splits(options, files)
    labels = training_labels(splits)
    train = splits["train"]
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
    annotate: Callable[[pa.Table, Split], pa.Table] = lambda predictions, _: predictions,
) -> dict[str, Any]:
    """Returns the metrics of dev and test. `embeddings` is the folder of `entities` and `relations`."""
    began = time.monotonic()
    model: PairClassifier
    predict: Callable[[Split], pa.Table]
    if isinstance(options, TrainingOptions):
        trainer, splits = start(options, files, embeddings, word_pairs)
        _check_lengths(trainer.model, splits["train"])
        trainer.fit(checkpoint, report)
        model = trainer.model
        predict = trainer.predictions
        state = trainer.state
        precision = trainer.precision
    else:
        splits = _splits(options, files)
        model = model_class(options.model).create(options, training_labels(splits), splits["train"].examples())
        predict = partial(predict_split, model)
        state = State()
        precision = "float32"
    save_model(model, folder)
    train = splits.pop("train")
    metrics = {}
    majority = max(sorted(train.labels), key=train.labels.__getitem__)
    for name, split in splits.items():
        predictions = predict(split)
        pq.write_table(annotate(predictions, split), folder / f"{name}.parquet", compression="zstd")
        truncated = predictions["truncated"].to_pylist().count(True)
        warn_of_truncation(model, truncated, len(predictions), f"{name} pairs")
        metrics[name] = score(outcomes(predictions), majority) | ({"truncated": truncated} if truncated else {})
    log.info("Trained and scored in %d s", time.monotonic() - began)
    record = {
        "format_version": FORMAT_VERSION,
        "options": options.applicable(),
        "labels": model.labels,
        "majority": majority,
        "training_pairs": train.labels.total(),
        "precision": precision,
        "best_epoch": state.best_epoch,
        "history": state.history,
        "metrics": metrics,
        "retrieval": train.metadata,
        "wordnet": word_pairs and word_pairs.hash,
        "attention": _attention(model, splits.get("dev") or splits.get("test") or train),
    }
    write_json(folder / RECORD, record)
    write_checksums(folder)
    return metrics


def _splits(options: RunOptions, files: Mapping[str, Path]) -> dict[str, Split]:
    return {name: Split(path, options, training=name == "train") for name, path in files.items()}


def _check_lengths(model: Model, train: Split) -> None:
    """Before training, while a limit can still be raised."""
    texts = train.texts()
    chunks = iter(lambda: list(islice(texts, 4096)), [])
    warn_of_truncation(
        model, sum(sum(model.truncated(chunk)) for chunk in chunks), train.labels.total(), "training pairs"
    )


def _word_vectors(options: RunOptions, splits: Mapping[str, Split]) -> NamedVectors | None:
    """Dev and test words are looked up too. That uses no label, and is what a full table of vectors would give."""
    if not (isinstance(options, WordOptions) and options.word_vectors):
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


def _attention(model: PairClassifier, split: Split) -> list[dict[str, Any]]:
    """For the first few examples with several facts: no picking of those that look good."""
    attend = getattr(model, "attention", None)
    examples = [each for each in split.group(0) if len(each.facts) > 1][:3] if attend else []
    return [
        {"premise": each.premise, "hypothesis": each.hypothesis, "label": each.label, **attend(each)}
        for each in examples
        if attend
    ]
