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
from kgnli.embeddings.text.definition import definition_of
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


@pytest.mark.parametrize(
    ("folder", "card", "prefixes"),
    [
        ("e5-small-v2", "", ("query: ", "passage: ")),
        ("tuned", "---\nbase_model: intfloat/multilingual-e5-base\n---", ("query: ", "passage: ")),
        ("nomic-embed-text-v1.5", "", ("search_query: ", "search_document: ")),
        ("run-3e5-small", "It beats e5-small.", ("", "")),
    ],
)
def test_a_family_that_was_trained_with_prefixes_gets_them(tiny_encoder, folder, card, prefixes):
    write(f"{shutil.copytree(tiny_encoder, folder)}/README.md", card)
    encoder = Encoder(pin(folder))
    assert (encoder.query_prefix, encoder.passage_prefix) == prefixes
    assert Encoder(pin(folder), query_prefix="").query_prefix == ""


def test_without_the_hub_a_missing_file_is_not_guessed_at(tiny_encoder, tmp_path, monkeypatch):
    commit = "a" * 40
    snapshot = shutil.copytree(saved(tiny_encoder, "cls"), tmp_path / f"hub/models--some--model/snapshots/{commit}")
    write("hub/models--some--model/refs/main", commit)
    (snapshot / "modules.json").unlink()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"hub cannot be reached.*modules\.json"):
        Encoder(pin("some/model"))


def test_a_long_fact_is_encoded_whole_or_the_cut_is_announced(tiny_encoder, caplog):
    def scores(words):
        facts = write(f"{words}.txt", "".join(f"{'water ' * words}{last}.\n" for last in ("dog", "plant")))
        return {
            fact.score for fact in Retriever(facts, "dense", encoder=tiny_encoder, precision="float32").query("dog")
        }

    assert len(scores(100)) == 2
    assert "longer than the encoder's limit" not in caplog.text
    scores(600)
    assert "longer than the encoder's limit or `max_fact_tokens`: 2" in caplog.text


def test_no_vector_is_cached_under_the_hash_of_other_weights(tiny_encoder):
    encoder = Encoder(pin(str(shutil.copytree(tiny_encoder, "model"))), "float32")
    weights = Path("model/model.safetensors")
    original = weights.read_bytes()
    weights.write_bytes(original[:-4] + bytes([1, 2, 3, 4]))
    with pytest.raises(InputError, match="changed while it was read"):
        encoder.encode(TEXTS, 64)
    weights.write_bytes(original)
    assert encoder.encode(TEXTS, 64).shape == (3, 32)


def test_a_process_forked_after_cuda_started_uses_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_is_in_bad_fork", lambda: True)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(InputError, match="spawn"):
        resolve_device("cuda")


def test_e5_from_the_hub_has_its_prefixes_also_without_the_network(monkeypatch):
    for is_offline in (False, True):
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", is_offline)
        definition_of.cache_clear()
        encoder = Encoder(pin("intfloat/e5-small-v2"))
        assert (encoder.query_prefix, encoder.passage_prefix) == ("query: ", "passage: ")
