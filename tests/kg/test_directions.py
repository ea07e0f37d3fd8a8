"""An edge with no direction gets a sentence that claims none."""

import json

import networkx as nx
import pytest

from kgnli import Retriever
from tests.helpers import read_graph, rows_of, write

NEUTRAL = "Ida and Tide are linked (directed by)"
EDGE = {"source": "Ida", "target": "Tide", "label": "directed_by"}
GRAPH = nx.Graph([("Ida", "Tide", {"label": "directed_by"})])


def graphml(default, own="", inner=""):
    edge = f'<edge source="Tide" target="Ida" label="directed_by" {own}/>'
    nested = f'<node id="n"><graph edgedefault="{inner}">{edge}</graph></node>' if inner else edge
    return f'<graphml><graph edgedefault="{default}">{nested}</graph></graphml>'


def gexf(default, own):
    nodes = '<nodes><node id="1" label="Tide"/><node id="2" label="Ida"/></nodes>'
    edges = f'<edges><edge source="1" target="2" label="directed_by" type="{own}"/></edges>'
    graph = f'<graph defaultedgetype="{default}">{nodes}{edges}</graph>'
    return f'<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">{graph}</gexf>'


UNDIRECTED = {
    "a.graphml": graphml("undirected"),
    "b.graphml": graphml("directed", 'directed="0"'),
    "c.graphml": graphml("directed", inner="undirected"),
    "a.gexf": "\n".join(nx.generate_gexf(GRAPH)),
    "b.gexf": gexf("directed", "undirected"),
    "a.json": json.dumps(nx.node_link_data(GRAPH, edges="links")),
    "b.json": json.dumps({"options": {"type": "undirected"}, "nodes": [], "edges": [EDGE]}),
    "c.json": json.dumps({"nodes": [], "edges": [EDGE | {"undirected": True}]}),
    "gephi.csv": "Source,Target,Type,Label\nIda,Tide,Undirected,directed_by\n",
    "own.csv": "head,relation,tail,directed\nIda,directed_by,Tide,FALSE\n",
}
DIRECTED = {
    "a.graphml": graphml("undirected", 'directed="1"'),
    "b.graphml": graphml("undirected", 'directed="true"'),
    "a.gexf": gexf("undirected", "directed"),
    "kept.json": json.dumps({"directed": False, "nodes": [], "links": [EDGE | {"_src": "Tide", "_tgt": "Ida"}]}),
}


@pytest.mark.parametrize("name", UNDIRECTED)
def test_no_direction_is_invented(name):
    facts = rows_of(read_graph(write(name, UNDIRECTED[name])), "sentence", "attributes")
    assert {sentence for sentence, _ in facts} == {NEUTRAL}
    assert all(attributes == [{"name": "directed", "value": "false"}] for _, attributes in facts)


@pytest.mark.parametrize("name", DIRECTED)
def test_a_direction_that_the_source_keeps_is_kept(name):
    assert rows_of(read_graph(write(name, DIRECTED[name])), "sentence") == [("Tide was directed by Ida",)]


def test_a_users_template_and_another_language():
    path = write("kg.csv", "Source,Target,Type,Label\nAnn,Bo,Undirected,kennt\n")
    assert rows_of(read_graph(path, language="de"), "sentence") == [("Ann \N{EN DASH} Bo (kennt)",)]
    assert rows_of(read_graph(path, templates={"kennt": "{head} knows {tail}"}), "sentence") == [("Ann knows Bo",)]


def test_a_chain_is_drawn_with_no_arrow(cli):
    printed = cli("query", "Who directed Tide?", "--kg", write("kg.graphml", graphml("undirected"))).out
    assert "Tide -directed_by- Ida" in printed
    assert "->" not in printed
    assert "<-" not in printed


def test_an_edge_that_is_stored_both_ways_is_given_once():
    facts = Retriever(nx.Graph([("Ida", "Tide", {"label": "directed_by"})])).query("Who directed Tide?")
    assert [fact.sentence for fact in facts] == [NEUTRAL]
