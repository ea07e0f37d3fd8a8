import json

import networkx as nx
import pandas as pd
import pytest

from kgnli.io.errors import InputError
from tests.helpers import write
from tests.kg.reading import FACTS, folder, lines, read

NAMES = ["bicycle", "birch", "canoe", "steel", "wheel"]
NUMBERED = [(NAMES.index(head), relation, NAMES.index(tail)) for head, relation, tail in FACTS]


def nodes(make):
    return [make(at, name) for at, name in enumerate(NAMES)]


def edges(make):
    return [make(*row) for row in NUMBERED]


def jsonl(values):
    return "\n".join(map(json.dumps, values))


def graph():
    made = nx.MultiDiGraph(edges(lambda a, r, b: (a, b, {"label": r})))
    nx.set_node_attributes(made, dict(enumerate(NAMES)), "label")
    return made


def neo(at):
    return {"identity": at, "labels": ["Thing"], "properties": {"name": NAMES[at]}, "elementId": f"4:x:{at}"}


def neo_edge(a, r, b):
    return {"identity": 9, "start": a, "end": b, "type": r, "properties": {"type": "old"}, "startNodeElementId": "4:x"}


APOC_NODES = nodes(lambda at, name: {"type": "node", "id": str(at), "labels": ["T"], "properties": {"name": name}})
APOC_EDGES = edges(lambda a, r, b: {"type": "relationship", "label": r, "start": {"id": str(a)}, "end": {"id": str(b)}})
BINDINGS = [
    {name: {"type": "uri", "value": f"http://e.org/{cell}"} for name, cell in zip("spo", row, strict=True)}
    for row in FACTS
]
DOCUMENTS = {
    "networkx": nx.node_link_data(graph(), edges="links"),
    "networkx, keyed": nx.node_link_data(nx.MultiDiGraph([(a, b, r, {}) for a, r, b in FACTS]), edges="edges"),
    "Cytoscape": nx.cytoscape_data(nx.MultiDiGraph([(a, b, {"interaction": r}) for a, r, b in FACTS])),
    "D3": {
        "nodes": nodes(lambda _, name: {"name": name}),
        "links": edges(lambda a, r, b: {"source": a, "target": b, "type": r}),
    },
    "vis.js": {
        "nodes": nodes(lambda at, name: {"id": at, "label": name}),
        "edges": edges(lambda a, r, b: {"from": a, "to": b, "label": r}),
    },
    "JGF": {
        "graph": {
            "nodes": dict(nodes(lambda at, name: (at, {"label": name}))),
            "edges": edges(lambda a, r, b: {"source": a, "target": b, "relation": r}),
        }
    },
    "LangChain": [
        {
            "nodes": [],
            "relationships": [{"source": {"id": a, "type": "T"}, "target": {"id": b}, "type": r, "properties": {}}],
        }
        for a, r, b in FACTS
    ],
    "entities and triples": {"entities": NAMES, "triples": FACTS},
    "APOC array": APOC_NODES + APOC_EDGES,
    "APOC object": {"nodes": APOC_NODES, "rels": APOC_EDGES},
    "Neo4j rows": edges(lambda a, r, b: {"n": neo(a), "r": neo_edge(a, r, b), "m": neo(b)}),
    "Neo4j paths": edges(
        lambda a, r, b: {
            "p": {
                "start": neo(a),
                "end": neo(b),
                "segments": [{"start": neo(a), "relationship": neo_edge(a, r, b), "end": neo(b)}],
            }
        }
    ),
    "Cypher columns": [dict(zip(("a.name", "type(r)", "b.title"), row, strict=True)) for row in FACTS],
    "SPARQL": {"head": {"vars": list("spo")}, "results": {"bindings": BINDINGS}},
    "LlamaIndex": {"graph_dict": {"bicycle": [row[1:] for row in FACTS[:2]], "canoe": [FACTS[2][1:]]}},
    "kg-gen": {"entities": NAMES, "edges": ["has_part", "made_of"], "relations": FACTS},
    "ends as objects": [{"head": {"name": a, "type": "T"}, "relation": r, "tail": {"name": b}} for a, r, b in FACTS],
    "a source_id": {
        "nodes": [],
        "links": [{"source": a, "target": b, "type": r, "source_id": "c"} for a, r, b in FACTS],
    },
    "rows with lists": [{"head": a, "relation": r, "tail": b, "links": ["x"], "entities": ["y"]} for a, r, b in FACTS],
}


@pytest.mark.parametrize("document", DOCUMENTS.values(), ids=DOCUMENTS)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_as_tools_write_it(document, indent):
    assert read(write("kg.json", json.dumps(document, indent=indent))).facts == FACTS


