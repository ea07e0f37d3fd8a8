import json
import random
from pathlib import Path

import numpy as np
import pytest
import pytrec_eval

from kgnli import InputError, Retriever
from kgnli.retrieval.evaluation import measures
from tests.helpers import write

KG = "dog\tIsA\tanimal\ndog\tHasA\ttail\ncat\tIsA\tanimal\nfish\tAtLocation\twater\n"


def lines(*golds, premise="fish"):
    return write("gold.jsonl", "".join(json.dumps({"premise": premise, "gold": gold}) + "\n" for gold in golds))


@pytest.fixture
def bm25():
    return Retriever(write("kg.tsv", KG), "bm25")


def test_the_measures_equal_trec_evals():
    rng = random.Random(0)
    golds = [rng.sample(range(40), rng.randint(1, 15)) for _ in range(200)]
    lists = [rng.sample(range(40), rng.randint(1, 10)) for _ in golds]
    found = np.zeros((len(golds), 10), np.int32)
    for row, gold, ranked in zip(found, golds, lists, strict=True):
        row[: len(ranked)] = [fact in gold for fact in ranked]
    ours = measures.per_pair(found, np.array([*map(len, golds)]))
    judged = {str(at): {str(fact): 1 for fact in gold} for at, gold in enumerate(golds)}
    runs = {str(at): {str(fact): -float(rank) for rank, fact in enumerate(each)} for at, each in enumerate(lists)}
    theirs = pytrec_eval.RelevanceEvaluator(judged, {"recall.1,5,10", "recip_rank", "ndcg_cut.10"}).evaluate(runs)
    names = {f"recall@{k}": f"recall_{k}" for k in (1, 5, 10)} | {"mrr": "recip_rank", "ndcg": "ndcg_cut_10"}
    for name, trec in names.items():
        assert ours[name] == pytest.approx([theirs[str(at)][trec] for at in range(len(golds))])


def test_the_interval_is_near_the_normal_one():
    assert measures.interval(np.arange(400) % 2.0) == pytest.approx([0.451, 0.549], abs=0.005)


@pytest.mark.parametrize(
    "fact",
    [
        ["fish", "AtLocation", "water"],
        [" Fish", "at_location", "WATER"],
        {"head": "fish", "relation": "/r/AtLocation", "tail": "water"},
        "Fish at location water.",
    ],
)
def test_a_gold_fact_is_found_however_it_is_spelt(fact, bm25):
    assert bm25.evaluate(lines([fact]))["recall@1"] == 1


def test_missing_gold_counts_as_not_found_and_empty_gold_is_left_out(bm25):
    found = bm25.evaluate(lines(["fish at location water", "fish swim", "cat is a animal", "birds fly"], []))
    assert (found["recall@10"], found["mrr"]) == (0.25, 1)
    assert found["gold"] == {
        "pairs": 1,
        "pairs_without_gold": 1,
        "gold_facts": 4,
        "missing_from_kg": 2,
        "missing_examples": ["fish swim", "birds fly"],
        "best_possible_recall": 0.5,
    }
    assert [miss["missed"] for miss in found["worst_misses"]] == [["cat is a animal"]]


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ("cat is a animal", "line 2: `gold` is 'cat is a animal'"),
        (None, "line 2: `gold` is missing"),
        ([["cat", "IsA"]], "line 2: .* is no sentence or triple"),
        ([""], "line 2: .* is no sentence or triple"),
        ('["cat', "line 2: `gold` is "),
    ],
)
def test_a_malformed_row_is_named(gold, message, bm25):
    with pytest.raises(InputError, match=message):
        bm25.evaluate(lines(["dog has a tail"], gold))


def test_gold_that_matches_nothing_gets_no_score(cli):
    done = cli("evaluate", lines(["dog", "IsA", "animal"]), "--kg", write("kg.tsv", KG), "--method", "bm25")
    assert (done.status, done.out) == (2, "")
    assert "no gold fact is in the KG" in done.err


def test_several_methods_in_one_table_with_a_plot(cli):
    gold = lines([["dog", "HasA", "tail"], ["dog", "IsA", "animal"]], premise="Dogs have tails.")
    job = ("evaluate", gold, "--kg", write("kg.tsv", KG), "--method", "bm25", "heuristic", "-k", 2)
    methods = cli(*job, "--json").json["methods"]
    assert [methods[name]["recall_by_k"] for name in ("bm25", "heuristic")] == [[0.5, 1], [0, 0]]
    assert "Worst misses of heuristic" in cli(*job, "--plot", "recall.svg").out
    assert "heuristic" in Path("recall.svg").read_text()
