"""Nodes' properties, in every format for graphs."""

import json

import networkx as nx
import pytest

from kgnli import InputError
from tests.helpers import write
from tests.kg.reading import folder, read
from tests.kg.test_databases import database, sentences

SENTENCES = {
    "the age of Ann Reed is 41",
    "the city of Acme is Bergen",
    "Acme was founded in 1990",
    "Ann Reed worked at Acme from 2015 to 2019",
}
PREFIXES = """@prefix : <http://e.org/> . @prefix s: <https://schema.org/> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . """


def network():
    graph = nx.MultiDiGraph()
    graph.add_node("1", type="Person", name="Ann Reed", age=41)
    graph.add_node("2", type="Company", companyName="Acme", city="Bergen", founded=1990)
    graph.add_edge("1", "2", relation="works_at", since=2015, until=2019)
    return graph


def typed(kind, value):
    return {"@type": f"g:{kind}", "@value": value}


def vertex(number, label, properties, **more):
    listed = {key: [{"id": typed("Int64", 9), "value": value}] for key, value in properties.items()}
    return json.dumps({"id": typed("Int32", number), "label": label, "properties": listed, **more})


def snak(kind, value):
    return {"snaktype": "value", "datavalue": {"type": kind, "value": value}}


def year(number):
    return snak("time", {"time": f"+{number}-00-00T00:00:00Z", "precision": 9})


def item(key, label, **claims):
    own = {name: [claim if "mainsnak" in claim else {"mainsnak": claim}] for name, claim in claims.items()}
    return {
        "type": "item" if key[0] == "Q" else "property",
        "id": key,
        "labels": {"en": {"value": label}},
        "claims": own,
    }


JOB = {"inV": typed("Int32", 2), "properties": {"since": typed("Int32", 2015), "until": typed("Int32", 2019)}}
CLAIM = {
    "mainsnak": snak("wikibase-entityid", {"id": "Q2"}),
    "qualifiers": {"P580": [year(2015)], "P582": [year(2019)]},
}
ITEMS = [
    item("Q1", "Ann Reed", P1=snak("quantity", {"amount": "+41", "unit": "1"}), P2=CLAIM),
    item("Q2", "Acme", P3=snak("string", "Bergen"), P4=year(1990)),
    *(item(f"P{at}", label) for at, label in enumerate(("age", "works at", "city", "founded"), 1)),
]
FILES = {
    "neo4j": {
        "people.csv": "personId:ID(P),name,age:int,:LABEL\n1,Ann Reed,41,Person\n",
        "firms.csv": "firmId:ID(F),companyName,city,founded:int,:LABEL\n1,Acme,Bergen,1990,Company\n",
        "jobs.csv": ":START_ID(P),:END_ID(F),:TYPE,since:int,until:int\n1,1,WORKS_AT,2015,2019\n",
    },
    "neptune": {
        "nodes.csv": "~id,~label,name:String,age:Int,city:String,founded:Int\n"
        "1,Person,Ann Reed,41,,\n2,Company,Acme,,Bergen,1990\n",
        "edges.csv": "~id,~from,~to,~label,since:Int,until:Int\n9,1,2,works_at,2015,2019\n",
    },
    "graphml": {"kg.graphml": "\n".join(nx.generate_graphml(network()))},
    "gexf": {"kg.gexf": "\n".join(nx.generate_gexf(network()))},
    "node-link": {"kg.json": json.dumps(nx.node_link_data(network()))},
    "gml": {
        "kg.gml": """graph [ directed 1 node [ id 1 type "Person" name "Ann Reed" age 41 graphics [ x 1 ] ]
        node [ id 2 type "Company" companyName "Acme" city "Bergen" founded 1990 ]
        edge [ source 1 target 2 label "works_at" since 2015 until 2019 ] ]"""
    },
    "dot": {
        "kg.gv": r"""/* Staff */ digraph { node [shape=box]; a [label="Ann\nReed", age=41, color=red]
        subgraph cluster { b [label=<<b>Acme</b>> city=Bergen founded=1990] }
        edge [label="works at"]; b:n -> a [dir=back, since=2015, until=2019] }"""
    },
    "rdf-star": {
        "kg.ttl": PREFIXES
        + """:p :name "Ann Reed"; :age 41; :worksAt :c {| :since 2015; :until 2019 |} .
        :c :companyName "Acme"; :city "Bergen"; :founded 1990 ."""
    },
    "reification": {
        "kg.ttl": PREFIXES
        + """:job :since 2015; :until 2019; rdf:subject :p; rdf:predicate :worksAt; rdf:object :c .
        :p s:name "Ann Reed"; :age 41; :worksAt :c . :c s:name "Acme"; :city "Bergen"; :founded 1990 ."""
    },
    "a role": {
        "kg.ttl": PREFIXES
        + """:p s:name "Ann Reed"; :age [ rdf:value 41 ]; :worksAt [ :at :c; :since 2015; :until 2019 ] .
        :c s:name "Acme"; :city ("Bergen"); :founded 1990 ."""
    },
    "cypher": {
        "kg.cypher": """CREATE INDEX ON :Person(name); // Staff; all of them.
        CREATE (a:Person {name: 'Ann Reed', age: 41}) CREATE (:Company {companyName: "Acme"});
        MATCH (p:Person), (c {companyName: 'Acme'}) WHERE p.name = 'Ann Reed'
        MERGE (c)<-[r:WORKS_AT {since: 2015}]-(p) ON CREATE SET r.until = 2019
        SET c += {city: 'Bergen', founded: 1990};
        MERGE (:Person {name: 'Ann Reed'}); MATCH (n) RETURN n LIMIT 5;"""
    },
    "APOC's cypher": {
        "kg.cypher": """:begin
        UNWIND [{_id: 0, properties: {name: "Ann Reed", age: 41}}] AS row
        CREATE (n:`UNIQUE IMPORT LABEL` {`UNIQUE IMPORT ID`: row._id}) SET n += row.properties SET n:Person;
        UNWIND [{_id: 1, properties: {companyName: "Acme", city: "Bergen", founded: 1990}}] AS row
        CREATE (n:`UNIQUE IMPORT LABEL` {`UNIQUE IMPORT ID`: row._id}) SET n += row.properties SET n:Company;
        UNWIND [{start: {_id: 0}, end: {_id: 1}, properties: {since: 2015, until: 2019}}] AS row
        MATCH (start:`UNIQUE IMPORT LABEL` {`UNIQUE IMPORT ID`: row.start._id})
        MATCH (end:`UNIQUE IMPORT LABEL` {`UNIQUE IMPORT ID`: row.end._id})
        CREATE (start)-[r:WORKS_AT]->(end) SET r += row.properties;
        MATCH (n:`UNIQUE IMPORT LABEL`) WITH n LIMIT 20000 REMOVE n:`UNIQUE IMPORT LABEL`
        REMOVE n.`UNIQUE IMPORT ID`;"""
    },
    "graphson": {
        "kg.json": vertex(1, "Person", {"name": "Ann Reed", "age": typed("Int32", 41)}, outE={"works_at": [JOB]})
        + "\n"
        + vertex(2, "Company", {"companyName": "Acme", "city": "Bergen", "founded": 1990})
    },
    "wikidata": {"kg.json": "[\n" + ",\n".join(map(json.dumps, ITEMS)) + "\n]"},
}


