import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import torch

from kgnli import Retriever
from kgnli.embeddings.vectors import read_word_vectors
from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.nli import splits as splits_module
from kgnli.nli import trainer as trainer_module
from kgnli.nli.models.registry import run_options
from kgnli.nli.run import start, train_run
from kgnli.nli.splits import Split
from tests.helpers import SAMPLE, write
from tests.nli.made_up import small


def augment(name, pairs, **options):
    path = Path(f"{name}.parquet")
    Retriever(SAMPLE / "everyday.csv", "heuristic", **options).write(pairs, path)
    return path


@pytest.mark.parametrize("knowledge", ["retrieved", "none", "shuffled"])
@pytest.mark.parametrize("model", ["biecam", "bidcam", "exbert", "aligned_esim", "aligned_bert"])
def test_only_the_retrieved_facts_solve_the_made_up_task(model, knowledge, task, tiny_encoder, tmp_path):
    accuracy = train_run(small(model, tiny_encoder, knowledge=knowledge), *task, tmp_path)["test"]["accuracy"]
    assert accuracy > 0.9 if knowledge == "retrieved" else 0.4 < accuracy < 0.6
    saved = pd.read_parquet(tmp_path / "test.parquet")
    assert (saved["label"] == saved["prediction"]).mean() == pytest.approx(accuracy, abs=1e-5)


def test_shuffled_facts_come_from_an_unrelated_pair_whatever_the_order():
    frame = pd.read_json(SAMPLE / "train.jsonl", lines=True)
    files = augment("forward", frame), augment("backward", frame[::-1])
    forward, backward = (Split(file, run_options(model="exbert", knowledge="shuffled")).group(0) for file in files)
    own = Split(files[0], run_options(model="exbert")).group(0)
    assert forward == backward[::-1]
    for each in forward:
        assert any(each.facts == o.facts and each.premise != o.premise and each.hypothesis != o.hypothesis for o in own)
    assert len({tuple(each.facts) for each in forward}) > 50


def test_a_smaller_k_equals_retrieving_with_it():
    many, few = (augment(f"k{k}", SAMPLE / "dev.jsonl", k=k, lemmas=True) for k in (7, 1))
    assert Split(many, run_options(model="biecam", k=1)).group(0) == Split(few, run_options(model="biecam")).group(0)


def test_an_epoch_has_each_labelled_pair_once_in_batches_of_like_length(monkeypatch):
    monkeypatch.setattr(splits_module, "_POOL_ROWS", 3000)
    pairs = [(f"p{n}" + " x" * (n % 40), "h", "-" if n % 10 == 0 else "ab"[n % 2]) for n in range(5000)]
    file = augment("train", pairs)
    split = Split(file, run_options(model="esim"), training=True)
    first, second = (list(split.batches(epoch, lambda each: (each.premise.count(" "),))) for epoch in (0, 1))
    assert sorted(each.premise for batch in first for each in batch) == sorted(
        p for p, _, label in pairs if label != "-"
    )
    assert (len(first), first != second) == (141, True)
    assert np.mean([np.ptp([each.premise.count(" ") for each in batch]) for batch in first]) < 1
    tenth, half = (
        {each.premise for each in Split(file, run_options(model="esim", train_share=share), True).texts()}
        for share in (0.1, 0.5)
    )
    assert tenth < half
    assert len(half) == pytest.approx(2250, abs=100)


@pytest.mark.parametrize("model", ["biecam", "exbert"])
def test_an_interrupted_run_resumes_to_the_same_weights(model, task, tiny_encoder, tmp_path, monkeypatch):
    options, checkpoint = small(model, tiny_encoder, epochs=2), tmp_path / "checkpoint"
    whole, _ = start(options, *task)
    whole.fit()

    def interrupt(point):
        if point["step"] == 21:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer_module, "_SAVE_EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        start(options, *task)[0].fit(checkpoint, interrupt)
    resumed, steps = start(options, *task)[0], []
    monkeypatch.setattr(resumed, "step", lambda batch: steps.append(trainer_module.Trainer.step(resumed, batch)))
    resumed.fit(checkpoint)
    assert (len(steps), resumed.state.history) == (12, whole.state.history)
    assert all(map(torch.equal, resumed.model.parameters(), whole.model.parameters()))


