import logging
import time
from pathlib import Path

import numpy as np
import pytest

from kgnli import Retriever
from kgnli.retrieval.index.estimate import Encoding, duration, estimate
from tests.helpers import write


@pytest.fixture
def hub():
    return write(
        "hub.tsv", "".join(f"dog\tLikes\tthing{n}\n" for n in range(6000)) + "cat\tIsA\tpet\nfrog\tEats\tfly\n"
    )


def test_it_counts_what_is_reached_and_not_cached_and_writes_nothing(cli, hub, tiny_encoder, fresh_cache):
    def run(*more):
        pairs = write("pairs.csv", "premise,hypothesis\na dog,a cat\n")
        return cli(
            "augment", pairs, "--kg", hub, "--encoder", tiny_encoder, "--method", "contextual", "-o", "o.parquet", *more
        )

    Retriever(hub, "contextual", encoder=tiny_encoder).query("cat")
    told = run("--estimate", "--json").json
    assert (told["facts"], told["to_encode"], told["index_bytes"]) == (6001, 6000, 6001 * 32 * 4)
    assert not Path("o.parquet").exists()
    assert "6,000 facts to encode, of the 6,001 that the pairs reach: about " in run().err
    assert sum(path.stat().st_size for path in fresh_cache.glob("vectors/*")) == pytest.approx(
        told["cache_bytes"], rel=0.3
    )
    assert run("--estimate").out == "No facts to encode: the 6,001 that the pairs reach are cached\n"
    assert run("--estimate", "--method", "heuristic").out == "No facts to encode\n"


def test_a_little_work_is_not_announced(hub, tiny_encoder, fresh_cache, caplog):
    with caplog.at_level(logging.INFO, "kgnli"):
        Retriever(hub, "contextual", encoder=tiny_encoder).query("cat")
    assert ("Encoder:" in caplog.text, "to encode" in caplog.text) == (True, False)


@pytest.mark.parametrize("workers", [1, 4])
def test_the_time_follows_the_measured_rate_without_the_loading(workers, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def run(chunks):
        clock[0] += 0.002 * len(chunks[0]) + (0 if clock[0] else 60)
        return (np.zeros((len(chunk), 384), np.float32) for chunk in chunks)

    told = estimate(3_000_000, np.arange(1_000_000), Encoding(run, workers), 2048)
    assert told.seconds == pytest.approx(2000 / workers)
    assert str(told).endswith("1.66GB in the cache and 4.61GB for the index")


def test_durations_read_well():
    assert [*map(duration, (0.2, 45, 600, 9000))] == ["1 s", "45 s", "10 min", "2.5 hours"]