@pytest.mark.parametrize("name", FILES)
def test_a_property_graph_in_any_format_gives_the_same_facts(name):
    assert sentences(folder(FILES[name])) == SENTENCES


def test_so_do_networkx_and_sqlite():
    script = """CREATE TABLE person (id INTEGER PRIMARY KEY, name, age); INSERT INTO person VALUES (1, 'Ann Reed', 41);
        CREATE TABLE company (id INTEGER PRIMARY KEY, companyName, city, founded);
        INSERT INTO company VALUES (1, 'Acme', 'Bergen', 1990);
        CREATE TABLE works_at (company REFERENCES company, person REFERENCES person, since, until);
        INSERT INTO works_at VALUES (1, 1, 2015, 2019);"""
    assert sentences(network()) == sentences(database(script)) == SENTENCES


def test_lists_and_objects_are_unfolded_and_what_is_for_drawing_is_counted():
    node = {"id": "Ann", "speaks": ["Danish", "Urdu"], "address": {"city": "Oslo"}, "x": 1, "y": 2, "v": [0.5] * 99}
    seen = read(write("kg.json", json.dumps({"nodes": [node, {"id": "Bo"}], "edges": [["Ann", "knows", "Bo"]]})))
    assert set(seen.sentences) == {"Ann speaks Danish", "Ann speaks Urdu", "Ann, address (city): Oslo", "Ann knows Bo"}
    assert seen.graph.manifest["unread"] == {"property for drawing (x, …)": 2, "vector (v)": 1}


def test_a_quantity_keeps_its_unit():
    seen = read(write("kg.ttl", PREFIXES + ':bell s:weight [ s:value 830; s:unitText "kg" ] .'))
    assert (seen.sentences, seen.graph.value(0)[1:]) == (["the weight of bell is 830 kg"], (830, "kg"))


def test_pajeks_arcs_keep_their_direction_beside_edges():
    text = '% Ties\n*Vertices 3\n1 "Ann Reed" 0.1 0.2\n2 Bo\n3 Bo\n*Edges\n1 3\n*Arcs :1 "helps"\n1 2 2.5\n'
    edges = read(write("kg.net", text)).edges
    assert {(each.head_id, each.relation, each.tail_id, each.weight) for each in edges} == {
        ("1", "helps", "2", 2.5),
        ("1", "RelatedTo", "3", 1),
        ("3", "RelatedTo", "1", 1),
    }


