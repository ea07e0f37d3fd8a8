import pytest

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
