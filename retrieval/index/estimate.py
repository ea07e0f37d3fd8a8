"""What encoding will cost, told before it starts."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from kgnli.embeddings.text.cache import ROW_OVERHEAD
from kgnli.embeddings.text.encoder import Vectors
from kgnli.kg.arrays import Ids

_LONG_ENOUGH_SECONDS = 0.5


class Encoding(NamedTuple):
    """Who encodes: `run` takes chunks of facts and gives their vectors in order, `at_once` chunks at a time."""

    run: Callable[[Iterable[Ids]], Iterator[Vectors]]
    at_once: int = 1


class Estimate(NamedTuple):
    facts: int  # That the pairs can reach.
    to_encode: int  # Distinct sentences that are not cached.
    seconds: float
    cache_bytes: int  # Added to the cache.
    index_bytes: int

    def __str__(self) -> str:
        if not self.to_encode:
            return "No facts to encode" + f": the {self.facts:,} that the pairs reach are cached" * bool(self.facts)
        cache, index = (tqdm.format_sizeof(size, "B") for size in (self.cache_bytes, self.index_bytes))
        return (
            f"{self.to_encode:,} facts to encode, of the {self.facts:,} that the pairs reach: "
            f"about {duration(self.seconds)}, and {cache} in the cache and {index} for the index"
        )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} hours"


def estimate(reached: int, uncached: Ids, encoding: Encoding, chunk: int, more: int = 0) -> Estimate:
    """From random samples of the facts, which grow until one takes long enough to time. `more` are like them."""
    rng = np.random.default_rng(0)

    def sample(size: int) -> tuple[float, int]:
        began = time.perf_counter()
        first, *_ = encoding.run(rng.choice(uncached, (encoding.at_once, size)))
        return time.perf_counter() - began, first[0].nbytes

    size, (_, row) = 128, sample(1)  # The first loads the model.
    while (seconds := sample(size)[0]) < _LONG_ENOUGH_SECONDS and size < min(chunk, len(uncached)):
        size *= 2
    count = len(uncached) + more
    seconds *= count / (size * encoding.at_once)
    return Estimate(reached, count, seconds, count * (row + ROW_OVERHEAD), reached * row)
