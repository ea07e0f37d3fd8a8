import sqlite3

import faiss
import numpy as np
import pytest
import torch

from embeddings.hardware import resolve_device
from embeddings.text import index as index_module
from embeddings.text.cache import VectorCache
from embeddings.text.encoder import Encoder
from embeddings.text.hub import pin
from embeddings.text.index import FactIndex
from kgio.errors import InputError

SENTENCES = ["dog is a animal", "water", "a plant needs light and water to grow", "cat is a animal"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def gathered(batches):
    found = {at: vector for batch, vectors in batches for at, vector in zip(batch, vectors, strict=True)}
    return np.stack([found[at] for at in range(len(found))])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_the_fast_path_equals_the_librarys(tiny_encoder, device):
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(tiny_encoder, device="cpu").encode(SENTENCES, normalize_embeddings=True)
    exact, low = (
        gathered(Encoder(pin(tiny_encoder), each, device).encode(SENTENCES, 64)) for each in ("float32", "bfloat16")
    )
    np.testing.assert_allclose(exact, expected, atol=1e-5)
    assert (low * expected).sum(axis=1).min() > 0.99


def test_padding_changes_no_texts_pieces(tiny_encoder):
    encoder, texts = Encoder(pin(tiny_encoder), "float32"), ["a dog" + " is" * count for count in range(5, 12)]
    for at, together in encoder.pieces(texts):
        ((_, alone),) = encoder.pieces([texts[at]])
        torch.testing.assert_close((together.vectors, together.whole), (alone.vectors, alone.whole))
    alone = [gathered(encoder.encode([text], 64))[0] for text in texts]
    np.testing.assert_allclose(gathered(encoder.encode(texts, 64)), alone, atol=1e-6)


def test_the_cache_encodes_each_sentence_once_for_each_setting(tiny_encoder, fresh_cache):
    def encoded(sentences, precision="float32", cut=64):
        cache = VectorCache(Encoder(pin(tiny_encoder), precision), cut)
        return gathered(cache.vectors(sentences)), cache.encoded

    (first, count), (second, more) = encoded(SENTENCES[:2]), encoded(SENTENCES[::-1])
    assert (count, more) == (2, 2)
    np.testing.assert_array_equal(first, second[::-1][:2])
    assert [encoded(SENTENCES)[1], encoded(SENTENCES, "bfloat16")[1], encoded(SENTENCES, cut=5)[1]] == [0, 4, 4]


def test_damage_to_the_cache_is_never_served(tiny_encoder, fresh_cache):
    cache = VectorCache(Encoder(pin(tiny_encoder), "float32"), 64)
    sound = gathered(cache.vectors(SENTENCES))
    with sqlite3.connect(cache.path) as database:
        database.execute("UPDATE vectors SET vector = zeroblob(128)")
    np.testing.assert_array_equal(gathered(cache.vectors(SENTENCES)), sound)
    cache.path.write_bytes(b"rubbish" * 1000)
    with pytest.raises(InputError, match=r"damaged.*Delete the file"):
        gathered(cache.vectors(SENTENCES))


def test_the_index_searches_only_candidates_and_survives_saving(tmp_path, monkeypatch):
    monkeypatch.setattr(index_module, "_SCORED_AT_ONCE", 2)
    index = FactIndex(9)
    index.add(np.eye(40, dtype=np.float32)[[39, 0, 1]])
    index.assign(np.array([1, 3, 5, 8]), np.array([2, 1, 0, 1]))
    queries = torch.eye(40)[[0, 39, 1]]
    index.save(tmp_path, {})
    for each in (index, FactIndex.open(tmp_path)[0]):
        assert each.nearest(queries, np.array([3, 5, 8])) == ([3, 5, 3], [1.0, 1.0, 0.0])
        assert each.missing(np.array([0, 1, 2])).tolist() == [0, 2]
    assert faiss.read_index(str(tmp_path / "facts.faiss")).ntotal == 3


def test_the_faiss_gpu_search_breaks_ties_as_the_cpu_does(monkeypatch):
    """FAISS's CPU search stands in, as it has the same signature and result."""
    monkeypatch.setattr(faiss, "knn_gpu", lambda _, *arguments, metric: faiss.knn(*arguments, metric=metric))
    scores, places = index_module._search_faiss_gpu(None, torch.eye(3)[:2], torch.eye(3)[[1, 0, 0, 1, 2]])
    assert (scores.tolist(), places.tolist()) == ([1.0, 1.0], [1, 0])


def test_an_absent_device_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(InputError, match="`cuda` was asked for"):
        resolve_device("cuda")
