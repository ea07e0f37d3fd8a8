from pathlib import Path

import pytest

from kgnli.io.errors import InputError
from kgnli.kg.ingest import load
from kgnli.kg.options import GraphOptions
from kgnli.retrieval.text.word_pairs import FEATURES, WordPairs
from tests.helpers import graph_of


@pytest.fixture(scope="module")
def wordnet():
    if not Path("/usr/share/wordnet").is_dir():
        pytest.skip("WordNet (Debian's wordnet-base) is not installed")
    return WordPairs(load("wordnet", Path("/usr/share/wordnet"), GraphOptions()))


@pytest.mark.parametrize(
    ("premise", "hypothesis", "expected"),
    [
        ("car", "automobile", {"synonym": 1}),
        ("happy", "unhappy", {"antonym": 1}),
        ("dog", "canid", {"hypernym": 7 / 8}),
        ("dogs", "carnivore", {"hypernym": 6 / 8}),
        ("canid", "dog", {"hyponym": 7 / 8}),
        ("dog", "wolf", {"co_hyponym": 1}),
        ("dog", "dogs", {}),
        ("dog", "qqq", {}),
        ("puppy", "sausage", {}),  # A puppy is a dog, and another `dog` is a sausage.
    ],
)
def test_features_follow_senses(wordnet, premise, hypothesis, expected):
    features = wordnet(["qqq", premise], [hypothesis])
    assert features.shape == (1, 2, len(FEATURES))
    assert {name: value for name, value in zip(FEATURES, features[0, 1], strict=True) if value} == expected


def test_a_kg_with_no_hierarchy_is_refused():
    with pytest.raises(InputError, match="no `IsA` edges"):
        WordPairs(graph_of("dog Likes bone"))
