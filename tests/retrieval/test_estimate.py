import logging
import re
import time
from pathlib import Path

import numpy as np
import pytest

from kgnli import Retriever
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution import job_estimate
from kgnli.retrieval.execution.job_estimate import JobEstimate, projected_facts
from kgnli.retrieval.index.estimate import Encoding, duration, estimate
from kgnli.retrieval.methods.contextual import ContextualRetriever
from kgnli.retrieval.methods.registry import METHODS
from tests.helpers import SAMPLE, facts_in, sample_pairs, write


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
    in_all = r"In all, about \d+ s for 1 pair\n"
    assert re.fullmatch(
        f"No facts to encode: the 6,001 that the pairs reach are cached\n{in_all}", run("--estimate").out
    )
    assert re.fullmatch(f"No facts to encode\n{in_all}", run("--estimate", "--method", "heuristic").out)


@pytest.mark.parametrize("method", METHODS)
def test_estimating_leaves_no_trace_in_the_facts_or_the_cache(method, tiny_encoder, fresh_cache):
    def retriever():
        return Retriever(SAMPLE / "everyday.csv", method, encoder=tiny_encoder, precision="float32")

    pairs, used = sample_pairs()[:8], retriever()
    told = used.estimate(pairs)
    assert told["total_seconds"] == told["choosing_seconds"] + told["seconds"] + told["retrieving_seconds"]
    assert told["retrieving_seconds"] > 0
    assert retriever().estimate(pairs)["to_encode"] == told["to_encode"]
    assert facts_in(used.augment(pairs)) == facts_in(retriever().augment(pairs))


def test_the_whole_jobs_time_follows_the_time_for_a_pair(hub, tiny_encoder, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def taking(seconds, work):
        loading = [60, 60]  # Some of it is first needed by a later pair.

        def timed(self, pairs):
            clock[0] += seconds * len(pairs) + (loading.pop() if loading else 0)
            return work(self, pairs)

        return timed

    monkeypatch.setattr(job_estimate, "_RUN_PAIRS", 2)
    monkeypatch.setattr(ContextualRetriever, "facts_to_encode", taking(0.1, ContextualRetriever.facts_to_encode))
    monkeypatch.setattr(Engine, "_method_for", lambda engine, *_: engine.method)
    monkeypatch.setattr(Engine, "columns", taking(0.5, Engine.columns))
    rows = [{"question": f"Cat {n}?", "choices": ["a frog", "a fly"]} for n in range(400)]
    told = Retriever(hub, "contextual", encoder=tiny_encoder).estimate(rows)
    assert (told["pairs"], told["sampled"], told["facts"]) == (1200, 128, 2)
    assert (told["choosing_seconds"], told["retrieving_seconds"]) == pytest.approx((120, 600))
    assert str(JobEstimate.of_report(told)).endswith(
        "In all, about 12 min for 1,200 pairs: 2 min to choose facts, 10 min to retrieve (projected from 128 of them)"
    )


@pytest.mark.parametrize("skew", [0.8, 1.1, 1.5])
def test_facts_are_projected_from_a_sample(skew):
    shares = np.arange(1, 200_001) ** -skew
    runs = np.random.default_rng(0).choice(len(shares), (20 * 64, 500), p=shares / shares.sum())
    reached_by = np.bincount(np.concatenate([np.unique(run) for run in runs[:64]]))
    counts = np.bincount(reached_by[reached_by > 0], minlength=65)
    assert projected_facts(counts, 1) == len(np.unique(runs[:64]))
    assert min(projected_facts(counts, 20), len(shares)) == pytest.approx(len(np.unique(runs)), rel=1 / 3)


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
