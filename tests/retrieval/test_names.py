"""Entities are found as people write them."""

import pytest

from kgnli import Edge, Entity, InputError, Retriever
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.methods.registry import METHODS
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import write
from tests.kg.test_store import graph_with

KG = """F,made_by,Bell
F#,made_by,Syme
F++,made_by,Nobody
hepatitis A,spread_by,water
hepatitis D,spread_by,blood
H2O,boils_at,100
Pokémon,made_by,Tajiri
Us,made_by,Peele
IT,made_by,King
The Who,formed_in,London
New York,located_in,America
New York Times,printed_in,Queens
Lou Gehrig's disease,affects,nerves
"""


@pytest.mark.parametrize("method", ["hybrid", "bm25"])
@pytest.mark.parametrize(
    ("question", "tail"),
    [
        ("Who made F?", "bell"),
        ("Who made F#?", "syme"),
        ("Who made f++?", "nobody"),
        ("How does hepatitis A spread?", "water"),
        ("How does hepatitis D spread?", "blood"),
        ("When does H₂O boil?", "100"),
        ("pokemon", "tajiri"),
        ("Who made Us?", "peele"),
        ("Us was whose?", "peele"),
        ("IT?", None),
        ("Is IT his?", "king"),
        ("Is 'it' his?", "king"),
        ("Where are The Who from?", "london"),
        ("Where is the New York Times?", "queens"),
        ("lou gehrig\N{RIGHT SINGLE QUOTATION MARK}s disease", "nerves"),
        ("It was for them. Who is the one?", None),
    ],
)
def test_the_first_fact(question, tail, method):
    found = Retriever(write("kg.csv", KG), method).query(question)
    assert next((fact.tail for fact in found), None) == tail


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_an_entity_by_its_alias(method):
    entities = [Entity("1", "Backache", ("back pain", "dorsalgia")), Entity("2", "Aspirin", ("ASA",))]
    edges = [Edge("Backache", "treated_by", "Aspirin", 1, "1", "2"), Edge("back door", "part_of", "house")]
    engine = Engine([graph_with(entities, edges)], RetrievalOptions(method=method))
    pair = ("Back pain needs ASA.", "ASA helps.")
    fact = engine.rows([pair])[0]["knowledge"][0]
    assert (fact["head_name"], fact["tail_name"]) == ("Backache", "Aspirin")
    named = {(span["start"], span["end"]) for span in fact["spans"] if span["role"] == "head" and span["whole"]}
    assert named == {(0, 9)}


@pytest.mark.parametrize("method", METHODS)
def test_relations_can_be_kept_or_dropped(method, tiny_encoder):
    kg, pair = write("kg.csv", "dog,IsA,pet\ndog,Likes,pet\ndog,HasA,pet\n"), ("a dog or a pet", "a pet")

    def relations(**options):
        return {fact.relation for fact in Retriever(kg, method, encoder=tiny_encoder, **options).query(*pair)}

    assert (relations(relations=["is_a"]), relations(drop_relations=["IsA", "has a"])) == ({"IsA"}, {"Likes"})
    with pytest.raises(InputError, match=r"no relation 'Like'\. Did you mean 'Likes'"):
        relations(relations=["Like"])


def test_a_name_is_searched_by_its_start():
    linker = Retriever(write("kg.csv", KG), "bm25").engine.method.analyser.linker
    assert list(map(linker.graphs.name_of, linker.search("new y", 5))) == ["New York", "New York Times"]
    assert list(map(linker.graphs.name_of, linker.named("POKEMON"))) == ["Pokémon"]


def test_an_entity_is_shown_in_its_commonest_spelling():
    kg = write("kg.csv", "Ant,tagged,ada salk\nBee,captain,Ada Salk\nCod,captain,Ada Salk\n")
    linker = Retriever(kg, "bm25").engine.method.analyser.linker
    assert [linker.graphs.name_of(each) for each in linker.named("ADA SALK")] == ["Ada Salk"]
