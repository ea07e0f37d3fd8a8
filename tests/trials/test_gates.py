"""The two gates, and the same model, facts and gates on new questions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

import kgnli
from kgnli import InputError, Reader, Retriever
from kgnli.trials.gate import Gate, Opinions
from kgnli.trials.selection import Shown
from tests.helpers import ROOT, write
from tests.trials.conftest import COLOURS, THINGS

SURE_OF = list(THINGS)[:10]


def leaning(choice, probability):
    return {each: probability if each == choice else (1 - probability) / 3 for each in COLOURS}


def gullible(question, choices, facts):
    """It knows half of the answers, and believes any fact."""
    if facts:
        return leaning(facts[0].tail, 0.95)
    known = next((thing for thing in SURE_OF if thing in question), None)
    return leaning(THINGS[known], 0.99) if known else leaning("red", 0.26)


@pytest.fixture
def half_false():
    """Its facts are false where the model knows better."""
    stated = {thing: COLOURS[COLOURS.index(own) - (thing in SURE_OF)] for thing, own in THINGS.items()}
    return Retriever(write("half.tsv", "\n".join(f"{thing}\tlooks\t{own}" for thing, own in stated.items())), "bm25", 1)


def test_a_sure_model_is_not_talked_out_of_its_answer(questions, half_false):
    found = kgnli.trial(questions, half_false, gullible)
    assert (found.accuracy["retrieved"], found.accuracy["ungated"]) == (1, 0.5)
    shuffled = found.frame.query("condition == 'shuffled'").set_index("id")
    assert shuffled.loc[SURE_OF, "correct"].all(), "the control passes through the same gate"
    off = kgnli.trial(questions, half_false, gullible, gate=False).accuracy
    assert (off["retrieved"], "ungated" in off) == (0.5, False)


def test_cached_replies_keep_their_probabilities(questions, half_false, fresh_cache):
    first = kgnli.trial(questions, half_false, gullible, cache="one")
    again = kgnli.trial(questions, half_false, lambda question, choices, facts: "red", cache="one")
    pd.testing.assert_series_equal(first.frame["weight"], again.frame["weight"])


def test_new_questions_get_what_the_trial_measured(questions, half_false, cli):
    measured = kgnli.trial(questions, half_false, gullible).frame.query("condition == 'retrieved'")
    unlabelled = [{key: each[key] for key in ("id", "question", "choices")} for each in questions]
    predicted = Reader(half_false, gullible).predict(unlabelled)
    for column in ("id", "prompt", "prediction", "weight"):
        assert predicted[column].tolist() == measured[column].tolist()
    file = write("new.jsonl", "\n".join(map(json.dumps, unlabelled)))
    model = "tests.trials.test_gates:gullible"
    assert cli("predict", model, file, "--kg", "half.tsv", "--method", "bm25", "-k", 1, "-o", "new.parquet").status == 0
    assert pd.read_parquet("new.parquet")["prediction"].tolist() == list(THINGS.values())


def test_unlabelled_pairs_choose_among_the_classes(retriever):
    def last(question, choices, facts):
        return choices[-1]

    pairs = [("The zorkba is red.", "It has a colour.")]
    assert Reader(retriever, last).predict(pairs)["prediction"].tolist() == ["contradiction"]
    assert Reader(retriever, last, ["yes", "no"]).predict(pairs)["prediction"].tolist() == ["no"]


def test_a_fit_learns_to_trust_facts_over_a_model_that_is_sure_and_wrong(questions, retriever):
    def deluded(question, choices, facts):
        return leaning(facts[0].tail, 0.95) if facts else leaning("red", 0.99)

    report = Reader(retriever, deluded).fit(questions[:12], "gate")
    assert report["accuracy"]["default"] < 0.5
    assert kgnli.trial(questions[12:], retriever, deluded, gate=Path("gate")).accuracy["retrieved"] == 1
    with pytest.raises(InputError, match="probabilities"):
        Reader(retriever, lambda question, choices, facts: "red").fit(questions, "other")
    with pytest.raises(InputError, match="no fitted gate"):
        kgnli.trial(questions, retriever, deluded, gate="other")


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.integers(0, 2**30))
def test_the_gate_keeps_an_answer_on_which_both_opinions_agree(seed):
    rng = np.random.default_rng(seed)
    without, with_facts = log_softmax(np.sort(rng.normal(0, 3, (2, 4))), axis=1)
    opinions = Opinions(without, with_facts, rng.random())
    assert (Gate().weighed(opinions).argmax(), 0 <= Gate().weight(opinions) <= 1) == (3, True)


def test_a_choices_fact_is_shown_only_if_it_stands_alone():
    def fact(sentence, score, relevance=0.9):
        return {"sentence": sentence, "score": score, "relevance": relevance, "reason": ""}

    def shown(rival):
        row = {
            "knowledge": [fact("own", 0), fact("far", -1, 0.1)],
            "choice_facts": [[fact("a", 3)], [fact("b", rival)]],
        }
        return [[each["sentence"] for each in facts] for facts in Shown(3, 0.45).of(row)]

    assert shown(2.5) == [["own"], ["a", "b", "own"]]
    assert shown(0.5)[0] == ["a", "own"]


def test_context_and_the_adapters_leave_out_what_does_not_bear_on_the_question():
    ships = Retriever(ROOT / "examples/ships.csv")
    unrelated = "Why does salt melt the ice on roads in winter?"
    assert ships.query(unrelated)
    assert (ships.context(unrelated), ships.as_langchain().invoke(unrelated)) == ("", [])
    assert "salt" in Retriever(ROOT / "examples/ships.csv", min_relevance=0).context(unrelated)
    assert "Ada Salk was born in Porto" in ships.context("Where was the captain of Grey Heron born?")
