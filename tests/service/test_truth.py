"""What the inspector says can be checked against the pair, the KG and the stored run."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st

from kgnli import KG, Retriever
from kgnli.inspection.graph import concept_sides
from kgnli.kg.text import words
from kgnli.pipeline.stages.dispatch import run_stage
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.evaluation.coverage import Coverage
from kgnli.retrieval.facts import SIDES
from kgnli.retrieval.methods.registry import METHODS
from kgnli.service.catalogue import Catalogue
from tests.helpers import SAMPLE, edit, sample_pairs, write
from tests.service.conftest import ok, serving

STEM = Stemmer.Stemmer("en").stemWords
PLACES = {"the premise": ["premise"], "the hypothesis": ["hypothesis"], "both sides": SIDES}
PLACE = f"({'|'.join(PLACES)})"
QUOTED = re.compile(rf'((?:"[^"]*"(?:, | and )?)+)(?: and more|more)?,? (?:in its place )?(?:in|with|within) {PLACE}')
WORDS = sorted({word for pair in sample_pairs() for text in pair for word in text.split()})
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join)
PAIRS = st.sampled_from(sample_pairs()) | st.tuples(TEXTS, TEXTS | st.just(""))


def spelled(text):
    return f" {' '.join(words(text))} "


def untrue_claims(row):
    """A reason quotes words and says where they are, or says which side names an end of the fact."""
    named = {side: set(STEM(words(row[side]))) for side in SIDES}
    for fact in row["knowledge"]:
        reason, own = fact["reason"], set(STEM(words(fact["sentence"])))
        for quoted, place in QUOTED.findall(reason):
            for phrase in re.findall('"([^"]*)"', quoted):
                is_there = all(spelled(phrase) in spelled(row[side]) for side in PLACES[place])
                if not is_there or (reason.startswith("shares") and own.isdisjoint(STEM(words(phrase)))):
                    yield phrase, reason, fact["sentence"]
        if claim := re.fullmatch(rf"(joins two concepts|leads from a concept) of {PLACE}", reason):
            ends = all if claim[1].startswith("joins") else any
            for side in PLACES[claim[2]]:
                if not ends(set(STEM(words(fact[end]))) <= named[side] for end in ("head", "tail")):
                    yield side, reason, fact["sentence"]
        if re.search(PLACE, reason) and '"' in reason and not QUOTED.search(reason) and "random" not in reason:
            yield "this test cannot read it", reason


@pytest.fixture(scope="module")
def retriever(tiny_encoder):
    def make(method):
        options = {"hops": "one_hop"} if method == "subgraph" else {}
        return Retriever([SAMPLE / "everyday.csv", SAMPLE / "science.tsv"], method, encoder=tiny_encoder, **options)

    return cache(make)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25)
@given(pair=PAIRS)
def test_every_claim_of_a_reason_holds_of_the_pair(retriever, method, pair):
    assert list(untrue_claims(retriever(method).row(*pair))) == []


def test_a_false_claim_would_be_caught():
    fact = {"reason": 'shares "dog" with both sides', "sentence": "dog is an animal"}
    assert list(untrue_claims({"premise": "a dog", "hypothesis": "a cat", "knowledge": [fact]}))
    assert not list(untrue_claims({"premise": "a dog", "hypothesis": "the dog", "knowledge": [fact]}))


def test_a_concept_is_on_the_side_that_names_it_and_a_shared_stem_is_not_enough(tiny_encoder):
    kg = write("kg.tsv", "hot dog\tIsA\tfood\ndog\tIsA\tanimal\ndog\tAtLocation\tdog house\neat out\tNeeds\tfood\n")
    row = Retriever(kg, encoder=tiny_encoder).row("Dogs eat food.", "An animal eats food in a house.")
    assert concept_sides(row) == {
        **{"dog": "premise", "animal": "hypothesis", "food": "both"},
        **{"hot dog": "added", "dog house": "added", "eat out": "added"},
    }


@given(pair=PAIRS)
def test_retrievals_of_one_pair_agree_on_the_sides_and_each_side_has_the_name(retriever, pair):
    agreed = {}
    for method in ("hybrid", "bm25", "heuristic", "subgraph"):
        row = retriever(method).row(*pair)
        stop_words = retriever(method).engine.method.analyser.stop_words
        for concept, place in concept_sides(row).items():
            assert agreed.setdefault(concept, place) == place, (method, concept)
            stems = set(STEM([word for word in words(concept) if word not in stop_words]))
            for side in SIDES:
                if place in (side, "both"):
                    assert stems <= set(STEM(words(row[side]))), (method, concept, side)
                else:
                    assert spelled(concept) not in spelled(row[side]), (method, concept, side)


def test_a_kg_is_not_said_to_lack_a_word_for_which_retrieval_finds_facts():
    names = write("names.tsv", "id\tname\taliases\nq1\tmyocardial infarction\theart attack\nq2\tartery\t\nq3\tcafé\t\n")
    retriever = Retriever(KG(write("kg.tsv", "q1\tblocks\tq2\nq3\tnear\tq2\n"), names=[str(names)]), "bm25")
    texts = ["Arteries", "a heart attack", "cafe", "blocked", "zebras"]
    lacking = Coverage(retriever.graphs[0]).measure([(text, "") for text in texts], 10)["lacking"]
    assert list(lacking) == [text for text in texts if not retriever.query(text)] == ["zebras"]


def test_what_a_run_saw_gives_its_stored_prediction_under_every_control(workspace):
    def add_controls(params):
        for knowledge in ("none", "shuffled"):
            params["runs"][knowledge] = dict(params["runs"]["exbert"]) | {"knowledge": knowledge, "train_share": 0.2}

    edit(add_controls)
    for stage in ("plan", "train@none", "train@shuffled"):
        run_stage(Workspace(Path()), stage)
    with serving(Catalogue(Workspace(Path()))) as client:
        for split, row in (("dev", 0), ("dev", 31), ("test", 7)):
            stored = ok(client.get(f"/v1/retrievals/sample/{split}/{row}"))
            body = {"pairs": [{side: stored["example"][side] for side in SIDES}], "split": split, "attention": True}
            seen = {}
            for run, expected in stored["predictions"].items():
                (seen[run],) = ok(client.post("/v1/predict", json=body | {"run": run}))["results"]
                assert seen[run]["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-5), run
            own, other = ([fact["sentence"] for fact in seen[run]["knowledge"]] for run in ("exbert", "shuffled"))
            assert own == [fact["sentence"] for fact in stored["example"]["knowledge"]] != other != []
            assert (seen["none"]["knowledge"], "attention" in seen["none"]) == ([], False)
            for run, facts in (("exbert", own), ("shuffled", other)):
                attention = seen[run]["attention"]
                assert attention["facts"][-len(facts) :] == facts
                assert np.sum(attention["weights"], axis=0) == pytest.approx([1] * len(attention["tokens"]), abs=0.01)
