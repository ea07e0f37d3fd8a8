"""Interruptions, full disks, damage and shared caches, met as a user meets them."""

import resource
import signal
import subprocess
from contextlib import contextmanager
from itertools import count

import numpy as np
import pandas as pd
import pytest

from kgnli import InputError, Retriever
from kgnli.embeddings.text import cache as cache_module
from kgnli.embeddings.text.encoder import Encoder
from kgnli.retrieval.index import vectors as vectors_module
from tests.helpers import SAMPLE, facts_in, write

KG, PAIRS = SAMPLE / "everyday.csv", SAMPLE / "dev.jsonl"


@pytest.fixture
def retriever(tiny_encoder, fresh_cache):
    return lambda: Retriever(KG, "contextual", encoder=tiny_encoder, precision="float32")


@contextmanager
def disk_full_after(size):
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_encoding_goes_on_from_what_was_saved(retriever, monkeypatch):
    monkeypatch.setattr(vectors_module, "_ENCODED_AT_ONCE", 20)
    encode, seen, calls = Encoder.encode, [], count()

    def interrupted(self, sentences, cut):
        if next(calls) == 2:
            raise KeyboardInterrupt
        seen.extend(sentences)
        return encode(self, sentences, cut)

    monkeypatch.setattr(Encoder, "encode", interrupted)
    with pytest.raises(KeyboardInterrupt):
        retriever().augment(PAIRS)
    first = len(seen)
    retriever().augment(PAIRS)
    assert 0 < first < len(seen) == len(set(seen))


def test_vectors_are_saved_while_encoding_goes_on(fresh_cache, monkeypatch):
    """A kill leaves no time to save."""
    monkeypatch.setattr(cache_module, "_SAVE_EVERY_SECONDS", 0)
    cache, keys = cache_module.VectorCache("0" * 32), cache_module.keys_of(["a", "b"])
    with cache.open() as writer, cache.open() as reader:
        writer.write(keys[1:], np.ones((1, 3), np.float32))
        assert [(found.tolist(), vectors.tolist()) for found, vectors in reader.read(keys)] == [([1], [[1, 1, 1]])]


def test_two_processes_share_a_cold_cache(tiny_encoder, fresh_cache):
    command = ["kgnli", "augment", PAIRS, "--kg", KG, "--encoder", tiny_encoder, "--precision", "float32", "-o"]
    both = [subprocess.Popen([*command, name]) for name in ("a.parquet", "b.parquet")]
    assert [process.wait() for process in both] == [0, 0]
    assert facts_in(pd.read_parquet("a.parquet")) == facts_in(pd.read_parquet("b.parquet"))
    assert len(list((fresh_cache / "graphs").iterdir())) == 1


def test_a_full_disk_at_each_step_is_named_and_harms_nothing(retriever, tmp_path):
    earlier = write("out/facts.parquet", "")
    pd.DataFrame({"knowledge": ["earlier"]}).to_parquet(earlier)
    before = earlier.read_bytes()
    with disk_full_after(1000), pytest.raises(InputError, match=r"graphs.*cannot be written.*free space"):
        retriever()
    ready = retriever()
    with disk_full_after(1000), pytest.raises(InputError, match=r"vector cache cannot be used.*free space"):
        ready.write(PAIRS, earlier)
    expected = facts_in(ready.augment(PAIRS))
    with disk_full_after(1000), pytest.raises(InputError, match=r"facts\.parquet: cannot be written.*free space"):
        ready.write(PAIRS, earlier)
    assert (earlier.read_bytes(), list(tmp_path.rglob("*.partial"))) == (before, [])
    assert facts_in(retriever().augment(PAIRS)) == expected


def test_a_damaged_graph_in_the_cache_is_read_again(fresh_cache, caplog):
    expected = facts_in(Retriever(KG, "heuristic").augment(PAIRS))
    (stored,) = fresh_cache.glob("graphs/*/facts.arrow")
    stored.write_bytes(stored.read_bytes()[:-400] + bytes(400))
    assert facts_in(Retriever(KG, "heuristic").augment(PAIRS)) == expected
    assert "damaged" in caplog.text
