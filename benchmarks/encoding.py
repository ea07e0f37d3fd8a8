"""Encoding a random sample of ConceptNet's facts, against `SentenceTransformer.encode` with its defaults."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks.measuring import CONCEPTNET, Result, best_seconds, graph
from embeddings.hardware import resolve_device, resolve_precision
from embeddings.text.encoder import Encoder
from embeddings.text.hub import DEFAULT_ENCODER, loading, pin

SAMPLES = {DEFAULT_ENCODER: 4000, "google-bert/bert-base-uncased": 800}
TARGETS = {"float32": 1.5, "bfloat16": 2.5}


def run(data: Path) -> Iterator[Result]:
    facts = graph(data, CONCEPTNET)
    for name, count in SAMPLES.items():
        rows = np.random.default_rng(0).choice(len(facts), count, replace=False)
        yield from _compare(name, facts.facts(rows)["sentence"].to_pylist())


def _compare(name: str, sentences: list[str]) -> Iterator[Result]:
    with loading(name):
        library = SentenceTransformer(name)
    precisions = dict.fromkeys(("float32", resolve_precision("auto", resolve_device("auto"))))
    encoders = [Encoder(pin(name), precision) for precision in precisions]
    vectors = {}

    def ours(encoder: Encoder) -> None:
        batches = list(encoder.encode(sentences, 64))
        order = np.argsort([at for batch, _ in batches for at in batch])
        vectors[encoder.precision] = np.concatenate([part for _, part in batches])[order]

    for encoder in encoders:
        encoder.load()
    baseline, *times = best_seconds(
        lambda: vectors.update(library=library.encode(sentences)), *(lambda each=each: ours(each) for each in encoders)
    )
    reference = vectors["library"] / np.linalg.norm(vectors["library"], axis=1, keepdims=True)
    for precision, seconds in zip(precisions, times, strict=True):
        label, cosines = f"{name.partition('/')[2]}, {precision}", (vectors[precision] * reference).sum(axis=1)
        rates = f"{len(sentences) / seconds:,.0f} against {len(sentences) / baseline:,.0f} facts/s"
        yield Result(f"{label}, speed-up", baseline / seconds, rates, at_least=TARGETS[precision])
        yield Result(f"{label}, least cosine to float32", cosines.min(), f"mean {cosines.mean():.5f}", at_least=0.99)
