"""`kgnli query` from an empty cache, over the same query again. The encoder has been downloaded."""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measures import CONCEPTNET, KGNLI, Result, cost

_ROUNDS = 3


def cold_and_warm(kg: Path, question: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        query = KGNLI, "query", question, "--kg", kg
        return [cost(*query, cwd=Path(folder), KGNLI_CACHE=folder).seconds for _ in range(2)]


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        films = Path(folder, "films.tsv")
        with gzip.open(data / "metaqa/kb.tsv.gz", "rb") as file:
            films.write_bytes(b"".join(file.readlines()[:50_000]))
        for name, kg, question, target in (
            ("50,000 facts of MetaQA", films, "Who directed Kismet?", 2),
            ("510,000 facts of ConceptNet", data / CONCEPTNET, "What is a knife used for?", 5),
        ):
            cold, warm = np.median([cold_and_warm(kg, question) for _ in range(_ROUNDS)], axis=0)
            yield Result(f"A first answer on {name}", cold / warm, f"{cold:.2f} against {warm:.2f} s", below=target)
