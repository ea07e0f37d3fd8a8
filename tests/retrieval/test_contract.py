"""What every registered method promises."""

import random

import pytest
import Stemmer

from kgnli import Retriever
from kgnli.kg.text import words
from kgnli.retrieval.methods.registry import METHODS
from tests.helpers import SAMPLE, sample_pairs, write

KGS = [SAMPLE / "everyday.csv", SAMPLE / "science.tsv"]
PAIRS = sample_pairs()


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


@pytest.fixture
def make(method, tiny_encoder):
    def retriever(kgs=KGS, **options):
        return Retriever(kgs, method=method, encoder=tiny_encoder, precision="float32", **options)

    return retriever


def keys(facts):
    return [(fact["kg"], fact["triple_id"], fact["side"], fact["reason"]) for fact in facts]


def stems(text):
    return set(Stemmer.Stemmer("en").stemWords(words(text)))


def test_facts_have_reasons_and_spans_on_their_words(make, method):
    # Few of the sample's edges lie within one sentence. One hop has those and the outer ones.
    retriever, found = make(**{"hops": "one_hop"} if method == "subgraph" else {}), 0
    unusual = [("😀 The cafe\u0301's DOG drinks water.", "An animal."), ("A dog and a cow.", "A cat and a horse.")]
    for premise, hypothesis in [*unusual, *PAIRS]:
        texts = {"premise": premise, "hypothesis": hypothesis}
        for fact in retriever.query(premise, hypothesis):
            found += 1
            assert fact.reason
            marked = [texts[span.side][span.start : span.end] for span in fact.spans]
            if fact.reason.startswith("near in meaning"):  # The one reason that claims no shared word.
                assert all(marked)
            elif fact.reason.startswith("step"):  # Its word is like the relation's in meaning.
                assert all(f'"{each}"' in fact.reason for each in marked)
                assert all(stems(texts[s.side][s.start : s.end]) <= stems(fact.sentence) for s in fact.spans if s.whole)
            elif fact.reason.startswith("a path through") and fact.side == "both":  # Between two steps, at no word.
                assert marked == []
            else:
                assert marked
                assert all(stems(each) & stems(fact.sentence) for each in marked)
    assert found > len(PAIRS)


def test_shuffling_either_input_changes_nothing(make, fresh_cache):
    rng, shuffled = random.Random(0), []
    for path, header in zip(KGS, (0, 1), strict=True):
        lines = path.read_text().splitlines()
        shuffled.append(write(path.name, "\n".join(lines[:header] + rng.sample(lines[header:], len(lines) - header))))
    order = rng.sample(range(len(PAIRS)), len(PAIRS))
    plain, mixed = make().augment(PAIRS), make(shuffled).augment([PAIRS[at] for at in order])
    assert [keys(plain["knowledge"][at]) for at in order] == list(map(keys, mixed["knowledge"]))


def test_one_query_equals_its_row_in_a_batch(make):
    rows, alone = make().augment(PAIRS)["knowledge"], make()
    assert [keys(map(vars, alone.query(*pair))) for pair in PAIRS] == list(map(keys, rows))


def test_a_smaller_k_is_a_prefix(make, method):
    for few, many in zip(*(make(k=k).augment(PAIRS)["knowledge"] for k in (2, 10)), strict=True):
        if method == "subgraph":
            assert keys(few) == keys(many)
        elif method == "heuristic":  # One list for each side.
            sides = [[fact for fact in many if fact["side"] == side] for side in ("premise", "hypothesis")]
            assert keys(few) == keys(sides[0][:2] + sides[1][:2])
        else:
            assert keys(few) == keys(many[: len(few) if method == "chains" else 2])  # It cuts no chain.
            assert [fact["score"] for fact in many] == sorted((fact["score"] for fact in many), reverse=True)


def test_no_match_gives_an_empty_list(make, method):
    retriever = make(write("three.tsv", "dog\tIsA\tanimal\ncat\tIsA\tanimal\nnan\tIsA\tnull\n"))
    sizes = list(map(len, retriever.augment([("", ""), ("of the", "?"), ("zebra", "n/a")])["knowledge"]))
    assert sizes == [0, 0, 3 if method == "dense" else 0]  # Some fact is always the nearest.
    pair = ("nan null", "") if method == "subgraph" else ("nan", "null")  # Its graphs are each side's own.
    sentences = [fact.sentence for fact in retriever.query(*pair)]
    assert sentences.count("nan is a null") == 1
    assert len(sentences) == 1 or method in ("dense", "hybrid")


def test_a_hub_and_a_long_text_are_ordinary(make):
    retriever = make(write("hub.tsv", "".join(f"dog\tLikes\tthing{n}\n" for n in range(100_000))))
    assert retriever.query("dog " + "and so on " * 400 + "thing7", "thing7")[0].head == "dog"


def test_a_sentence_after_600_other_words_still_finds_its_fact(method):
    others = [
        f"{first}{second}" for first in "bdfgk" for second in ("ane", "ome", "ite", "ule", "ack") for _ in range(24)
    ]
    others = [f"{word}{n % 24}" for n, word in enumerate(others)]
    kg = write("kg.tsv", "".join(f"{word}\tNear\tnothing\n" for word in others[:80]) + "violin\tIsA\tinstrument\n")
    filler = " ".join(f"{word}{'.' * (n % 10 == 9)}" for n, word in enumerate(others))
    pair = (f"{filler} She plays a violin, her instrument.", "She plays an instrument.")
    assert "violin" in [fact.head for fact in Retriever(kg, method, 100).query(*pair)]
