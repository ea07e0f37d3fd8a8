"""A scratch workspace with its own cache, whose stages run one by one as DVC runs them."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measures import KGNLI, Cost, cost
from kgnli.pipeline.params import NOUNS
from kgnli.pipeline.scaffold import create


@contextmanager
def workspace(**sections: object) -> Iterator[tuple[Path, Callable[[str], Cost]]]:
    with tempfile.TemporaryDirectory() as name:
        create(folder := Path(name, "workspace"), "empty")
        (folder / "params.yaml").write_text(json.dumps({section: {} for section in NOUNS} | sections))

        def stage(address: str) -> Cost:
            cache = Path(name, "cache", address.partition("@")[2])  # No retrieval gains from another's work.
            return cost(KGNLI, "stage", cwd=folder, DVC_STAGE=address, KGNLI_CACHE=cache)

        stage("check")
        yield folder, stage
