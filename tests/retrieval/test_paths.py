import pytest

from kgnli import Retriever
from kgnli.nli.links import links_of
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import graph_of, read_graph, write


@pytest.fixture
def found():
    triples = [
        "red IsA colour",
        "blue IsA colour",
        "red RelatedTo blue",
        "dog IsA pet",
        "pet IsA animal",
        "up Antonym down",
    ]
    triples += [
        "dog AtLocation park",
        "cat AtLocation park",
        "hot_dog IsA food",
        "big Antonym small",
        "small Antonym big",
    ]
    graph = graph_of(*triples)

    def facts(premise, hypothesis, **options):
        (row,) = Engine([graph], RetrievalOptions(method="paths", **options)).rows([(premise, hypothesis)])
        return [
            (each["sentence"], [row[span["side"]][span["start"] : span["end"]] for span in each["spans"]])
            for each in row["knowledge"]
        ]

    return facts


def test_edges_come_first_then_siblings_and_chains_then_vague_edges(found):
    assert found("A red big dog", "A blue small animal") == [
        ("big is the opposite of small", ["big", "small"]),
        ("red is a colour", ["red"]),
        ("blue is a colour", ["blue"]),
        ("dog is a pet", ["dog"]),
        ("pet is an animal", ["animal"]),
        ("red is related to blue", ["red", "blue"]),
    ]


def test_an_edge_leaves_no_room_for_a_path_and_a_short_path_none_for_a_long_one():
    def facts(*triples):
        (row,) = Engine([graph_of(*triples)], RetrievalOptions(method="paths")).rows([("gin", "tea")])
        return [(each["sentence"], each["side"], len(each["spans"])) for each in row["knowledge"]]

    cousins = "gin IsA spirit", "spirit IsA drink", "brew IsA drink", "tea IsA brew"
    assert facts(*cousins) == [
        ("gin is a spirit", "premise", 1),
        ("spirit is a drink", "both", 0),
        ("brew is a drink", "both", 0),
        ("tea is a brew", "hypothesis", 1),
    ]
    siblings = *cousins, "tea IsA spirit"
    assert facts(*siblings) == [("gin is a spirit", "premise", 1), ("tea is a spirit", "hypothesis", 1)]
    assert facts(*siblings, "gin Antonym tea") == [("gin is the opposite of tea", "both", 2)]


def test_paths_take_only_the_listed_relations(found):
    assert found("a dog", "a cat") == []
    assert len(found("a dog", "a cat", path_relations=["at_location"])) == 2


def test_words_that_both_sides_have_get_no_paths_and_their_edges_come_last(found):
    assert found("red and blue", "blue and red") == []
    assert [sentence for sentence, _ in found("a dog, a pet, big", "a pet, small")] == [
        "big is the opposite of small",
        "dog is a pet",
    ]


def test_lemmas_and_names_of_several_words(found):
    assert found("Two dogs", "Some pets") == []
    assert found("Two dogs", "Some pets", lemmas=True) == [("dog is a pet", ["dogs", "pets"])]
    assert found("a hot dog", "food") == [("hot dog is a food", ["hot dog", "food"])]


def test_stop_words_count_only_where_nothing_else_differs(found):
    assert found("He goes up", "He goes down") == [("up is the opposite of down", ["up", "down"])]
    assert found("A dog goes up", "A cat goes down") == []


def test_a_path_in_wordnet_keeps_to_one_sense():
    synsets = ["01 oak 0 001 @ 00000003 n 0000", "01 mill 0 001 @ 00000004 n 0000", "01 plant 0 000", "01 plant 1 000"]
    synsets.append("01 fern 0 001 @ 00000003 n 0000")
    file = write("dict/data.noun", "".join(f"{at:08} 05 n {text} | gloss\n" for at, text in enumerate(synsets, 1)))
    engine = Engine([read_graph(file.parent)], RetrievalOptions(method="paths"))
    assert [len(row["knowledge"]) for row in engine.rows([("oak", "fern"), ("oak", "mill")])] == [2, 0]


def test_a_chain_in_wordnet_keeps_to_one_sense():
    parents = [("oak", 2), ("tree", 3), ("plant", 6), ("plant", 5), ("building", 0), ("organism", 0)]
    lines = [f"01 {word} 0 " + (f"001 @ {up:08} n 0000" if up else "000") for word, up in parents]
    file = write("dict/data.noun", "".join(f"{at:08} 05 n {text} | gloss\n" for at, text in enumerate(lines, 1)))
    engine = Engine([read_graph(file.parent)], RetrievalOptions(method="paths"))
    assert [len(row["knowledge"]) for row in engine.rows([("oak", "organism"), ("oak", "building")])] == [3, 0]


def test_a_kg_with_other_relations_or_a_misspelt_one_is_explained(caplog):
    kg = write("kg.csv", "dog,below,mammal\ncat,below,mammal\nowl,subClassOf,bird\nhen,subClassOf,bird\n")
    assert Retriever(kg, "paths").query("an owl", "a hen").chains[0].end == "hen"
    found = Retriever(kg, "paths", relations=["below"], path_relations=["belo"], broader_relations=[]).query(
        "dog", "cat"
    )
    assert (found, "Set them to some of its own: below" in found.note) == ([], True)
    assert "`path_relations` lists 'belo', which is no relation of the KG. Did you mean 'below'?" in caplog.text
    assert "there is no hypothesis" in Retriever(kg, "paths").query("an owl").note


def test_an_irregular_form_keeps_its_link():
    row = Retriever(write("kg.csv", "go,Antonym,come\n"), "paths", lemmas=True).row("He went.", "He came.")
    assert [link.kind for link in links_of(("He went.", "He came."), row["knowledge"], row["chains"])] == ["antonym>"]
