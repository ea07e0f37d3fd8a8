import math
import random

import pytest
import torch

from kgnli import Retriever
from kgnli.kg.text import WORD
from kgnli.nli.controls import Donors, with_facts_of
from kgnli.nli.effects import effects
from kgnli.nli.examples import Example
from kgnli.nli.links import Link, links_of, moved
from kgnli.nli.models.link_kinds import Kinds
from kgnli.nli.models.votes import Votes
from kgnli.nli.run import start, train_run
from kgnli.nli.splits import Split
from tests.helpers import write
from tests.nli import made_up

KG = "dog\tIsA\tpet\ncat\tIsA\tpet\npet\tIsA\tanimal\nmouse\tIsA\trodent\n"


def links(premise, hypothesis, method="paths", kg=KG, **options):
    pair = premise, hypothesis
    row = Retriever(write("kg.tsv", kg), method, lemmas=True, **options).row(*pair)
    return [
        (
            link.kind,
            *([text[a:b] for a, b in places] for text, places in zip(pair, link.places, strict=True)),
            link.joins,
        )
        for link in links_of(pair, row["knowledge"], row["chains"])
    ]


@pytest.mark.parametrize("method", ["paths", "heuristic", "bm25"])
def test_an_edge_reads_from_the_premise(method):
    assert links("Two mice", "A rodent", method) == [("isa>", ["mice"], ["rodent"], True)]
    assert links("A rodent", "Two mice", method) == [("<isa", ["rodent"], ["mice"], True)]


def test_an_irregular_form_keeps_its_link():
    assert links("He went", "He came", kg="go\tAntonym\tcome\n") == [("antonym>", ["went"], ["came"], True)]


def test_siblings_and_chains(tiny_encoder):
    assert links("a dog", "a cat") == [("isa> <isa", ["dog"], ["cat"], True)]
    assert links("a dog", "an animal") == [("isa> isa>", ["dog"], ["animal"], True)]
    assert links("an animal", "a dog") == [("<isa <isa", ["animal"], ["dog"], True)]
    assert links("a dog", "a cat", "hybrid", encoder=tiny_encoder)[0] == ("isa> <isa", ["dog"], ["cat"], True)


def test_long_paths_read_from_the_premise_and_one_cut_short_joins_nothing():
    kg = KG + "rodent\tIsA\tanimal\npug\tIsA\tdog\n"
    assert links("a dog", "a mouse", kg=kg) == [("isa> isa> <isa <isa", ["dog"], ["mouse"], True)]
    assert links("a rodent", "a cat", kg=kg) == [("isa> <isa <isa", ["rodent"], ["cat"], True)]
    assert links("a pug", "an animal", kg=kg) == [("isa> isa> isa>", ["pug"], ["animal"], True)]
    assert links("an animal", "a pug", kg=kg) == [("<isa <isa <isa", ["animal"], ["pug"], True)]
    assert links("a dog", "a mouse", kg=kg, k=3) == [("head of isa", ["dog"], [], False)]
    assert links("a dog", "a mouse", kg=kg, broader_relations=["PartOf"]) == []


def test_other_facts_only_mark_their_words():
    assert links("a dog", "a cat", k=1) == [("head of isa", ["dog"], [], False)]
    assert links("a dog, a pet", "a pet") == [("shared isa>", ["dog"], ["pet"], False)]


def test_the_shuffled_control_moves_another_pairs_links_to_random_words():
    link = Link("isa>", (((0, 3),), ((4, 9),)), "says")
    pair = ("one two three four", "five six")
    drawn = [moved([link, link._replace(kind="other")], pair, random.Random(seed)) for seed in range(40)]
    assert all(first.places == second.places for first, second in drawn)
    for side, text in enumerate(pair):
        assert {first.places[side] for first, _ in drawn} == {(word.span(),) for word in WORD.finditer(text)}
    donor, own = Example("dog", "the puppy", None, links=[link]), Example("a", "b", None)
    assert with_facts_of(Donors([donor, own], 0).of(own), own, 0).links == [
        Link("isa>", (((0, 1),), ((0, 1),)), "says")
    ]


