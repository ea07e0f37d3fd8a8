import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from pykeen.evaluation import RankBasedEvaluator

from kgnli.embeddings.graph import trainer as trainer_module
from kgnli.embeddings.graph.evaluation import best_threshold, evaluate
from kgnli.embeddings.graph.interactions import INTERACTIONS
from kgnli.embeddings.graph.models import ranking_model, stock_model
from kgnli.embeddings.graph.options import EmbeddingOptions
from kgnli.embeddings.graph.trained import embed
from kgnli.embeddings.graph.trainer import LOSSES, SparseTable, Trainer
from kgnli.embeddings.graph.triples import split
from kgnli.io.errors import InputError


def table(triples):
    columns = zip(("head", "relation", "tail"), zip(*triples, strict=True), strict=True)
    return pa.table({name: pa.array(map(str, cells), pa.large_string()) for name, cells in columns})


# Thirty cliques of six: a held-out link follows from the others.
LINKS = [(a, "near_inverse", b) for a in range(180) for b in range(180) if a != b and a // 6 == b // 6]
CLIQUES = split([table(LINKS)], seed=0)


@pytest.mark.parametrize(("name", "dim"), [("hole", 8), ("hole", 9), ("complex", 8), ("transh", 9)])
def test_scores_equal_pykeens_for_the_same_weights(name, dim):
    trainer = Trainer(CLIQUES, EmbeddingOptions(model=name, dim=dim, epochs=2))
    trainer.fit()
    vectors, batch, interaction = trainer.vectors(), torch.tensor([[0, 0, 3], [5, 0, 20]]), INTERACTIONS[name](dim)
    ours, theirs = ranking_model(name, *vectors), stock_model(name, *vectors)
    torch.testing.assert_close(ours.score_t(batch[:, :2]), theirs.score_t(batch[:, :2]))
    torch.testing.assert_close(ours.score_h(batch[:, 1:]), theirs.score_h(batch[:, 1:]))
    entities, relations = map(interaction.from_vectors, vectors)
    in_training = interaction.scores(entities[batch[:, 0]], relations[batch[:, 1]], entities[batch[:, 2:]])
    torch.testing.assert_close(in_training, theirs.score_hrt(batch))


def test_hole_is_circular_correlation():
    entities, relations = torch.randn(7, 9), torch.randn(2, 9)
    by_definition = sum(relations[1, i] * entities[0, k] * entities[3, (k + i) % 9] for i in range(9) for k in range(9))
    score = ranking_model("hole", entities, relations).score_t(torch.tensor([[0, 1]]))[0, 3]
    torch.testing.assert_close(score, by_definition)


@pytest.mark.parametrize("name", ["transh", "complex"])
def test_the_other_models_learn_and_export_one_width(name, tmp_path):
    metrics = embed(CLIQUES, EmbeddingOptions(model=name, dim=32, epochs=100), tmp_path)
    assert metrics["hits_at_10"] > 0.9
    relations = pd.read_parquet(tmp_path / "relations.parquet")
    assert len(relations["vector"][0]) == len(pd.read_parquet(tmp_path / "entities.parquet")["vector"][0]) == 32
    assert ("normal" in relations) == (name == "transh")


def test_a_sparse_step_is_torchs_adagrad():
    torch.manual_seed(0)
    dense = torch.randn(6, 4, requires_grad=True)
    sparse, optimiser = SparseTable(dense.detach().clone(), unit_ball=False), torch.optim.Adagrad([dense], lr=0.1)
    for ids in torch.randint(5, (4, 3)):
        gradients = torch.randn(3, 4)
        dense.grad = torch.zeros(6, 4).index_add(0, ids, gradients)
        optimiser.step()
        sparse.step(ids, gradients, 0.1)
    torch.testing.assert_close(sparse.values, dense.detach())


def test_the_thesiss_loss_is_a_margin_on_sigmoids():
    scores = torch.tensor([[0.6, 0.5, 0.1]]).logit()
    assert LOSSES["sigmoid_margin"](scores, 0.2).item() == pytest.approx(0.1)


@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_learns_and_ranks_as_pykeen_does(loss):
    trainer = Trainer(CLIQUES, EmbeddingOptions(dim=32, loss=loss, epochs=30))
    trainer.fit()
    model = ranking_model("hole", *trainer.vectors())
    metrics = evaluate(model, CLIQUES, sample=1000, seed=0)
    assert metrics["mrr"] > 0.6
    assert metrics["classification_accuracy"] > 0.9
    assert trainer.vectors()[0].norm(dim=1).max() < 1.0001
    known = [torch.from_numpy(part) for part in (CLIQUES.train, CLIQUES.dev)]
    plain = RankBasedEvaluator().evaluate(model, torch.from_numpy(CLIQUES.test), 32, additional_filter_triples=known)
    assert metrics["mrr"] == pytest.approx(plain.get_metric("both.realistic.inverse_harmonic_mean_rank"))


def test_the_split_keeps_every_entity_in_train():
    triples = split([table(LINKS), table([(f"leaf{n}", "rare", n) for n in range(100)] + LINKS[:50])], seed=0)
    assert [len(part) for part in (triples.train, triples.dev, triples.test)] == [810, 90, 100]
    assert set(triples.train[:, [0, 2]].ravel()) == set(range(280))
    assert len(np.unique(np.concatenate((triples.train, triples.dev, triples.test)), axis=0)) == 1000


def test_given_splits_are_held_out_of_training():
    dev, test = LINKS[::50], [*LINKS[1::50], ("stranger", "near_inverse", 0)]
    triples = split([table(LINKS)], 0, (table(dev), table(test)))
    assert [len(part) for part in (triples.train, triples.dev, triples.test)] == [864, 18, 18]


def test_a_threshold_separates_what_it_can():
    assert best_threshold(np.array([1.0, 2.0, 4.0, 5.0]), np.array([False, False, True, True])) == 3.0


def test_a_resumed_run_equals_an_undisturbed_one(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer_module, "SAVE_EVERY_SECONDS", 0)
    whole, stopped, resumed = (Trainer(CLIQUES, EmbeddingOptions(dim=8, epochs=epochs)) for epochs in (4, 2, 4))
    whole.fit()
    stopped.fit(tmp_path / "checkpoint")
    epochs = []
    monkeypatch.setattr(resumed, "epoch", lambda advance: epochs.append(Trainer.epoch(resumed)))
    resumed.fit(tmp_path / "checkpoint")
    assert len(epochs) == 2
    assert torch.equal(whole.vectors()[0], resumed.vectors()[0])


def test_a_damaged_checkpoint_is_not_resumed(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(trainer_module, "SAVE_EVERY_SECONDS", 0)
    whole, again = (Trainer(CLIQUES, EmbeddingOptions(dim=8, epochs=2)) for _ in range(2))
    whole.fit(checkpoint := tmp_path / "checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-64] + bytes(64))
    again.fit(checkpoint)
    assert "damaged" in caplog.text
    assert torch.equal(whole.vectors()[0], again.vectors()[0])


def test_a_tiny_graph_has_vectors_by_name_and_null_metrics(tmp_path, fresh_cache):
    triples, options = split([table([("nan", "r", "null"), ("007", "r", "nan")])], 0), EmbeddingOptions(dim=6, epochs=2)
    assert embed(triples, options, tmp_path)["mrr"] is None
    entities = pd.read_parquet(tmp_path / "entities.parquet")
    assert entities["name"].tolist()[:3] == ["007", "nan", "null"]
    np.testing.assert_allclose(entities["vector"][3], np.mean(entities["vector"][:3].tolist(), axis=0), atol=1e-6)
    next(fresh_cache.glob("embeddings/*/*.entities.parquet")).write_bytes(b"damage")
    with pytest.raises(InputError, match="cached embeddings are damaged"):
        embed(triples, options, tmp_path)
