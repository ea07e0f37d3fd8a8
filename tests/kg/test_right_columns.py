"""Files in which the obvious columns are the wrong ones."""

import json
import re

import networkx as nx
import pandas as pd
import pytest

from kgnli.io.errors import InputError
from tests.helpers import read_graph, rows_of, write
from tests.kg.reading import FACTS, folder, lines, read

PORTS = [
    (1, "port", "OSL", "Oslo Ferry Terminal", "NO"),
    (2, "port", "BGO", "Bergen Quay", "NO"),
    (3, "port", "TRD", "Trondheim Pier", "NO"),
    (4, "port", "AES", "Alesund Dock", "NO"),
]
ROUTES = [("bergen quay", "route", "trondheim pier"), ("oslo ferry terminal", "route", "bergen quay")]
EDGES = "~id,~from,~to,~label\n7,1,2,route\n8,2,3,route\n"


def as_graphml(header):
    graph = nx.DiGraph([(1, 2, {"label": "route"}), (2, 3, {"label": "route"})])
    graph.add_nodes_from((row[0], dict(zip(header[1:], row[1:], strict=True))) for row in PORTS)
    return {"kg.graphml": "\n".join(nx.generate_graphml(graph))}


def as_tables(header):
    return {"nodes.csv": lines([header, *PORTS], ","), "edges.csv": EDGES}


@pytest.mark.parametrize(
    "files",
    [
        as_tables(("~id", "~label", "code:string", "desc:string", "country:string")),
        as_tables(("id", "group", "code", "known as", "country")),
        as_graphml(("id", "labelV", "code", "desc", "country")),
        as_graphml(("id", "label", "code", "desc", "country")),
    ],
)
def test_nodes_with_no_column_called_name(files):
    seen = read(folder(files))
    entity = seen.entities["Bergen Quay"]
    assert (seen.links, entity.aliases, entity.types) == (ROUTES, ("BGO",), ("port",))


def test_names_that_would_merge_the_nodes_are_refused():
    nodes = [{"id": at, "label": "port"} for at in range(4)]
    path = write("kg.json", json.dumps({"nodes": nodes, "links": [{"source": 0, "target": 1}]}))
    with pytest.raises(InputError, match=r"'label' would give 4 nodes only 1 names.*--column name=none"):
        read(path)
    assert read(path, columns={"name": "none"}).links == [("0", "RelatedTo", "1")]
    assert read(path, columns={"name": "label"}).facts == [("port", "RelatedTo", "port")]


CITIES = [("Ghent", "Belgium", "Lys"), ("Liege", "Belgium", "Meuse"), ("Graz", "Austria", "Mur")]
FRUIT = [("apple", "red", "sweet"), ("lemon", "yellow", "sour"), ("lime", "green", "sour")]


@pytest.mark.parametrize(
    ("header", "rows", "options"),
    [
        (("town", "state", "water"), CITIES, {}),
        (("Stadt", "Staat", "Fluss"), CITIES, {}),
        (("town", "state", "water"), CITIES, {"header": True}),
        (("fruit", "colour", "taste"), FRUIT, {}),
        (("who", "years", "town"), [("ann", "41", "ulm"), ("bo", "29", "graz")], {}),
    ],
)
def test_a_table_of_things_is_no_table_of_triples(header, rows, options):
    path = write("kg.csv", lines([header, *rows], ","))
    with pytest.raises(InputError, match="--format entities"):
        read(path, **options)
    expected = [(row[0].lower(), header[at], row[at].lower()) for row in rows for at in (1, 2)]
    assert read(path, format="entities").facts == sorted(expected)


@pytest.mark.parametrize("names", [("Ann", "Bo", "Cy"), ("ann", "bo", "cy"), ("1", "2", "3")])
@pytest.mark.parametrize("third", ["2020", "0.5", "2020-01-31"])
def test_two_ends_and_a_measure_are_no_triple(names, third):
    ann, bo, cy = names
    path = write("kg.csv", lines([(ann, bo, third), (bo, cy, third), (ann, cy, third)], ","))
    with pytest.raises(InputError, match="--column head=1 --column tail=2 --column relation=none"):
        read(path)
    facts = read(path, columns={"head": 1, "tail": 2, "relation": "none"}).facts
    assert facts[0] == (ann.lower(), "RelatedTo", bo.lower())


@pytest.mark.parametrize(
    "rows",
    [
        [("Alien", "Director", "Ridley Scott"), ("Jaws", "Genre", "Horror"), ("Up", "Year", "2009")],
        [("Ann", "age", "41"), ("Bo", "born_in", "1990"), ("Cy", "height", "1.8")],
        [("dog", "Hypernym", "animal"), ("cat", "Meronym", "paw"), ("owl", "Holonym", "flock")],
        [("fox", "eats", "hare"), ("owl", "colour", "grey"), ("cod", "habitat", "sea"), ("elk", "size", "big")],
    ],
)
def test_triples_of_unusual_relations_are_still_triples(rows):
    assert read(write("kg.csv", lines(rows, ","))).facts == sorted((h.lower(), r, t.lower()) for h, r, t in rows)


