"""Values, qualifiers and the schema."""

from datetime import UTC, date, datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgnli import Edge, Entity, Retriever
from kgnli.kg.values import Kind, parse, parse_column
from tests.helpers import read_graph, rows_of, write
from tests.kg.reading import lines
from tests.kg.test_store import graph_with


def day(*parts):
    return datetime(*parts, tzinfo=UTC)


def values_of(*texts):
    graph = graph_with([], [Edge(f"thing {at:02}", "has", text, is_literal=True) for at, text in enumerate(texts)])
    return [graph.value(row) for row in range(len(graph))]


@pytest.mark.parametrize(
    ("texts", "contents"),
    [
        (["35", "-4.5", "\N{MINUS SIGN}40", "1e3", ".5", "+7"], [35, -4.5, -40, 1000, 0.5, 7]),
        (["1,234", "12,345.5", "1 000 000", "1'500", "2.125"], [1234, 12345.5, 1e6, 1500, 2.125]),
        (["1,234", "3,5", "1.000", "12.345,5"], [1.234, 3.5, 1000, 12345.5]),
        (["$1.5 million", "12%", "830 kg", "5km"], [1.5e6, 12, 830, 5]),
        (["2011-03-04", "4 March 2011", "Mar 4th, 2011", "04.03.2011", "2011/3/4"], [day(2011, 3, 4)] * 5),
        (["2011-03-04T10:30:00+01:00", "2011-03"], [day(2011, 3, 4, 9, 30), day(2011, 3, 1)]),
        (["03/04/2011", "25/04/2011"], [day(2011, 4, 3), day(2011, 4, 25)]),
        (["03/04/2011", "04/25/2011"], [day(2011, 3, 4), day(2011, 4, 25)]),
        (["03/04/2011", "05/06/2011"], ["03/04/2011", "05/06/2011"]),
        (["true", "No"], [True, False]),
        (["no", "maybe"], ["no", "maybe"]),
        (["007", "3rd", "4 Rope Lane", "1.2.3", "2011-02-30", "nan", "a_b"], None),
        (["1917", "Alien", "Brazil"], None),
    ],
)
def test_values_are_read_as_people_type_them(texts, contents):
    found = [value.content for value in values_of(*texts)]
    assert found == (contents or texts)
    assert [isinstance(each, bool) for each in found] == [isinstance(each, bool) for each in contents or texts]


def test_values_have_units_and_sort_by_their_content():
    values = values_of("100 kg", "9 kg", "$20")
    assert [(each.content, each.unit) for each in sorted(values)] == [(9, "kg"), (20, "$"), (100, "kg")]


@given(st.lists(st.text("0123456789.,- e", max_size=8) | st.floats().map(str) | st.dates().map(str), max_size=20))
def test_a_column_is_parsed_as_its_texts_are(texts):
    column = parse_column(pa.array(texts, pa.string()))
    each = list(map(parse, texts))
    assert column.kinds.tolist() == [one.kind for one in each]
    np.testing.assert_equal(column.numbers.T.tolist(), [list(one[1:3]) for one in each])


FILMS = [("Alien", "release_year", 1979), ("1979", "directed_by", "Ann Reed"), ("Stalker", "release_year", 1979)]
FILMS += [("Heat", "release_year", 1995), ("Fargo", "release_year", 1996), ("Up", "release_year", 2009)]
FILMS += [("Alien", "directed_by", "Ridley Scott"), ("Stalker", "directed_by", "Andrei Tarkovsky")]


def test_a_bare_tables_years_are_values_and_no_namesakes_of_a_film():
    graph = read_graph(write("kg.tsv", lines(FILMS)))
    assert [graph.node_kind[node] for node in graph.nodes_of(graph.concept_id("1979"))] == [Kind.ENTITY, Kind.NUMBER]
    year = graph.schema.relations["release_year"]
    assert (year.facts, year.tails, year.has_one_value) == (5, 4, True)
    assert (year.domain, year.range) == ({"entity": 5}, {"number": 5})