def test_training_stops_early_and_keeps_the_best_epoch(task, tiny_encoder):
    trainer, splits = start(small("decomposable", tiny_encoder, epochs=30, patience=2), *task)
    trainer.fit()
    accuracies = [point["dev_accuracy"] for point in trainer.state.history if "dev_accuracy" in point]
    assert len(accuracies) == np.argmax(accuracies) + 3 < 30
    afresh = trainer.predictions(Split(splits["dev"].path, trainer.model.options)).to_pandas()
    assert (afresh["label"] == afresh["prediction"]).mean() == max(accuracies)


@pytest.mark.parametrize(
    ("train", "dev", "message"),
    [
        (["a", "b"], ["c"], r"dev\.parquet: the dev split has the label 'c', which training never sees.*has: a, b"),
        (["-", "-"], ["a"], r"train\.parquet: the training split has no labels"),
        (["a", "a"], ["a"], "only the label 'a'"),
    ],
)
def test_faults_of_the_labels(train, dev, message):
    files = {
        name: augment(name, [("p", "h", label) for label in labels])
        for name, labels in (("train", train), ("dev", dev))
    }
    with pytest.raises(InputError, match=message):
        start(run_options(model="esim"), files, None)


def test_a_nan_loss_is_an_error(task, tiny_encoder):
    with pytest.raises(InputError, match=r"NaN.*Lower `lr`"):
        start(small("decomposable", tiny_encoder, lr=1e30), *task)[0].fit()


def test_a_method_that_the_model_cannot_use(task, tmp_path):
    table = pq.read_table(task[0]["train"])
    metadata = json.loads(table.schema.metadata[b"kgnli"]) | {"method": "subgraph", "output": {"graphs": True}}
    pq.write_table(table.replace_schema_metadata({"kgnli": json.dumps(metadata)}), "other.parquet")
    with pytest.raises(
        InputError, match=r"other\.parquet: the model exbert cannot use facts from the method `subgraph`"
    ):
        Split(tmp_path / "other.parquet", run_options(model="exbert"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "esim", "knowledge": "none"}, "`knowledge` does not apply to the model esim"),
        ({"model": "exbrt"}, "Did you mean 'exbert'"),
        ({"model": "cam", "dropout": {"fusion": 0.1}}, "unknown dropout site"),
        ({"model": "cam", "dropout": 0.3}, "`dropout_rate`"),
        ({"model": "biecam", "fusion": "sum", "fusion_layers": 0}, "vectors of one size"),
    ],
)
def test_options_that_do_not_fit(options, message):
    with pytest.raises(InputError, match=message):
        run_options(**options)


VECTORS = "Dog 9 9\n. . . 5 5\ndog 1 2\nParis 3 4\nnan 5 6 \nat name@example.org 7 7\nat 7 8\nDOG 8 8\n"


@pytest.mark.parametrize("header", ["", "8 2\n"])
def test_glove_and_word2vec_files_in_a_zip(header, tmp_path):
    with zipfile.ZipFile("vectors.zip", "w") as packed:
        packed.writestr("glove.txt", header + VECTORS)
    read = read_word_vectors(Source(tmp_path / "vectors.zip"), {"dog"})
    assert dict(zip(read.names, read.values.tolist(), strict=True)) == {
        "dog": [1, 2],
        "paris": [3, 4],
        "nan": [5, 6],
        "at": [7, 8],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\ndog 1\n", "line 2: expected a word and 2"),
        ("a 1 2\ndog 1 2 3\n", "line 2"),
        ("dog,1,2\n", "line 1"),
        ("cat 1 2\n", "none of"),
    ],
)
def test_faulty_vector_files(text, message):
    with pytest.raises(InputError, match=message):
        read_word_vectors(Source(write("vectors.txt", text)), {"dog"})


@pytest.mark.parametrize("frozen", [True, False])
def test_pretrained_vectors_are_frozen_by_default(task, tiny_encoder, frozen):
    options = {"word_vectors": str(write("vectors.txt", "the 1 2\na 3 4\n"))} | (
        {} if frozen else {"freeze_vectors": False}
    )
    trainer, _ = start(small("cam", tiny_encoder, epochs=1, **options), *task)
    trainer.fit()
    assert (trainer.model.embedding.weight[0].tolist() == [1, 2]) == frozen