SCHEMA = """CREATE NODE TABLE `Thing` (`id` SERIAL,`name` STRING,`price` DECIMAL(8, 2), PRIMARY KEY(`id`));
CREATE NODE TABLE Part(id INT64 PRIMARY KEY, name STRING);
CREATE REL TABLE `has_part` (FROM `Thing` TO `Part`, FROM `Thing` TO `Thing`, MANY_MANY);
CREATE REL TABLE made_of(FROM Thing TO Part, negated BOOL);
"""
COPY = """COPY `Thing` (`id`,`name`,`price`) FROM "a.KIND" (OPTIONS);
COPY Part FROM 'data/b.KIND' (OPTIONS);
COPY `has_part` FROM "c.KIND" (to='Part', from='Thing', OPTIONS);
COPY `has_part` FROM "empty.KIND" (to='Thing', from='Thing', OPTIONS);
COPY made_of FROM "d.KIND" (OPTIONS);
"""
TABLES = {
    "a": pd.DataFrame({"a.id": [0, 1], "a.name": ["bicycle", "canoe"], "a.price": [1.5, None]}),
    "b": pd.DataFrame({"a.id": [0, 1, 2], "a.name": ["wheel", "steel", "birch"]}),
    "c": pd.DataFrame({"a.id": [0], "b.id": [0]}),
    "empty": pd.DataFrame({"a.id": [], "b.id": []}),
    "d": pd.DataFrame({"from": [0, 1, 1], "to": [1, 2, 1], "negated": [None, False, True]}),
}


@pytest.mark.parametrize(
    ("kind", "options", "writing"),
    [("csv", "header=true", {}), ("csv", "delim='|'", {"sep": "|", "header": False}), ("parquet", "parallel=true", {})],
)
def test_kuzus_export(kind, options, writing):
    files = {f"{name}.{kind}": getattr(each, f"to_{kind}")(index=False, **writing) for name, each in TABLES.items()}
    files |= {"schema.cypher": SCHEMA, "copy.cypher": COPY.replace("KIND", kind).replace("OPTIONS", options)}
    seen = read(folder(files | {"index.cypher": ""}))
    assert (seen.links, seen.entities["wheel"].types, seen.dropped) == (FACTS, ("Part",), {"marked false": 1})
    del files[f"c.{kind}"]
    with pytest.raises(InputError, match=re.escape(f"copied from c.{kind}, but that file is missing")):
        read(folder(files, "partial"))


def test_cytoscapes_edge_table():
    rows = [(at, r, f"{h} ({r}) {t}", "false") for at, (h, r, t) in enumerate([*FACTS, ("pin (steel)", "in", "box")])]
    files = {"edge.csv": lines([("SUID", "interaction", "name", "selected"), *rows], ",")}
    seen = read(folder(files | {"node.csv": "SUID,name,selected,shared name\n9,canoe,false,canoe\n"}))
    assert seen.facts == [*FACTS, ("pin (steel)", "in", "box")]


@pytest.mark.parametrize(
    "edges",
    [
        ":START_ID(R),:START_ID(R),:END_ID(R),:END_ID(R),:TYPE\nA,1,B,1,to\n",
        ":START_ID(R),:END_ID(R),:TYPE\nA1,B1,to\n",
    ],
)
@pytest.mark.parametrize("header", ["wing:ID(R),number:ID(R),name", ":ID(R),:ID(R),name"])
def test_neo4j_ids_of_several_columns(header, edges):
    files = {"rooms.csv": f"{header}\nA,1,hall\nA,2,attic\nB,1,cellar\n", "doors.csv": edges}
    assert read(folder(files)).links == [("hall", "to", "cellar")]


@pytest.mark.parametrize("column", ["sentence", "Fact", "text"])
def test_a_sentence_beside_a_triple_is_its_sentence(column):
    path = write("kg.csv", f"head,relation,tail,{column}\nowl,eats,vole,Owls hunt voles.\nfox,eats,hare,\n")
    expected = [("fox", "fox eats hare"), ("owl", "Owls hunt voles.")]
    assert rows_of(read_graph(path), "head", "sentence") == expected
    assert rows_of(read_graph(path, columns={"sentence": column}), "head", "sentence") == expected
    assert rows_of(read_graph(path, columns={"sentence": "none"}), "sentence")[1] == ("owl eats vole",)
    edge = {"source": "owl", "target": "vole", "type": "eats", column: "Owls hunt voles."}
    network = write("kg.json", json.dumps({"nodes": [], "edges": [edge]}))
    assert rows_of(read_graph(network), "head", "sentence") == expected[1:]


def test_a_sentence_beside_two_ends_is_their_edges_sentence():
    path = write("kg.csv", "source,target,note\nowl,vole,Owls hunt voles.\n")
    graph = read_graph(path, columns={"sentence": "note"})
    assert rows_of(graph, "head", "tail", "sentence") == [("owl", "vole", "Owls hunt voles.")]


def test_a_key_that_no_node_has_is_never_served_as_a_name():
    files = {
        "rooms.csv": ":ID(R),name\n1,hall\n2,attic\n",
        "doors.csv": ":START_ID(R),:END_ID(R),:TYPE\n1,2,to\n1,9,to\n",
    }
    seen = read(folder(files))
    assert (seen.facts, seen.dropped) == ([("hall", "to", "attic")], {"end that is no node": 1})


def test_a_cypher_result_whose_variables_run_backwards_is_refused():
    path = write("kg.csv", "b.name,type(r),a.name\nwheel,has_part,bicycle\n")
    with pytest.raises(InputError, match=r"--column head=a\.name --column tail=b\.name"):
        read(path)
    assert read(path, columns={"head": "a.name", "tail": "b.name"}).facts == FACTS[:1]
