import pytest

from kgnli.retrieval.engine import Engine
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import graph_of


def retrieve(graph, premise, hypothesis, **options):
    facts = Engine([graph], RetrievalOptions(method="heuristic", **options)).rows([(premise, hypothesis)])[0][
        "knowledge"
    ]
    return [
        [f"{fact['head']} {fact['relation']} {fact['tail']}" for fact in facts if fact["side"] == side]
        for side in ("premise", "hypothesis")
    ]


def test_table_4_2_of_the_thesis(conceptnet):
    prefetched = [
        *("white IsA man", "horse HasProperty white", "horse RelatedTo stands", "cart RelatedTo horse"),
        *("horse IsA animal", "horse RelatedTo animal", "horse AtLocation outside"),
    ]
    kept = set()
    for seed in range(12):
        premise, hypothesis = retrieve(
            conceptnet,
            "A white horse is pulling a cart while a man stands and watches.",
            "An animal is walking outside .",
            seed=seed,
        )
        (related,) = (fact for fact in premise if "RelatedTo" in fact)
        kept.add(related)
        assert premise == [fact for fact in prefetched if "RelatedTo" not in fact or fact == related]
        assert hypothesis == [
            *("animal AtLocation outside", "animal RelatedTo horse", "animal Antonym man", "animal DistinctFrom man")
        ]
    assert len(kept) == 3


def test_a_side_with_nothing_gets_one_fallback_fact():
    graph = graph_of("cat Synonym feline", "cat IsA pet", "dog IsA animal")
    assert retrieve(graph, "dog animal", "cat") == [["dog IsA animal"], ["cat Synonym feline"]]
    assert retrieve(graph, "fish", "cat", fallback_relations=["isa"]) == [[], ["cat IsA pet"]]


def test_a_fact_is_listed_once_on_each_side():
    assert retrieve(graph_of("dog IsA animal"), "dog dog animal", "animal dog") == [["dog IsA animal"]] * 2


def test_the_limited_relations_are_a_param():
    graph = graph_of("x near y", "y near z")
    assert [
        len(retrieve(graph, "x y z", "", stop_words="none", limited_relations=names)[0]) for names in ([], ["Near"])
    ] == [2, 1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["fire IsA system"]),
        ({"lemmas": True}, ["dog IsA animal", "fire IsA system"]),
        ({"stop_words": ["Fire"]}, ["the IsA system"]),
    ],
)
def test_stop_words_and_lemmas(options, expected):
    graph = graph_of("dog IsA animal", "dogs FormOf dog", "fire IsA system", "the IsA system")
    assert retrieve(graph, "The dogs fire", "animals system", **options)[0] == expected