@pytest.mark.parametrize(
    "text",
    [
        "Prefix(:=<http://e.org/>) Ontology(SubClassOf(:oboe :woodwind))",
        "Prefix: : <http://e.org/>\nOntology:\nClass: :oboe\n SubClassOf: :woodwind",
        '<Ontology xmlns="http://www.w3.org/2002/07/owl#"><SubClassOf><Class IRI="http://e.org/oboe"/>'
        '<Class IRI="http://e.org/woodwind"/></SubClassOf></Ontology>',
    ],
)
def test_owl_in_its_own_syntaxes(text):
    assert read(write("kg.owl", text)).sentences == ["oboe is a kind of woodwind"]


def test_stix_leaves_out_what_is_revoked_and_takes_the_latest_version():
    def key(kind, number):
        return f"{kind}--00000000-0000-4000-8000-00000000000{number}"

    def uses(number, **more):
        ends = {"source_ref": key("tool", 1), "target_ref": key("tool", number), "relationship_type": "uses"}
        return {"type": "relationship", "id": key("relationship", number), **ends, **more}

    tools = [{"type": "tool", "id": key("tool", at), "name": name} for at, name in enumerate(("Ax", "Bow", "Cog"), 1)]
    objects = [*tools, uses(3, modified="2", revoked=True), uses(3, modified="1"), uses(2, stop_time="2019-01-01")]
    seen = read(write("kg.json", json.dumps({"type": "bundle", "objects": objects})))
    assert (seen.sentences, seen.dropped) == (["Ax used Bow until 2019-01-01"], {"revoked or deprecated": 1})


def test_the_memory_servers_observations():
    entity = {"type": "entity", "name": "Ann_Reed", "entityType": "person", "observations": ["Likes tea"]}
    relation = {"type": "relation", "from": "Ann_Reed", "to": "Acme", "relationType": "works_at"}
    seen = read(write("memory.json", f"{json.dumps(entity)}\n{json.dumps(relation)}"))
    assert seen.sentences == ["Ann Reed: Likes tea", "Ann Reed works at Acme"]
    assert seen.entities["Ann Reed"].types == ("person",)


def test_notes():
    files = {
        "Tea.md": "---\naliases: [chai]\nseller: [[Shop]]\nminutes: 4\n---\n# Tea\nHot [[sub/Water#Boiling|water]].\n\n"
        "![[cup.png]]\n\n```\n[[Code]]\n```\n- origin:: [[Assam]]\n",
        "sub/Water.md": "See [[chai]], not `[[this]]`.",
        "cup.png": b"\x89PNG",
    }
    assert set(read(folder(files)).sentences) == {
        "the seller of Tea is Shop",
        "Tea, minutes: 4",
        "Tea links to Water",
        "Tea: Hot water.",
        "the origin of Tea is Assam",
        "Water links to Tea",
        "Water: See chai, not [[this]].",
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("kg.txt", "%PDF-1.7\n", "a PDF document"),
        ("kg.csv", "<!DOCTYPE html><html>", "a web page"),
        ("kg.csv", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("kg.gpickle", b"\x80\x04\x95abc", "a pickle"),
        ("dump.txt", "-- Dump\nCREATE TABLE a (b);", "a SQL script"),
        ("kg.zst", b"\x28\xb5\x2f\xfd\0", "Unpack it"),
        ("kg.txt", "flowchart LR\n a --> b", "Mermaid"),
        ("kg.cypher", "CREATE (a {n: 1});\nMATCH (a) DETACH DELETE a;", "line 2.*deletes"),
        ("kg.cypher", "CREATE (a {n: toUpper('x')})", "computes a value"),
        ("kg.cypher", "CREATE (a {n: 1 + 2})", "computes a value"),
        ("kg.cypher", "CREATE (a {n: 1}); MATCH (a) WHERE a.n > 1 SET a.m = 2", "more than equal properties"),
        ("kg.cypher", "CREATE (a {n: 1}); MATCH (a) WHERE NOT a.n = 1 SET a.m = 2", "more than equal properties"),
        ("kg.cypher", "LOAD CSV WITH HEADERS FROM 'file:///a.csv' AS row CREATE (:A {n: row.n})", "apoc.export"),
        ("kg.cypher", "CREATE (a", "cannot be parsed"),
        ("kg.dot", "digraph { a -> }", "not valid DOT"),
        ("kg.gml", "graph [ edge [ source 1 target 2 ] ]", "not valid GML"),
        ("kg.net", "*Vertices 2\n*Matrix\n0 1\n1 0", r"\*Matrix cannot be read"),
        ("kg.json", '{"id": "Q1", "claims": {"P1": [{"mainsnak": {"datavalue": 3}}]}}', "looks like Wikidata's JSON"),
        ("kg.md", "---\na: [\n---\n[[b]]", "not valid YAML"),
    ],
)
def test_a_refusal_names_what_the_file_is(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(name, content))
