import random

import numpy as np
import pytest

from kgnli import Retriever
from kgnli.io.errors import InputError
from kgnli.nli.examples import Example
from kgnli.nli.models.registry import run_options
from kgnli.nli.run import start
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import SAMPLE
from tests.nli.made_up import small


@pytest.mark.parametrize(("model", "ignores_order"), [("gdecomp", True), ("gmatch_lstm", False)])
def test_only_gdecomp_ignores_the_order_of_concepts(fit, model, ignores_order):
    trained, examples = fit(model)
    rng = random.Random(0)
    mixed = [each._replace(concepts=[rng.sample(side, len(side)) for side in each.concepts]) for each in examples]
    assert np.allclose(trained.probabilities(examples), trained.probabilities(mixed), atol=1e-6) == ignores_order


@pytest.mark.parametrize("model", ["gmatch_lstm", "conseqnet"])
@pytest.mark.parametrize("hops", ["one_hop", "two_hop"])
def test_gmatch_refuses_graphs_with_no_order(model, hops):
    with pytest.raises(InputError, match=r"text order.*gdecomp"):
        run_options(model=model).check_facts("subgraph", RetrievalOptions(method="subgraph", hops=hops).output, 10)
    run_options(model="conseqnet", graph_model="gdecomp").check_facts(
        "subgraph", RetrievalOptions(method="subgraph", hops=hops).output, 10
    )


@pytest.mark.parametrize("model", ["gdecomp", "conseqnet"])
def test_pairs_with_nothing_linked_train(few, tmp_path, model):
    pairs = [("qqq", "zzz", "no"), ("a dog", "an animal", "yes"), ("a dog", "qqq", "no")]
    Retriever(SAMPLE / "everyday.csv", "subgraph").write(pairs, tmp_path / "train.parquet")
    options = small(model, None, epochs=40, dropout=[])
    trainer, splits = start(options, {"train": tmp_path / "train.parquet"}, few[0] / "vectors")
    trainer.fit()
    assert trainer.model.probabilities(splits["train"].group(0)).argmax(axis=1).tolist() == [0, 1, 0]


def test_the_controls_remove_or_exchange_the_graphs(fit):
    own, none, shuffled = (fit("conseqnet", knowledge=each)[1] for each in ("retrieved", "none", "shuffled"))
    assert not any(side for each in none for side in each.concepts)
    for real, other in zip(own, shuffled, strict=True):
        assert other.concepts in [each.concepts for each in own if each.premise != real.premise]


@pytest.mark.parametrize("in_matching", [False, True])
def test_word_pair_features_reach_the_output(fit, in_matching):
    model, _ = fit("match_lstm", wordnet="wn", wordnet_in_matching=in_matching)
    examples = [Example("a dog runs", "an animal", None), Example("qqq", "zzz", None)]
    with_features, real = model.probabilities(examples), model.word_pairs
    model.attach(lambda *sides: 0 * real(*sides))
    assert (model.probabilities(examples) != with_features).any(axis=1).tolist() == [True, False]
