"""`python -m benchmarks.curves FOLDER` makes the workspace of the study `curves`, with seeded samples of the data."""

import os
import shutil
import sys
from pathlib import Path

import pyarrow as pa

from kgnli.pipeline.scaffold import create
from kgnli.retrieval.inputs import read_pairs

_SAMPLES = {
    "snli-train": ("snli/train-partial.jsonl.gz", 4000),
    "snli-test": ("snli/snli_1.0_test.jsonl.gz", 1500),
    "breaking-nli": ("breaking-nli/dataset.jsonl.gz", 1500),
    "scitail-train": ("scitail/train-partial.tsv.gz", 4000),
    "scitail-test": ("scitail/scitail_1.0_test.tsv.gz", 1500),
}


def main(folder: Path) -> None:
    data = Path(os.environ["KGNLI_TEST_DATA"]).absolute()
    create(folder, "empty")
    shutil.copyfile(Path(__file__).with_suffix(".yaml"), folder / "params.yaml")
    (folder / "data").symlink_to(data)
    for name, (file, size) in _SAMPLES.items():
        rows = pa.Table.from_batches(read_pairs(data / file).batches(10_000)).to_pandas().dropna(subset="label")
        sample = rows[["premise", "hypothesis", "label"]].sample(size, random_state=0)
        sample.to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