def test_links_land_on_every_unit_of_their_words_and_never_beyond_the_cut():
    known, cut = Link("isa>", (((2, 7),), ((0, 3),)), ""), Link("new", (((50, 55),), ((0, 3),)), "")
    units = [[(1, (0, 1)), (2, (2, 5)), (3, (5, 7))], [(5, (0, 3))]]
    batch = Kinds(["isa>"]).collate([Example("", "", None, links=[known, cut])], [units])
    assert batch["joins"].tolist() == [[0, 2, 5, 1], [0, 3, 5, 1]]
    assert batch["marks"].tolist() == [[0, 0, 2, 1], [0, 0, 3, 1], [0, 1, 5, 0], [0, 1, 5, 1]]


def voters(votes):
    """One pair with no links, and one where `red` and `blue` have two kinds of link and `car` a mark."""
    pair, words = ("A red car stops", "A blue car waits here"), (((2, 5),), ((2, 6),))
    own = [Link("antonym>", words, ""), Link("isa> <isa", words, ""), Link("head of isa", (((6, 9),), ((7, 10),)), "")]
    units = [list(enumerate(word.span() for word in WORD.finditer(text))) for text in pair]
    return votes.collate([Example(*pair, None), Example(*pair, None, links=own)], [units, units])


def test_two_linked_words_are_one_voter_that_knows_its_setting():
    batch = voters(Votes(Kinds(["isa> <isa"]), 3, 1))
    assert batch["voters"].tolist() == [[1, 1, 1]]
    assert batch["voter_kinds"].tolist() == [[0, 0], [0, 1]]
    assert batch["voter_settings"].tolist() == [pytest.approx([1, 1, 1, 0, math.log(3), math.log(4)])]


@pytest.mark.parametrize(("weight", "training", "share"), [(1, False, 1 / 3), (5, False, 5 / 7), (5, True, 1 / 3)])
def test_votes_count_however_sure_the_text_is_and_only_for_their_pair(weight, training, share):
    votes = Votes(Kinds([]), 2, weight).train(training)
    with torch.no_grad():
        votes.score[1].weight.zero_()
        votes.score[1].bias.copy_(torch.tensor([-50, 3 + math.log(0.5)]))
        logits = votes(voters(votes), torch.tensor([[1.0, 0.0], [100.0, 0.0]]), [torch.ones(2, 5, 4)] * 2)
    assert logits.softmax(dim=-1)[:, 1].tolist() == pytest.approx([1 / (1 + math.e), share], abs=1e-5)


def test_without_kinds_a_model_cannot_tell_relations_apart(task, tmp_path):
    options = made_up.small("aligned_esim", None, link_kinds=False)
    assert 0.4 < train_run(options, *task, tmp_path)["test"]["accuracy"] < 0.6


def test_every_epoch_reads_the_same_links(task):
    options = made_up.small("aligned_esim", None)
    training, plain = (Split(task[0]["train"], options, training) for training in (True, False))
    expected = list(plain.examples())
    assert all(each.links for each in expected)
    assert list(training.examples()) == list(training.examples()) == expected


def test_a_prediction_names_the_fact_that_moved_it(task):
    files, vectors = task
    # With a dev split, the first epoch that gets all of it right is kept, however unsure it is.
    trainer, splits = start(
        made_up.small("aligned_esim", None), {"train": files["train"], "test": files["test"]}, vectors
    )
    trainer.fit()
    examples = splits["test"].group(0)[:20]
    idle = Link("head of isa", ((), ()), "marks nothing")
    found = [effects(trainer.model, each._replace(links=[idle, *each.links])) for each in examples]
    assert [[each["facts"] for each in both] for both in found] == [
        [each.facts[0].sentence, idle.says] for each in examples
    ]
    assert sum(first["effect"] for first, _ in found) / len(found) > 0.3
    assert max(abs(second["effect"]) for _, second in found) < 1e-5
