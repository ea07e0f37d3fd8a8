"""`bm25`, `dense` and the reranker, each against its library used plainly."""

import bm25s
import numpy as np
import pytest
import Stemmer
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoTokenizer, BertForSequenceClassification

from kgnli import InputError, Retriever
from tests.helpers import SAMPLE, read_graph, rows_of, sample_pairs

KG = SAMPLE / "everyday.csv"
PAIRS = sample_pairs()[:12]


@pytest.fixture
def sentences():
    return [sentence for (sentence,) in rows_of(read_graph(KG), "sentence")]


def assert_best_of(scores, facts):
    assert [fact.score for fact in facts] == pytest.approx(scores[[fact.triple_id for fact in facts]], abs=1e-5)
    assert [fact.score for fact in facts] == pytest.approx(np.sort(scores[scores != 0])[::-1][:10], abs=1e-5)


def test_bm25():
    def terms(texts):
        return bm25s.tokenize(texts, stopwords="en_plus", stemmer=Stemmer.Stemmer("en"), return_ids=False)

    library, retriever = bm25s.BM25(), Retriever(KG, "bm25")
    sentences = [text for (text,) in rows_of(read_graph(KG, sentences="thesis"), "sentence")]
    library.index(terms(sentences), show_progress=False)
    for pair in PAIRS:
        assert_best_of(library.get_scores(terms([" ".join(pair)])[0]), retriever.query(*pair))


def test_dense(sentences, tiny_encoder):
    library = SentenceTransformer(tiny_encoder)
    vectors = library.encode(sentences, normalize_embeddings=True)
    retriever = Retriever(KG, "dense", encoder=tiny_encoder, precision="float32")
    for pair in PAIRS:
        assert_best_of(vectors @ library.encode(" ".join(pair), normalize_embeddings=True), retriever.query(*pair))


def test_approximate_search_gives_true_cosines_and_no_padding(tiny_encoder):
    exact, near = (
        Retriever(KG, "dense", 1000, encoder=tiny_encoder, precision="float32", exact_up_to=size).query(*PAIRS[0])
        for size in (1000, 0)
    )
    cosines = {fact.triple_id: fact.score for fact in exact}
    assert 0 < len(near) == len({fact.triple_id for fact in near}) < len(exact)
    assert [fact.score for fact in near] == pytest.approx([cosines[fact.triple_id] for fact in near], abs=1e-3)


def test_a_reranker_orders_the_methods_best_facts_by_its_own_scores(tiny_encoder, tmp_path):
    torch.manual_seed(0)
    model = BertForSequenceClassification.from_pretrained(tiny_encoder, num_labels=1)
    torch.nn.init.normal_(model.classifier.weight, std=50)
    model.save_pretrained(folder := str(tmp_path / "reranker"))
    AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(folder)
    listed = [fact.sentence for fact in Retriever(KG, "bm25", 8).query(*PAIRS[0])]
    scores = CrossEncoder(folder, activation_fn=torch.nn.Identity()).predict([(" ".join(PAIRS[0]), s) for s in listed])
    reranked = Retriever(KG, "bm25", 3, reranker=folder, rerank_depth=8).query(*PAIRS[0])
    assert [fact.sentence for fact in reranked] == [listed[at] for at in np.argsort(-scores)[:3]] != listed[:3]


@pytest.mark.parametrize(
    ("method", "k", "message"),
    [("bm25", 3, "does not give one score"), ("heuristic", 3, "needs scored facts"), ("bm25", 51, "rerank_depth")],
)
def test_a_reranker_that_cannot_work_is_refused(method, k, message, tiny_encoder):
    with pytest.raises(InputError, match=message):
        Retriever(KG, method, k, reranker=tiny_encoder).query("dog")
