import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tracemalloc
from pathlib import Path

import faiss
import numpy as np
import pytest
import torch

from kgnli import Retriever
from kgnli.embeddings.hardware import resolve_device
from kgnli.embeddings.text import encoder as encoder_module
from kgnli.embeddings.text import index as index_module
from kgnli.embeddings.text import search as search_module
from kgnli.embeddings.text.bert import is_plain_bert
from kgnli.embeddings.text.encoder import Encoder
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, pin
from kgnli.embeddings.text.index import FactIndex
from kgnli.embeddings.text.search import WholeSearch
from kgnli.io.errors import InputError
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.index.vectors import FactVectors
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import SAMPLE, facts_in, graph_of, write

SENTENCES = ["dog is a animal", "water", "a plant needs light and water to grow", "Cat is a animal", "", "café 😀"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
needs_faiss_gpu = pytest.mark.skipif(not faiss.get_num_gpus(), reason="no CUDA device with faiss-gpu")


@pytest.fixture
def changed(tiny_encoder):
    """A copy of the tiny encoder with other settings in one of its files."""

    def copy(file, **settings):
        path = Path(shutil.copytree(tiny_encoder, "changed"), file)
        path.write_text(json.dumps(json.loads(path.read_text()) | settings))
        return "changed"

    return copy


def assert_equals_the_library(name, device="cpu"):
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(name, device="cpu").encode(SENTENCES, normalize_embeddings=True)
    exact, low = (Encoder(pin(name), each, device).encode(SENTENCES, 64) for each in ("float32", "bfloat16"))
    np.testing.assert_allclose(exact, expected, atol=1e-5)
    assert (low * expected).sum(axis=1).min() > 0.99


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_the_fast_path_equals_the_librarys(tiny_encoder, device):
    for name in (tiny_encoder, DEFAULT_ENCODER):
        assert is_plain_bert(pin(name))
        assert_equals_the_library(name, device)


@pytest.mark.parametrize(
    ("file", "settings"), [("config.json", {"hidden_act": "relu"}), ("tokenizer_config.json", {"do_lower_case": False})]
)
def test_other_models_run_through_the_library(changed, file, settings):
    name = changed(file, **settings)
    assert not is_plain_bert(pin(name))
    assert_equals_the_library(name)


def test_damaged_weights_are_named(changed):
    write(f"{changed('config.json')}/model.safetensors", "rubbish")
    with pytest.raises(InputError, match="'changed' cannot be loaded"):
        Encoder(pin("changed")).encode(["a dog"], 8)


def test_a_query_does_not_wait_for_transformers(tiny_encoder):
    code = "import kgnli, sys; kgnli.Retriever(sys.argv[1], encoder=sys.argv[2]).query('a dog'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, SAMPLE / "everyday.csv", tiny_encoder], text=True)
    assert {"torch", "transformers"} & set(modules.split()) == {"torch"}


def test_neither_its_batch_nor_its_core_changes_a_text(tiny_encoder, monkeypatch, request):
    monkeypatch.setitem(encoder_module._BATCH_TOKENS, "cpu", 40)
    request.addfinalizer(lambda before=torch.get_num_threads(): torch.set_num_threads(before))  # noqa: B008
    torch.set_num_threads(2)
    encoder = Encoder(pin(tiny_encoder), "float32")
    texts = [f"a {animal}" + " is" * count for count in range(5, 12) for animal in ("dog", "cat")]
    for at, together in encoder.pieces(texts):
        ((_, alone),) = encoder.pieces([texts[at]])
        torch.testing.assert_close((together.vectors, together.whole), (alone.vectors, alone.whole))
    alone = [encoder.encode([text], 64)[0] for text in texts]
    np.testing.assert_allclose(encoder.encode(texts, 64), alone, atol=1e-6)
    assert torch.get_num_threads() == 2


@pytest.fixture
def encoded(tiny_encoder, fresh_cache):
    """Some facts' vectors, and how many went through the model. Facts 1 and 2 have one sentence."""
    graphs = GraphUnion([graph_of("cat IsA pet", "dog IsA pet", "dog is-a pet", "frog Eats fly", "sun Gives light")])

    def ensure(*facts, **options):
        vectors = FactVectors(graphs, RetrievalOptions(**{"encoder": tiny_encoder, "precision": "float32"} | options))
        vectors.ensure(np.array(facts))
        return vectors.index.vectors(np.array(facts)).numpy(), vectors.encoded

    return ensure


def test_the_cache_encodes_each_sentence_once_for_each_setting(encoded):
    every = range(5)
    (first, count), (second, more) = encoded(1, 2, 4), encoded(*every)
    assert (count, more) == (2, 2)
    np.testing.assert_array_equal(first, second[[1, 2, 4]])
    assert [encoded(*every, **other)[1] for other in ({}, {"precision": "bfloat16"}, {"max_fact_tokens": 5})] == [
        0,
        4,
        4,
    ]


def test_damage_to_the_cache_is_never_served(encoded, fresh_cache):
    sound, _ = encoded(0, 1, 3)
    (path,) = fresh_cache.glob("vectors/*")
    with sqlite3.connect(path) as database:
        database.execute("UPDATE vectors SET vector = zeroblob(128)")
    np.testing.assert_array_equal(encoded(0, 1, 3)[0], sound)
    path.write_bytes(b"rubbish" * 1000)
    with pytest.raises(InputError, match=r"damaged.*Delete the file"):
        encoded(0)


def test_the_index_searches_only_candidates_and_survives_saving(tmp_path, monkeypatch):
    monkeypatch.setitem(index_module._SCORED_AT_ONCE, "cpu", 2)
    index, axes = FactIndex(9), np.eye(40, dtype=np.float32)
    assert [index.add(axes[[39]]), index.add(axes[[0, 1]])] == [range(1), range(1, 3)]
    index.assign(np.array([1, 3, 5, 8]), np.array([2, 1, 0, 1]))
    parts, mixes = torch.eye(40)[[39, 1, 0]], torch.eye(3)[[2, 0, 1]]
    index.save(tmp_path, {})
    for each in (index, FactIndex.open(tmp_path)[0]):
        assert each.nearest(parts, mixes, np.array([3, 5, 8])) == ([3, 5, 3], [1.0, 1.0, 0.0])
        assert each.missing(np.array([0, 1, 2])).tolist() == [0, 2]
    by_faiss = faiss.IndexFlatIP(40)
    by_faiss.add(axes[[1, 0, 39]])
    assert (tmp_path / "facts.faiss").read_bytes() == faiss.serialize_index(by_faiss).tobytes()


def test_reading_a_few_vectors_leaves_the_others_on_disk(tmp_path):
    index, facts = FactIndex(10_000), np.arange(10_000)
    index.assign(facts, index.add(np.ones((10_000, 100), np.float32)))
    index.save(tmp_path, {})
    for each in (index, FactIndex.open(tmp_path)[0]):
        tracemalloc.start()
        total, (_, peak) = each.vectors(facts[:3]).sum(), tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert (total, peak < 100_000) == (300, True)


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=needs_faiss_gpu)])
@pytest.mark.parametrize("fitting", [700, 5000])
def test_a_gpu_searches_in_blocks_that_fit_and_leaves_a_large_k_to_the_cpu(real, fitting, monkeypatch):
    """Without a GPU, FAISS's CPU index stands in, with the GPU's limits."""

    class StandIn(faiss.IndexFlatIP):
        def search(self, queries, count):
            assert (self.ntotal <= fitting, count <= 2048) == (True, True)
            return super().search(queries, count)

    if not real:
        monkeypatch.setattr(search_module, "_gpu_resources", object)
        monkeypatch.setattr(faiss, "index_cpu_to_gpu", lambda *_: StandIn(8), raising=False)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (fitting * 4 * 32, 0))
    vectors = np.random.default_rng(0).integers(-99, 99, (3000, 8)).astype(np.float32)
    vectors[2900] = vectors[0]
    index, facts = FactIndex(3000), np.arange(3000)
    index.assign(facts, index.add(vectors))
    on_gpu, on_cpu = (WholeSearch(index, facts, exact=True, on_gpu=each) for each in (True, False))
    for count in (1, 10, 900, 2500):
        np.testing.assert_array_equal(on_gpu.nearest(vectors[:5], count), on_cpu.nearest(vectors[:5], count))
    assert on_gpu._on_gpu.ntotal


@needs_gpu
@pytest.mark.parametrize("method", ["contextual", "dense", "hybrid"])
def test_a_gpu_retrieves_the_cpus_facts(tiny_encoder, method):
    ours, theirs = (
        facts_in(
            Retriever(
                SAMPLE / "everyday.csv", method, encoder=tiny_encoder, precision="float32", device=device
            ).augment(SAMPLE / "dev.jsonl")
        )
        for device in ("cuda", "cpu")
    )
    assert ours == theirs


def test_an_absent_device_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(InputError, match="`cuda` was asked for"):
        resolve_device("cuda")
    with pytest.raises(InputError, match="`cuda` was asked for"):
        Retriever(SAMPLE / "everyday.csv", "heuristic", device="cuda")


def test_threads_keep_within_a_quota():
    script = "import loky, torch; from kgnli.embeddings.hardware import resolve_device; "
    script += (
        "torch.set_num_threads(4); loky.cpu_count = lambda: 3; resolve_device('cpu'); print(torch.get_num_threads())"
    )
    variables = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables).strip() == b"3"