SOURCES = {
    "APOC lines": {"all.json": jsonl(APOC_NODES + APOC_EDGES)},
    "APOC lines, apart": {"nodes.json": jsonl(APOC_NODES), "rels.json": jsonl(APOC_EDGES)},
    "APOC CSV": {
        "all.csv": lines(
            [
                ("_id,_labels,name,title,_start,_end,_type",),
                *nodes(lambda at, name: (at, ":T", *[(name, ""), ("", name)][at % 2], ",,")),
                *edges(lambda a, r, b: (",,,", a, b, r)),
            ],
            ",",
        )
    },
    "import with groups and header files": {
        "things-header.csv": "id:ID(Thing),name:string\n",
        "things-part1.csv": "1,bicycle\n2,canoe\n",
        "parts.csv": "id:ID(Part)|name|:LABEL\n1|wheel|Part;Round\n2|steel|Part\n3|birch|Part\n",
        "has_part.csv": ":START_ID(Thing),:END_ID(Part)\n1,1\n",
        "more.csv": ":START_ID(Thing),:END_ID(Part),:TYPE\n1,2,made_of\n2,3,made_of\n",
        "import.sh": "neo4j-admin database import",
    },
    "Cypher nodes": {
        "export.csv": "n,r,m\n"
        + "".join(f'"(:T {{born: 1,name: {a}}})",[:{r}],"{{""name"":""{b}""}}"\n' for a, r, b in FACTS)
    },
    "Cypher strings": {
        "export.csv": "a.name,type(r),b.name\n" + lines([[f'"""{cell}"""' for cell in row] for row in FACTS], ",")
    },
    "cypher-shell": {
        "out.txt": "a.name, type(r), b.name\n" + lines([[f'"{cell}"' for cell in row] for row in FACTS], ", ")
    },
    "Wikidata": {
        "query.csv": "x,xLabel,propLabel,y,yLabel\n"
        + lines(edges(lambda a, r, b: (f"http://w.org/Q{a}", NAMES[a], r, f"http://w.org/Q{b}", NAMES[b])), ",")
    },
    "Gephi": {
        "nodes.csv": lines([("Id", "Label", "timeset"), *nodes(lambda at, name: (at, name, ""))], ","),
        "edges.csv": lines(
            [("Source,Target,Type,Id,Label,Weight",), *edges(lambda a, r, b: (a, b, "Directed", 7, r, 1))], ","
        ),
    },
    "GEXF": {"kg.gexf": "\n".join(nx.generate_gexf(graph()))},
    "KGX": {
        "nodes.jsonl": jsonl(nodes(lambda at, name: {"id": f"X:{at}", "name": name, "category": ["T"]})),
        "edges.jsonl": jsonl(
            edges(lambda a, r, b: {"subject": f"X:{a}", "predicate": r, "object": f"X:{b}", "relation": "RO:1"})
        ),
    },
    "Gremlin": {
        "v.csv": lines([("~id", "~label", "name:String"), *nodes(lambda at, name: (at, "thing", name))], ","),
        "e.csv": lines([("~id", "~from", "~label", "~to"), *edges(lambda *row: ("e", *row))], ","),
    },
    "SPARQL, saved by a spreadsheet": {
        "q.tsv": "?s\t?p\t?o\n" + lines((f"<x:{a}>", f"<x:{r}>", f"{b}@en") for a, r, b in FACTS)
    },
    "YAGO": {"facts.tsv": lines([[f"<{cell}>" for cell in row] for row in FACTS])},
}


@pytest.mark.parametrize("files", SOURCES.values(), ids=SOURCES)
def test_files_as_tools_write_them(files):
    assert read(folder(files)).facts == FACTS


def test_two_labelled_variables_are_joined_by_the_second():
    text = "film,filmLabel,director,directorLabel\nhttp://w.org/Q1,Alien,http://w.org/Q2,Ridley Scott\n"
    seen = read(write("query.csv", text))
    assert (seen.facts, seen.entities["Alien"].id) == ([("alien", "director", "ridley scott")], "http://w.org/Q1")


def test_a_list_of_edges_with_no_relation():
    assert read(write("kg.csv", "Source,Target,Type\na,b,Undirected\n")).facts == [("a", "RelatedTo", "b")]
    some = write("kg.csv", "Source,Target,Type,Label\na,b,Directed,\nb,c,Directed,likes\n")
    assert read(some).facts == [("a", "RelatedTo", "b"), ("b", "likes", "c")]
    path = write("kg.csv", "from,to,how,year\na,b,likes,1990\n")
    with pytest.raises(InputError, match=r"--column relation=how.*--column relation=none"):
        read(path)
    assert read(path, columns={"relation": "how"}).facts == [("a", "likes", "b")]
    assert read(path, columns={"relation": "none"}).facts == [("a", "RelatedTo", "b")]


def graphml(keys, *graphs):
    declared = "".join(f'<key id="{name}" for="all" attr.name="{name}"/>' for name in keys.split())
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{declared}{"".join(graphs)}</graphml>'


def element(tag, own, **data):
    return f"<{tag} {own}>" + "".join(f'<data key="{key}">{text}</data>' for key, text in data.items()) + f"</{tag}>"


