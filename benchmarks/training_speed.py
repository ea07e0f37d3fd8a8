"""Training as shipped, against the same model on unsorted float32 batches."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measures import Result, best_seconds
from benchmarks.scitail import GLOVE, prepare
from kgnli.nli.options import RunOptions
from kgnli.nli.run import start

# Batches that are timed, taken evenly from an epoch in order of length, so that both contenders get a fair sample.
BATCHES = {"cam": 60, "biecam": 60, "bidcam": 100, "exbert": 12}


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        file, vectors = prepare(data, Path(folder))
        for model, count in BATCHES.items():
            words = {"word_vectors": str(data / GLOVE)} if model != "exbert" else {}
            plain, shipped = best_seconds(
                _work(RunOptions(model=model, precision="float32", **words), file, vectors, count, bucketed=False),
                _work(RunOptions(model=model, **words), file, vectors, count, bucketed=True),
            )
            detail = f"{32 * count / shipped:,.0f} against {32 * count / plain:,.0f} pairs/s"
            yield Result(f"{model}, training speed-up", plain / shipped, detail, at_least=1.5)


def _work(options: RunOptions, file: Path, vectors: Path, count: int, bucketed: bool) -> Callable[[], object]:
    trainer, splits = start(options, {"train": file}, vectors)
    epoch = [
        batch for batch in splits["train"].batches(0, trainer.model.sort_key if bucketed else None) if len(batch) == 32
    ]
    epoch.sort(key=lambda batch: sum(len(each.premise) + len(each.hypothesis) for each in batch))
    batches = [epoch[int((at + 0.5) * len(epoch) / count)] for at in range(count)]
    return lambda: [trainer.step(batch) for batch in batches]
