import json
import re

import networkx
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kgnli import KG, Retriever
from kgnli.assistant.tools import TOOLS, tool_call
from kgnli.io.errors import InputError
from kgnli.retrieval.entities import LONGEST_CHAIN
from tests.helpers import write

FILMS = """head\trelation\ttail\tsource
Alien\tdirected_by\tRidley Scott\tpage 1
Gladiator\tdirected_by\tRidley Scott\tpage 2
Alien\trelease_year\t1979\tpage 3
Heat\tdirected_by\tMichael Mann\tpage 4
"""


@pytest.fixture
def films():
    return Retriever(write("films.tsv", FILMS), "bm25")


def call(retriever, tool, /, **arguments):
    return tool_call(tool, arguments).answer(retriever).as_json()


def all_pages(retriever, tool, /, **arguments):
    pages = [call(retriever, tool, **arguments)]
    while following := re.search(r"Call again with start=(\d+)", pages[-1].get("note", "")):
        pages.append(call(retriever, tool, **arguments, start=int(following[1])))
    return pages


def test_search_gives_the_facts_of_query_with_their_ids_and_sources(films):
    expected = films.query("Who directed Alien?", k=2)
    found = call(films, "search_facts", question="Who directed Alien?", k=2)["facts"]
    assert [(each["fact_id"], each["sentence"]) for each in found] == [(f.fact_id, f.sentence) for f in expected]
    assert (found[0]["tail"], found[0]["attributes"]) == ("Ridley Scott", {"source": "page 1"})
    nothing = call(films, "search_facts", question="quokka")
    assert (nothing["facts"], bool(nothing["note"])) == ([], True)


def test_an_entity_is_found_listed_and_connected(films):
    assert call(films, "find_entity", name="scott")["entities"] == [
        {"name": "Ridley Scott", "facts": 2, "relations": {"directed_by": 2}}
    ]
    assert [fact["head"] for fact in call(films, "neighbours", entity=1979)["facts"]] == ["Alien"]
    assert call(films, "neighbours", entity="alien", relation="Directed By")["total"] == 1
    joined = call(films, "connect", a="1979", b="Gladiator")
    by_id = {fact["fact_id"]: fact["attributes"]["source"] for fact in joined["facts"]}
    assert [[by_id[each] for each in chain["fact_ids"]] for chain in joined["chains"]] == [
        ["page 3", "page 1", "page 2"]
    ]
    assert "No chain" in call(films, "connect", a="Heat", b="Alien")["note"]
    assert call(films, "describe_graph")["kgs"][0]["relations"] == {"directed_by": 3, "release_year": 1}


def test_entities_that_share_a_name_stay_apart():
    names = "id\tname\taliases\ttype\nq1\tMercury\tHg\tmetal\nq2\tMercury\t\tplanet\nq3\tSun\t\t\nq4\tThermometer\t\t\n"
    kg = KG(write("kg.tsv", "q2\torbits\tq3\nq4\tholds\tq1\n"), names=[str(write("names.tsv", names))])
    retriever = Retriever(kg, "bm25")
    found = call(retriever, "find_entity", name="mercury")["entities"]
    assert [(each["id"], each["type"], each["relations"]) for each in found] == [
        ("q1", "metal", {"holds": 1}),
        ("q2", "planet", {"orbits": 1}),
    ]
    assert "Several" in call(retriever, "neighbours", entity="Mercury")["note"]
    assert [fact["tail"] for fact in call(retriever, "neighbours", entity="q2")["facts"]] == ["Sun"]
    assert call(retriever, "connect", a="Thermometer", b="Sun")["facts"] == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda e: e[0] != e[1]), min_size=2, max_size=14)
)
def test_chains_are_as_short_as_networkx_finds(edges):
    entities = Retriever(write("kg.csv", "".join(f"n{head},links,n{tail}\n" for head, tail in edges)), "bm25").entities
    for start, steps in networkx.all_pairs_shortest_path_length(graph := networkx.Graph(edges)):
        for end in set(graph) - {start}:
            chains = entities.chains(*(entities.named(f"n{each}")[0] for each in (start, end)), 3)
            assert set(map(len, chains)) == ({steps[end]} if steps.get(end, 99) <= LONGEST_CHAIN else set())


def test_answers_beside_a_hub_and_a_long_text_are_short_and_can_be_paged():
    rows = [f"hub\tlinks\tspoke{at} {'word ' * 300}\n" for at in range(100)] + ["hub\trare\tthing\n"]
    retriever = Retriever(write("kg.tsv", "".join(rows)), "subgraph", hops="one_hop")
    pages = all_pages(retriever, "neighbours", entity="hub")
    assert len({fact["fact_id"] for page in pages for fact in page["facts"]}) == 101
    assert "note" not in pages[-1]
    assert "rare" in [fact["relation"] for fact in pages[0]["facts"]]
    searched = call(retriever, "search_facts", question="a hub", k=5)
    assert (len(json.dumps(searched)) < 7000, "first 5 of 101" in searched["note"]) == (True, True)


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("search", {}, "search_facts"),
        ("search_facts", {"query": "a"}, "takes question, k (optional)"),
        ("search_facts", {"question": " "}, "empty"),
        ("search_facts", {"question": "a" * 5001}, "Shorten"),
        ("search_facts", {"question": "\ud800"}, "question"),
        ("search_facts", {"question": "a", "k": 500}, "50"),
        ("neighbours", {"entity": "Heet"}, "'Heat'"),
        ("neighbours", {"entity": "Ridly Scott"}, "'Ridley Scott'"),
        ("neighbours", {"entity": "Alien", "relation": "director"}, "'directed_by', 'release_year'"),
        ("connect", {"a": "Alien", "b": "alien"}, "neighbours"),
        ("describe_graph", {"path": "films.tsv"}, "takes start (optional)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_call_says_what_to_do(films, tool, arguments, said):
    with pytest.raises(InputError) as raised:
        call(films, tool, **arguments)
    assert said in str(raised.value)


def test_no_tool_takes_a_path_or_url():
    taken = {name for tool in TOOLS.values() for name in tool.model_fields}
    assert taken == {"question", "k", "name", "entity", "relation", "start", "a", "b", "direction", "query"}


@pytest.mark.parametrize(
    ("tool", "arguments", "listed", "count"),
    [
        ("search_facts", {"question": "hub spoke", "k": 50}, "facts", 50),
        ("neighbours", {"entity": "hub"}, "facts", 60),
        ("find_entity", {"name": "spoke"}, "entities", 10),
        ("connect", {"a": "hub", "b": "rim"}, "chains", 5),
        ("describe_graph", {}, "kgs", 3),
    ],
)
def test_no_answer_is_longer_than_clients_accept_and_the_rest_can_be_had(tool, arguments, listed, count):
    long = 'é "quoted" \x01 ' * 60
    spokes = [f"spoke {at} {long}" for at in range(60)]
    edges = [edge for spoke in spokes for edge in (("hub", f"holds {long}", spoke), (spoke, f"meets {long}", "rim"))]
    frame = pd.DataFrame(edges, columns=["head", "relation", "tail"]).assign(**{f"note {at}": long for at in range(30)})
    pages = all_pages(Retriever([frame] * 3, "bm25"), tool, **arguments)
    assert max(len(json.dumps(page, ensure_ascii=False, separators=(",", ":"))) for page in pages) <= 20_000
    assert len({json.dumps(each) for page in pages for each in page[listed]}) == count
    assert all(len(fact["attributes"]) + fact["attributes_left_out"] == 30 for fact in pages[0].get("facts", ()))
