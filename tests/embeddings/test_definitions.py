"""An encoder's vectors are those that sentence-transformers gives, however the model is put together."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

from kgnli import InputError, Retriever
from kgnli.embeddings.hardware import resolve_device
from kgnli.embeddings.text.bert import is_plain_bert
from kgnli.embeddings.text.encoder import Encoder
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, pin
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import write

TEXTS = ["a dog drinks water", "Café water", "a plant needs light and water to grow"]


def saved(folder, pooling="mean", dense=False, **settings):
    torch.manual_seed(0)
    modules = [Transformer(folder), Pooling(32, pooling), *[Dense(32, 12)] * dense]
    SentenceTransformer(modules=modules, device="cpu", **settings).save("model")
    return "model"


def edit(name, change):
    content = json.loads(Path(name).read_text())
    change(content)
    Path(name).write_text(json.dumps(content))


def assert_same(name, **options):
    ours, theirs = Encoder(pin(name), "float32", **options), SentenceTransformer(name, device="cpu")
    for own, other, prefix in (
        (ours.encode(TEXTS, 64), theirs.encode_document, "passage_prefix"),
        (ours.encode_queries(TEXTS), theirs.encode_query, "query_prefix"),
    ):
        np.testing.assert_allclose(own, other(TEXTS, prompt=options.get(prefix), normalize_embeddings=True), atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "is_fast"),
    [
        ({"pooling": "cls"}, True),
        ({"pooling": "max"}, False),
        ({"pooling": "cls", "dense": True}, False),
        ({"prompts": {"query": "water ", "document": "light "}}, True),
    ],
)
def test_pooling_dense_layers_and_prompts(tiny_encoder, settings, is_fast):
    assert_same(name := saved(tiny_encoder, **settings))
    assert is_plain_bert(pin(name)) == is_fast


def test_accents_prefixes_and_a_sparse_config(tiny_encoder):
    edit(
        f"{shutil.copytree(tiny_encoder, 'accents')}/tokenizer_config.json", lambda own: own.update(strip_accents=False)
    )
    assert_same("accents")
    edit(f"{shutil.copytree(tiny_encoder, 'sparse')}/config.json", lambda own: own.pop("layer_norm_eps"))
    assert_same("sparse", query_prefix="query: ", passage_prefix="passage: ")


def test_another_function_has_other_cached_vectors(tiny_encoder):
    model = pin(saved(tiny_encoder, "cls"))
    encoders = Encoder(model), Encoder(model, pooling="mean"), Encoder(model, passage_prefix="passage: ")
    assert len({each.fingerprint(64) for each in encoders}) == 3


def test_the_recorded_revision_is_the_one_that_is_loaded(monkeypatch):
    metadata = Retriever(write("kg.csv", "dog,IsA,pet\n")).engine.metadata()
    assert RetrievalOptions.as_built(metadata, str, "cpu").revision == pin(DEFAULT_ENCODER).revision
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"at revision 0{40}"):
        pin(DEFAULT_ENCODER, "0" * 40)


def test_no_kernel_is_fetched_and_apples_gpu_can_be_asked_for(monkeypatch):
    assert os.environ["USE_HUB_KERNELS"] == "NO"
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert resolve_device("mps") == "mps"
