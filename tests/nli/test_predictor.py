"""Finished runs: what they show, what they cut, and what they refuse to load."""

import json
import logging
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
import torch

from kgnli import Classifier, InputError, Retriever
from kgnli.nli.checkpoint import read_checkpoint, write_checkpoint
from kgnli.nli.models import layers
from kgnli.nli.models.registry import run_options
from kgnli.nli.predictor import Predictor, StoredSplit
from kgnli.nli.run import start, train_run
from kgnli.nli.saved import load_model
from kgnli.nli.splits import Split
from kgnli.retrieval.engine import pairs_of
from tests.helpers import SAMPLE, write
from tests.nli.made_up import small

LONG = "a dog runs " * 100


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A retriever, and the files that it wrote."""
    folder, retriever = tmp_path_factory.mktemp("sample"), Retriever(SAMPLE / "everyday.csv", "bm25", k=4)
    for split, source in (("train", "dev"), ("test", "test")):
        retriever.write(SAMPLE / f"{source}.jsonl", folder / f"{split}.parquet")
    return retriever, {split: folder / f"{split}.parquet" for split in ("train", "test")}


@pytest.mark.parametrize("knowledge", ["retrieved", "none", "shuffled"])
@pytest.mark.parametrize("model", ["aligned_esim", "exbert"])
def test_it_shows_the_facts_behind_a_stored_prediction(sample, model, knowledge, tiny_encoder, tmp_path):
    (retriever, files), options = sample, small(model, tiny_encoder, epochs=1, knowledge=knowledge, k=2, seed=3)
    train_run(options, files, None, tmp_path)
    stored, trained_on = pq.read_table(tmp_path / "test.parquet"), Split(files["test"], options).group(0)
    engine = retriever.engine if knowledge != "none" else None
    predictor = Predictor(load_model(tmp_path), engine, {"test": StoredSplit(stored, 3)})
    assert any(each.facts for each in trained_on) == (knowledge != "none")
    for at in range(0, len(stored), 6):
        (found,) = predictor.predict([pairs_of(stored)[at]], attention=True, split="test")
        seen = [fact.sentence for fact in trained_on[at].facts]
        assert [fact["sentence"] for fact in found["knowledge"]] == seen
        assert found["probabilities"] == pytest.approx(dict(stored["probabilities"][at].as_py()), abs=1e-5)
        assert ("attention" in found) == (model == "exbert" and bool(seen))


@pytest.mark.parametrize(("model", "limit"), [("esim", "256 words of each side"), ("bert", "128 tokens of a pair")])
def test_a_model_that_cuts_text_says_so_everywhere(model, limit, sample, tiny_encoder, tmp_path, caplog):
    pairs = [(LONG, "a dog", "entailment"), ("a dog", "a cat", "neutral")]
    sample[0].write(pairs, "long.parquet")
    files = dict.fromkeys(("train", "test"), Path("long.parquet"))
    with caplog.at_level(logging.WARNING, "kgnli"):
        assert train_run(small(model, tiny_encoder, epochs=1), files, None, tmp_path)["test"]["truncated"] == 1
        trained = load_model(tmp_path)
        assert Classifier(trained, None).predict(pairs)["truncated"].tolist() == [True, False]
    for noun in ("training pairs", "test pairs", "pairs"):
        assert f"1 of 2 {noun} were truncated: the model reads {limit}" in caplog.text
    assert pd.read_parquet("test.parquet")["truncated"].tolist() == [True, False]
    assert [each["truncated"] for each in Predictor(trained, None).predict([pair[:2] for pair in pairs])] == [
        True,
        False,
    ]


def test_a_damaged_or_later_run_is_refused(sample, tmp_path):
    train_run(small("esim", None, epochs=1), sample[1], None, tmp_path)
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"1234")
    with pytest.raises(InputError, match=r"model\.safetensors.*damaged.*dvc repro"):
        load_model(tmp_path)
    write("model.json", json.dumps(json.loads(Path("model.json").read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade kgnli"):
        load_model(tmp_path)
    write("model.json", "{")
    with pytest.raises(InputError, match=r"model\.json: this file is missing or damaged"):
        load_model(tmp_path)


def test_a_damaged_checkpoint_is_not_resumed_and_a_later_one_is_refused(sample, monkeypatch, caplog):
    path = Path("checkpoint")
    write_checkpoint(path, {"weights": torch.ones(4)}, {"step": 3})
    assert read_checkpoint(path)[1] == {"step": 3}
    path.write_bytes(path.read_bytes()[:-4] + b"1234")
    trainer, _ = start(small("esim", None, epochs=1), sample[1], None)
    trainer.fit(path)
    assert ("damaged; training starts again" in caplog.text, trainer.state.step) == (True, 2)
    monkeypatch.setattr("kgnli.nli.checkpoint.FORMAT_VERSION", 99)
    write_checkpoint(path, {"weights": torch.ones(4)}, {})
    with pytest.raises(InputError, match="Upgrade kgnli"):
        read_checkpoint(path)


def test_without_bfloat16_hardware_an_lstm_runs_in_float32_under_autocast(monkeypatch):
    """CUDA takes the same branch."""
    monkeypatch.setattr(layers, "resolve_precision", lambda *_: "float32")
    lstm, states, mask = layers.BiLSTM(4, 4), torch.randn(2, 3, 4).bfloat16(), torch.ones(2, 3, dtype=torch.bool)
    with torch.autocast("cpu", torch.bfloat16):
        found = lstm(states, mask)
    assert torch.equal(found, lstm(states.float(), mask))


@pytest.mark.parametrize(("yes", "no"), [("entailment", "contradiction"), ("follows", "fails")])
def test_the_rule_reads_one_edge_between_the_swapped_words(yes, no, tmp_path):
    edges = "dog IsA pet", "cat IsA pet", "sofa Synonym couch", "boy Synonym girl", "boy Antonym girl"
    retriever = Retriever(write("kg.tsv", "\n".join(edges).replace(" ", "\t")), "paths")
    swaps = {"dog pet": yes, "pet dog": no, "sofa couch": yes, "dog cat": no, "boy girl": no, "dog sofa": no}
    swaps |= {"cat boy": no}
    pairs = [(*(f"the {word} is here" for word in swap.split()), label) for swap, label in swaps.items()]
    retriever.write(pairs, "pairs.parquet")
    files = dict.fromkeys(("train", "test"), Path("pairs.parquet"))
    assert train_run(run_options(model="rule"), files, None, tmp_path)["test"]["accuracy"] == 1
    assert Classifier(load_model(tmp_path), retriever.engine).predict(pairs)["prediction"].tolist() == [*swaps.values()]
    assert train_run(run_options(model="rule", knowledge="none"), files, None, tmp_path)["test"]["recall"] == {
        yes: 0,
        no: 1,
    }
