import pytest

from kgnli import Retriever
from tests.helpers import graph_of, read_graph, rows_of, write


@pytest.mark.parametrize(
    ("triple", "sentence"),
    [
        ("birds HasA wings", "birds have wings"),
        ("cat IsA animal", "cat is an animal"),
        ("Yale IsA university", "Yale is a university"),
        ("dogs IsA an_animal", "dogs are an animal"),
        ("playing_games Causes fun", "playing games causes fun"),
        ("flies NotDesires spiders", "flies do not desire spiders"),
        ("Jaws starred_actors Roy_Scheider", "Jaws starred the actor Roy Scheider"),
        ("Jaws directed_by Steven_Spielberg", "Jaws was directed by Steven Spielberg"),
        ("Jaws release_year 1975", "the release year of Jaws is 1975"),
        ("Jaws /film/film/genre horror", "the genre of Jaws is horror"),
        ("Ann ACTED_IN Up", "Ann acted in Up"),
        ("Ann parents Bo", "the parents of Ann include Bo"),
        ("Ann mother_of Cy", "Ann is the mother of Cy"),
        ("owl live_in barn", "owl lives in barn"),
        ("GATA3 participates growth", "GATA3 participates in growth"),
        ("Ann dbo:birthPlace Oslo", "the birth place of Ann is Oslo"),
        ("aspirin treats pain", "aspirin treats pain"),
        ("Ann manages Bo", "Ann manages Bo"),
        ("Ann mentors Bo", "Ann mentors Bo"),
        ("Ann MANAGE Bo", "Ann manages Bo"),
        ("Ann following Bo", "Ann is following Bo"),
        ("Ann struck Bo", "Ann struck Bo"),
        ("Ann friends Bo", "the friends of Ann include Bo"),
        ("Acme sales_manager Bo", "the sales manager of Acme is Bo"),
        ("Tofu units_in_stock 35", "Tofu, units in stock: 35"),
        ("Tofu size 35", "the size of Tofu is 35"),
        ("genes positively_regulates growth", "genes positively regulate growth"),
        ("Acme formerly_owned_by Bo", "Acme is formerly owned by Bo"),
        ("Ann works_in_department Sales", "Ann works in the department Sales"),
        ("{tail} part_of {head}", "{tail} is part of {head}"),
    ],
)
def test_a_triple_reads_as_english(triple, sentence):
    assert rows_of(graph_of(triple), "sentence") == [(sentence,)]


def test_the_thesiss_wording_and_a_users_template_stand_as_they_are():
    kg = write("kg.csv", "Birds,HasA,Wings\nBirds,IsA,animal\n")
    assert rows_of(read_graph(kg, sentences="thesis"), "sentence") == [("birds has a wings",), ("birds is a animal",)]
    own = read_graph(kg, templates={"is_a": "{head} is a {tail}"})
    assert rows_of(own, "sentence")[1] == ("Birds is a animal",)


@pytest.mark.parametrize(
    ("relation", "verb"),
    [("manages", "manage"), ("mentors", "mentor"), ("SPONSORS", "sponsor"), ("supervise", "supervise")],
)
def test_a_verb_is_answered_from_the_right_end(relation, verb):
    retriever = Retriever(write("kg.csv", f"head,relation,tail\nAnn,{relation},Bo\nBo,{relation},Cy\n"))
    assert retriever.query(f"Who {verb}s Bo?").chains[0].end == "Ann"
    assert retriever.query(f"Whom does Bo {verb}?").chains[0].end == "Cy"
    assert retriever.query(f"By whom is Bo {verb.removesuffix('e')}ed?").chains[0].end == "Ann"
    assert not retriever.query(f"Who {verb}s Ann?").chains


def test_a_verb_that_holds_both_ways_is_answered_from_either_end():
    assert (
        Retriever(write("kg.csv", "s,p,o\nPeru,borders,Chile\n")).query("What borders Peru?").chains[0].end == "Chile"
    )


@pytest.mark.parametrize(
    ("others", "sentences"),
    [
        (["manages", "employs"], {"A authors B", "A sponsors B"}),
        (["members", "products"], {"the authors of A include B", "the sponsors of A include B"}),
    ],
)
def test_a_word_that_may_be_either_follows_the_graphs_other_relations(others, sentences):
    graph = graph_of(*(f"A {relation} B" for relation in ("authors", "sponsors", *others)))
    assert sentences <= {sentence for (sentence,) in rows_of(graph, "sentence")}


def test_a_name_that_only_describes_the_verbs_subject_is_not_that_subject():
    kg = write("kg.csv", "s,p,o\nAlien,directed_by,Scott\nLegend,directed_by,Scott\nLegend,genre,fantasy\n")
    chains = Retriever(kg).query("What genres are the films directed by the Alien director?").chains
    assert "fantasy" in [chain.end for chain in chains]
