"""Pairs are read in int8 by the default encoder, on CPUs that have the instructions."""

import json

import pyarrow.parquet as pq
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kgnli import Retriever
from kgnli.embeddings.text.encoder import Encoder
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, pin
from kgnli.embeddings.text.linear import Int8Linear, Linear, has_int8_products
from kgnli.retrieval.augmented.schema import METADATA_KEY
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import SAMPLE, sample_pairs

pytestmark = pytest.mark.skipif(not has_int8_products(), reason="no VNNI")

KG = SAMPLE / "science.tsv"
UNLIKE_THE_SAMPLE = ["Где родился капитан?", "船长 出生 在 哪里", "1234 5678 9.99", "def f(x): return x[0]", "!!!", "a"]


def wholes(encoder, texts, int8):
    found = dict(encoder.pieces(texts, int8))
    return torch.stack([found[at].whole for at in range(len(texts))])


@given(st.integers(0, 1000), st.booleans(), st.sampled_from([torch.float32, torch.bfloat16]))
def test_a_layer_is_near_the_exact_one_though_some_channels_are_large(seed, gelu, dtype):
    torch.manual_seed(seed)
    exact = Linear((torch.randn(48, 64) / 8).to(dtype), torch.randn(48).to(dtype), gelu)
    sample, states = (torch.randn(2, 200, 64) * torch.tensor([20.0] * 2 + [1.0] * 62)).to(dtype)
    expected = exact(states).float()
    assert (Int8Linear(exact, sample)(states) - expected).norm() < 0.05 * expected.norm()


def test_an_input_past_the_range_is_clipped_and_keeps_its_sign():
    layer = Int8Linear(Linear(torch.eye(16), torch.zeros(16)), torch.ones(1, 16))
    assert layer(torch.tensor([[100.0, -100.0] * 8]))[0, :2].tolist() == pytest.approx([1.3, -1.3], abs=0.02)


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_any_text_stays_near_its_exact_vector_whatever_its_batch(precision):
    encoder = Encoder(pin(DEFAULT_ENCODER), precision, "cpu")
    texts = [*map(" ".join, sample_pairs()[:20]), *UNLIKE_THE_SAMPLE]
    together = wholes(encoder, texts, int8=True)
    cosines = (together * wholes(encoder, texts, int8=False)).sum(dim=1)
    assert 0.97 < cosines.min() < 0.9999
    assert cosines.mean() > 0.99
    assert (wholes(encoder, texts[3:4], int8=True) @ together[3]).item() > 0.999


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, True),
        ({"int8_pairs": False}, False),
        ({"precision": "float32"}, False),
        ({"precision": "float32", "int8_pairs": True}, True),
        ({"method": "dense"}, False),
    ],
)
def test_a_file_records_it_and_gives_the_options_that_repeat_its_scores(options, expected):
    pairs = sample_pairs()[:1]
    Retriever(KG, device="cpu", **options).write(pairs, "out.parquet")
    metadata = json.loads(pq.read_schema("out.parquet").metadata[METADATA_KEY])
    assert metadata["encoder"].get("int8_pairs", False) == expected
    again = Retriever(KG, **RetrievalOptions.as_built(metadata, str, "cpu").params())
    (written,) = pq.read_table("out.parquet")["knowledge"].to_pylist()
    assert [fact.score for fact in again.query(*pairs[0])] == pytest.approx([fact["score"] for fact in written])


def test_a_file_records_the_workers_int8_though_the_gathering_machine_has_none(monkeypatch):
    pairs = sample_pairs()[:3]
    Retriever(KG, device="cpu").write(pairs, "one.parquet")
    monkeypatch.setattr("kgnli.embeddings.text.encoder.has_int8_products", lambda: False)
    Retriever(KG, device="cpu", workers=2).write(pairs, "many.parquet")
    one, many = (json.loads(pq.read_schema(f"{name}.parquet").metadata[METADATA_KEY]) for name in ("one", "many"))
    assert many["encoder"]["int8_pairs"]
    assert many == one


def test_a_file_from_before_int8_is_repeated_without_it():
    encoder = Encoder(pin(DEFAULT_ENCODER), device="cpu").describe()
    options = RetrievalOptions.as_built({"params": {"precision": "auto"}, "encoder": encoder}, str, "cpu")
    Retriever(KG, **options.params()).write(sample_pairs()[:1], "out.parquet")
    assert json.loads(pq.read_schema("out.parquet").metadata[METADATA_KEY])["encoder"] == encoder


def test_another_encoder_is_never_quantised(tiny_encoder):
    assert not Encoder(pin(tiny_encoder), device="cpu").has_int8
