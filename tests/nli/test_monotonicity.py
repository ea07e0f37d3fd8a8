import random

import pytest

from kgnli import InputError, Retriever
from kgnli.nli.examples import Example
from kgnli.nli.links import Link
from kgnli.nli.monotonicity import derived
from kgnli.nli.polarity import in_context, polarised
from kgnli.nli.run import train_run
from kgnli.nli.splits import Split
from tests.helpers import write
from tests.nli.made_up import small

IS_A = Link("isa>", (((16, 19),), ((17, 23),)), "dog is an animal")
PAIR = Example("A man is with a dog", "A man is with an animal", "entailment", links=[IS_A])


@pytest.mark.parametrize(
    ("text", "downward"),
    [
        ("A man owns a dog", ""),
        ("A man doesn't own a dog, but a cat", "own a dog"),
        ("No man runs", "man runs"),
        ("A few men run without shoes", "shoes"),
        ("Nobody leaves without a hat", "leaves without"),
        ("Every dog that is small can bark", "dog that is small"),
        ("All young dogs chase a ball", "young dogs"),
        ("If it rains, we stay", "it rains"),
        ("They hug each other warmly", ""),
        ("A man in a t-shirt waves", ""),
    ],
)
def test_downward_contexts(text, downward):
    assert " ".join(word.text for word in polarised(text) if word.downward) == downward


def test_a_link_is_of_another_kind_under_negation():
    both = Example("No one is with a dog", "No one is with an animal", None)
    link = Link("isa>", (((17, 20),), ((18, 24),)), "")
    assert in_context(PAIR) == PAIR
    assert in_context(both._replace(links=[link])).links[0].kind == "downward isa>"
    assert in_context(both._replace(premise="My son is with a dog", links=[link])).links[0].kind == "half downward isa>"


def test_derived_pairs_go_both_ways_and_turn_round_under_an_operator():
    pairs = [each for seed in range(200) for each in derived(PAIR, 1, "neutral", seed)]
    labels = {each[:2]: each.label for each in pairs}
    for frame, label in (
        ("A man is with a {}", "entailment"),
        ("Every man is with a {}", "entailment"),
        ("A man is not with a {}", "neutral"),
        ("A man is without a {}", "neutral"),
        ("No man is with a {}", "neutral"),
    ):
        texts = frame.format("dog"), frame.format("animal")
        assert (labels[texts], labels[texts[::-1]] != label) == (label, True)
    for each in pairs:
        (link,) = each.links
        words = [text[start:end] for text, ((start, end),) in zip(each[:2], link.places, strict=True)]
        assert words == {"isa>": ["dog", "animal"], "<isa": ["animal", "dog"]}[link.kind]


@pytest.mark.parametrize(
    ("label", "kinds", "expected"),
    [
        ("contradiction", ["isa>"], set()),
        ("entailment", ["isa>", "synonym>"], {"entailment"}),
        ("contradiction", ["antonym>"], {"contradiction"}),
        ("contradiction", ["isa> <isa"], {"contradiction"}),
        ("contradiction", ["isa> <isa", "synonym>"], set()),
        ("neutral", ["isa> <isa"], set()),
    ],
)
def test_a_word_is_swapped_only_where_its_links_bear_the_label_out(label, kinds, expected):
    links = [Link(kind, (((16, 19),), ((17, 20),)), "") for kind in kinds]
    example = Example("A man is with a dog", "Somebody feeds a cat", label, links=links)
    found = {each[:3] for seed in range(20) for each in derived(example, 1, "neutral", seed) if each.links}
    assert found == {("A man is with a dog", "A man is with a cat", each) for each in expected}


@pytest.fixture
def files(tmp_path):
    """Training has no negation, and the test has only negation, of other nouns."""
    rng = random.Random(0)
    nouns = [f"{a}{b}{c}x" for a in "bdfgkl" for b in "aeiou" for c in "bdfgklmnpr"]
    rng.shuffle(nouns)
    edges = list(zip(nouns[::2], nouns[1::2], strict=True))
    retriever = Retriever(write("kg.tsv", "\n".join(f"{narrow}\tIsA\t{broad}" for narrow, broad in edges)), "paths")
    for name, own, frame, labels in (
        ("train", edges[:120], "A man is holding a {}.", ("entailment", "neutral")),
        ("test", edges[120:], "A man is not holding a {}.", ("neutral", "entailment")),
    ):
        ways = [(ends[::step], label) for ends in own for step, label in zip((1, -1), labels, strict=True)]
        retriever.write(
            [(*map(frame.format, ends), label) for ends, label in ways], tmp_path / f"augmented-{name}.parquet"
        )
    return {name: tmp_path / f"augmented-{name}.parquet" for name in ("train", "test")}


def test_a_model_learns_that_negation_turns_a_fact_round(files, tmp_path):
    scores = [
        train_run(small("aligned_esim", None, epochs=3, monotonicity=share), files, None, tmp_path)["test"]["accuracy"]
        for share in (0, 0.25)
    ]
    assert scores[0] < 0.1 < 0.9 < scores[1]


def test_the_controls_train_on_the_same_derived_pairs_and_no_other_split_has_any(files):
    splits = [
        Split(files["train"], small("aligned_esim", None, monotonicity=0.25, knowledge=knowledge), training=True)
        for knowledge in ("retrieved", "none", "shuffled")
    ]
    own, none, shuffled = ([each[:3] for each in split.group(0)] for split in splits)
    assert own == none == shuffled
    assert len(own) == splits[0].size == 720
    assert not any(each.links for each in splits[1].group(0))
    assert len(Split(files["test"], small("aligned_esim", None, monotonicity=0.25)).group(0)) == 60


def test_other_labels_are_refused(task, tmp_path):
    with pytest.raises(InputError, match="entailment and neutral"):
        train_run(small("aligned_esim", None, monotonicity=0.1), *task, tmp_path)