def test_a_graph_of_numbers_has_no_values():
    assert read_graph(write("kg.tsv", lines([(1, "cites", 2), (3, "cites", 4)]))).schema.values == 0


def test_no_path_runs_through_a_value_unless_it_is_asked_for():
    retriever = Retriever(write("kg.tsv", lines(FILMS)), "chains")
    chains = retriever.query("Who directed the sequel of Alien?", k=50).chains
    assert chains
    assert not [each for each in chains if "1979" in [fact.tail for fact in each.facts[:-1]]]
    assert retriever.query("Which film has the same release year as Alien?").chains[0].end == "Stalker"
    entities = retriever.entities
    assert entities.chains(entities.named("Alien")[0], entities.named("Stalker")[0], 5) == []
    assert Retriever("kg.tsv", "paths", path_relations=["release_year"]).query("Alien", "Stalker") == []


def test_the_schema_counts_types_and_entities_without_facts():
    entities = [Entity("a", "Ann", types=("Person", "Pilot")), Entity("b", "Bo", types=("Person",))]
    entities += [Entity("c", "Acme", types=("Firm",)), Entity("d", "Brill", types=("Firm",))]
    edges = [Edge("Ann", "works_at", firm, 1, "a", key) for firm, key in (("Acme", "c"), ("Brill", "d"))]
    schema = graph_with(entities, edges).schema
    assert (schema.entities, schema.types) == (4, {"Person": 2, "Firm": 2, "Pilot": 1})
    relation = schema.relations["works_at"]
    assert (relation.domain, relation.range, relation.has_one_value) == ({"Person": 2}, {"Firm": 2}, False)


def test_facts_that_differ_in_a_qualifier_are_two_and_in_provenance_one():
    rows = [("head", "relation", "tail", "date", "source_url")]
    rows += [("Ann", "visits", "Oslo", when, url) for when in ("2011-03-04", "2014") for url in "ab"]
    graphs = [read_graph(write("kg.tsv", lines(each))) for each in (rows, [rows[0], *rows[:0:-1]])]
    assert rows_of(graphs[0], "sentence") == [("Ann visited Oslo on 2011-03-04",), ("Ann visited Oslo in 2014",)]
    assert len(set(rows_of(graphs[0], "fact_id"))) == 2
    assert graphs[0].manifest["hash"] == graphs[1].manifest["hash"]
    other = write("other.tsv", lines([*rows[:2], ("Ann", "visits", "Oslo", "2018", "")]))
    assert len(Retriever(["kg.tsv", other], "bm25").query("Ann")) == 3


@pytest.mark.parametrize(
    ("relation", "qualifiers", "sentence"),
    [
        ("works_at", {"from": "2015", "to": "2019"}, "Ann worked at Acme from 2015 to 2019"),
        ("works_at", {"endDate": "2019-05-01", "role": "cook"}, "Ann worked at Acme until 2019-05-01 (role: cook)"),
        ("works_at", {"since": "2020", "until": "9999-12-31"}, "Ann works at Acme (since 2020)"),
        ("works_at", {"to": str(date.today().year + 1)}, f"Ann works at Acme (until {date.today().year + 1})"),
        ("works_at", {"current": "false"}, "Ann worked at Acme (current: false)"),
        ("employer", {"end time": "2019"}, "the employer of Ann was Acme until 2019"),
        ("member_of", {"valid_to": "2019"}, "Ann was a member of Acme until 2019"),
        ("sells", {"to": "Oslo"}, "Ann sells Acme (to: Oslo)"),
    ],
)
def test_a_sentence_tells_the_qualifiers(relation, qualifiers, sentence):
    assert rows_of(graph_with([], [Edge("Ann", relation, "Acme", attributes=qualifiers)]), "sentence") == [(sentence,)]


def test_a_sources_own_sentence_is_marked_once_it_has_ended():
    edge = Edge("Ann", "works_at", "Acme", attributes={"until": "2019"}, sentence="Ann works at Acme.")
    assert rows_of(graph_with([], [edge]), "sentence") == [("formerly: Ann works at Acme. (until 2019)",)]