def test_graphml_with_several_graphs_whose_ids_repeat():
    def one(head, relation, tail):
        parts = [element("node", 'id="n0"', name=head, label="T"), element("node", 'id="n1"', title=tail, label="T")]
        return f"""<graph>{"".join(parts)}{element("edge", 'source="n0" target="n1"', label=relation)}</graph>"""

    assert read(write("kg.xml", graphml("name title label", *(one(*row) for row in FACTS)))).links == FACTS


def test_nodes_named_by_a_property_of_the_users_choosing():
    path = write(
        "kg.json",
        json.dumps(
            {
                "nodes": [{"id": 1, "sku": "nut", "bin": 7}, {"id": 2, "sku": "bolt", "bin": 8}],
                "links": [{"source": 1, "target": 2}],
            }
        ),
    )
    assert read(path).links == [("nut", "RelatedTo", "bolt")]
    assert read(path, columns={"name": "bin"}).links == [("7", "RelatedTo", "8")]
    assert "--column name=" in read(path, columns={"name": "none"}).warnings


def test_an_edge_to_a_missing_node_is_reported():
    document = {"nodes": [{"id": 1, "name": "nut"}], "links": [{"source": 1, "target": 2}]}
    assert (
        "not among the nodes, and so have no name: 1, such as 2"
        in read(write("kg.json", json.dumps(document))).warnings
    )


def test_lightrag_facts_are_their_descriptions():
    node = element(
        "node", "id='\"FAN\"'", entity_type='"PERSON"', description='"A girl."&lt;SEP&gt;"Kind."', source_id="c"
    )
    edge = element(
        "edge", "source='\"FAN\"' target='\"BOB\"'", description='"Fan is Bob\'s sister."', keywords='"family"'
    )
    text = graphml(
        "entity_type description source_id keywords", f'<graph edgedefault="undirected">{node}{edge}</graph>'
    )
    seen = read(folder({"graph_chunk_entity_relation.graphml": text, "kv_store_full_docs.json": "{}"}))
    assert (seen.facts, seen.entities["FAN"][3:]) == ([("fan", "RelatedTo", "bob")], (("PERSON",), "A girl. Kind."))
    assert (seen.edges[0].attributes, seen.sentences) == ({"keywords": "family"}, ["Fan is Bob's sister."])


def test_graphrag_reads_two_of_its_tables():
    write("kg/stats.json", "{}")
    shared = {"id": ["a-1"], "human_readable_id": [0], "text_unit_ids": [["t"]]}
    pd.DataFrame(shared | {"title": "FAN", "type": "PERSON", "description": "A girl."}).to_parquet(
        "kg/entities.parquet"
    )
    link = {
        "source": "FAN",
        "target": "BOB",
        "description": "Fan is Bob's sister.",
        "weight": 8.0,
        "combined_degree": 2,
    }
    pd.DataFrame(shared | link).to_parquet("kg/relationships.parquet")
    pd.DataFrame({"text": ["Once upon a time."]}).to_parquet("kg/text_units.parquet")
    seen = read("kg")
    assert (seen.facts, seen.edges[0].weight) == ([("fan", "RelatedTo", "bob")], 8.0)
    assert (seen.edges[0].attributes, seen.sentences) == ({}, ["Fan is Bob's sister."])
    assert seen.entities["FAN"][3:] == (("PERSON",), "A girl.")


def test_the_storage_folder_of_a_llamaindex_property_graph():
    plain = {"embedding": None, "properties": {}}
    stored = {name: {"label": "entity", **plain, "name": name} for name in NAMES} | {"c": {**plain, "text": "A chunk."}}
    links = {
        f"{a}_{r}_{b}": {"label": r, "source_id": a, "target_id": b} for a, r, b in [*FACTS, ("c", "has", "canoe")]
    }
    store = json.dumps({"nodes": stored, "relations": links, "triplets": FACTS})
    seen = read(
        folder({"property_graph_store.json": store, "graph_store.json": '{"graph_dict": {}}', "docstore.json": "{}"})
    )
    assert (seen.facts, seen.dropped) == (FACTS, {"link to a text chunk": 1})


def test_kgtk_comments_aliases_and_qualifiers():
    rows = [
        ("id", "node1", "label", "node2"),
        ("# A comment.",),
        ("e1", "Q1", "P26", "Q2"),
        ("e2", "e1", "P580", "^1895-07-26T00:00:00Z/11"),
        ("e3", "Q1", "label", "'Marie Curie'@en"),
        ("e4", "Q1", "alias", "'Maria Sklodowska'@en"),
        ("e5", "Q1", "description", "'a physicist'@en"),
    ]
    names = [("id", "label"), ("Q2", "Pierre Curie"), ("P26", "spouse")]
    seen = read(
        folder({"edges.tsv": lines([*rows, ("e6", "P580", "label", '"start time"')]), "nodes.tsv": lines(names)})
    )
    assert seen.facts == [("marie curie", "spouse", "pierre curie")]
    assert seen.edges[0].attributes == {"start time": "1895-07-26"}
    assert seen.entities["Marie Curie"] == ("Q1", "Marie Curie", ("Maria Sklodowska",), (), "a physicist")
