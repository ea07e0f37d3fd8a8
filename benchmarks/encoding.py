"""Encoding a random sample of ConceptNet's facts, against `SentenceTransformer.encode` with its defaults."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from benchmarks.measures import CONCEPTNET, Result, best_seconds, graph
from kgnli.embeddings.hardware import resolve_precision
from kgnli.embeddings.text.encoder import Encoder
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, loading, pin

SAMPLES = {DEFAULT_ENCODER: 4000, "google-bert/bert-base-uncased": 800}
TARGETS = {"float32": dict.fromkeys(SAMPLES, 1.5), "bfloat16": dict(zip(SAMPLES, (5, 4), strict=True))}


def run(data: Path) -> Iterator[Result]:
    for name, count in SAMPLES.items():
        yield from _compare(name, random_facts(data, count))


def random_facts(data: Path, count: int) -> list[str]:
    facts = graph(data, CONCEPTNET)
    return facts.facts(np.random.default_rng(0).choice(len(facts), count, replace=False))["sentence"].to_pylist()


def library_model(name: str = DEFAULT_ENCODER) -> SentenceTransformer:
    with loading(name):
        return SentenceTransformer(name, device="cpu")


def _compare(name: str, sentences: list[str]) -> Iterator[Result]:
    library, fastest = library_model(name), resolve_precision("auto", "cpu")
    encoders = {precision: Encoder(pin(name), precision, "cpu") for precision in ("float32", fastest)}
    reference = library.encode(sentences, normalize_embeddings=True)
    cosines = {key: (encoder.encode(sentences, 64) * reference).sum(axis=1) for key, encoder in encoders.items()}
    contenders = (partial(encoder.encode, sentences, 64) for encoder in encoders.values())
    baseline, *times = best_seconds(partial(library.encode, sentences), *contenders)
    weights = sum(each.numel() for each in library[0].auto_model.encoder.parameters() if each.dim() == 2)
    operations = 2 * weights * sum(map(len, library.tokenizer(sentences)["input_ids"]))
    for precision, seconds in zip(encoders, times, strict=True):
        label, peak = f"{name.partition('/')[2]}, {precision}", _peak(getattr(torch, precision))
        rates = f"{len(sentences) / seconds:,.0f} against {len(sentences) / baseline:,.0f} facts/s"
        yield Result(f"{label}, speed-up", baseline / seconds, rates, at_least=TARGETS[precision][name])
        most = f"{peak / 1e9:.0f} GFLOP/s, which would be a speed-up of {baseline * peak / operations:.2f}"
        yield Result(f"{label}, share of the matrix-multiply peak", operations / seconds / peak, most)
        found = cosines[precision]
        yield Result(f"{label}, least cosine to float32", found.min(), f"mean {found.mean():.5f}", at_least=0.99)


def _peak(dtype: torch.dtype) -> float:
    """Operations per second, in the best of many products of square matrices."""
    squares = [torch.randn(size, size).to(dtype) for size in (1024, 2048)]
    times = best_seconds(*(partial(torch.mm, square, square) for square in squares), rounds=10)
    return max(2 * len(square) ** 3 / seconds for square, seconds in zip(squares, times, strict=True))
