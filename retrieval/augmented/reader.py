"""Finding examples in an augmented file without reading all of it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kgnli.retrieval.augmented.schema import open_augmented


def rows(path: Path) -> Iterator[dict[str, Any]]:
    for batch in open_augmented(path)[0].iter_batches(4):
        yield from batch.to_pylist()


def find_row(path: Path, example_id: str) -> dict[str, Any] | None:
    file, _ = open_augmented(path)
    for group in range(file.num_row_groups):
        ids = file.read_row_group(group, ["id"])["id"].to_pylist()
        if example_id in ids:
            row: dict[str, Any] = file.read_row_group(group).slice(ids.index(example_id), 1).to_pylist()[0]
            return row
    return None
