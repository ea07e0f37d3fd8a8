"""What a source denies, or only quotes, is never served, whichever reader meets it."""

import json

import networkx as nx
import pandas as pd
import pytest

from kgnli import KG, InputError, Retriever
from tests.helpers import rows_of, write
from tests.kg.reading import folder, lines, read

TRUE = ("newt", "has_part", "tail")
FALSE = ("newt", "has_part", "wing")
MARKS = [
    ("negated", "true", "false"),
    ("negated", "1", ""),
    ("is_negated", "Yes", "null"),
    ("negation", "NOT", ""),
    ("truth", "false", "true"),
    ("qualifier", "NOT", ""),
    ("qualifier", "NOT|contributes_to", "contributes_to"),
    ("frequency", "0/12", "3/12"),
    ("cardinality", "0", "10"),
    ("rank", "deprecated", "normal"),
]


def table(key, rows):
    return {"kg.tsv": lines([("head", "relation", "tail", key), *rows])}


def kgtk(key, rows):
    return {"kg.tsv": lines([("node1", "label", "node2", key), *rows])}


def kgtk_qualifiers(key, rows):
    edges = [(f"e{at}", *row[:3]) for at, row in enumerate(rows)]
    marks = [(f"q{at}", f"e{at}", key, row[3]) for at, row in enumerate(rows) if row[3]]
    return {"kg.tsv": lines([("id", "node1", "label", "node2"), *edges, *marks])}


def nested_json(key, rows):
    objects = [{"head": h, "relation": r, "tail": t, "about": {key: mark}} for h, r, t, mark in rows]
    return {"kg.jsonl": "\n".join(map(json.dumps, objects))}


def kgx(key, rows):
    edges = [{"subject": h, "predicate": r, "object": t, f"biolink:{key}": mark} for h, r, t, mark in rows]
    return {"kg.json": json.dumps({"nodes": [{"id": "newt"}], "edges": edges})}


def neo4j(key, rows):
    return {"edges.csv": lines([(":START_ID", ":TYPE", ":END_ID", f"{key}:string"), *rows], ",")}


def cypher_result(key, rows):
    cells = [(f"(:T {{name: {h}}})", f"[:{r} {{{key}: {mark}}}]", f"(:T {{name: {t}}})") for h, r, t, mark in rows]
    return {"kg.tsv": lines([("n", "r", "m"), *cells])}


def network(key, rows):
    return nx.DiGraph([(h, t, {"label": r, key: mark}) for h, r, t, mark in rows])


def graphml(key, rows):
    return {"kg.graphml": "\n".join(nx.generate_graphml(network(key, rows)))}


def gexf(key, rows):
    return {"kg.gexf": "\n".join(nx.generate_gexf(network(key, rows)))}


def obo(key, rows):
    links = "".join(f'relationship: {r} X:{t} {{{key}="{mark}"}} ! {t}\n' for _, r, t, mark in rows)
    return {"kg.obo": f"format-version: 1.2\n\n[Term]\nid: X:newt\nname: newt\n{links}"}


PREFIXES = """@prefix : <http://e.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


def rdf_star(key, rows):
    return {"kg.ttl": PREFIXES + "".join(f':{h} :{r} :{t} {{| :{key} "{mark}" |}} .\n' for h, r, t, mark in rows)}


def owl_axioms(key, rows):
    parts = "[] a owl:Axiom ; owl:annotatedSource :{} ; owl:annotatedProperty :{} ; owl:annotatedTarget :{} ;"
    axioms = (f':{h} :{r} :{t} . {parts.format(h, r, t)} :{key} "{mark}" .\n' for h, r, t, mark in rows)
    return {"kg.ttl": PREFIXES + "".join(axioms)}


WRITERS = [
    table,
    kgtk,
    kgtk_qualifiers,
    nested_json,
    kgx,
    neo4j,
    cypher_result,
    graphml,
    gexf,
    obo,
    rdf_star,
    owl_axioms,
]


@pytest.mark.parametrize("writer", WRITERS)
def test_every_reader_leaves_out_and_counts_what_is_denied(writer):
    for at, (key, denying, affirming) in enumerate(MARKS):
        seen = read(folder(writer(key, [(*TRUE, affirming), (*FALSE, denying)]), f"kg{at}"))
        assert seen.facts == [TRUE], key
        assert sum(seen.dropped[cause] for cause in ("marked false", "cardinality 0", "deprecated rank")) == 1, key


def test_objects_in_memory_follow_the_same_rule():
    rows = [(*TRUE, False), (*FALSE, True)]
    for source in (network("negated", rows), pd.DataFrame(rows, columns=["head", "relation", "tail", "negated"])):
        assert rows_of(Retriever(source, "bm25").graphs[0]) == [TRUE]
        assert rows_of(Retriever(KG(source, columns={"truth": "none"}), "bm25").graphs[0]) == [TRUE, FALSE]


TERMS = "format-version: 1.2\n\n[Term]\nid: X:1\nname: binding\n\n[Term]\nid: X:2\nname: rash\n"


@pytest.mark.parametrize(("affirming", "denying"), [("enables", "NOT|enables"), ("", "NOT")])
def test_gaf(affirming, denying):
    rest = ("PMID:1", "IPI", "", "F", "Kinase A", "", "protein", "taxon:9606", "20200101", "DB")
    rows = [("DB", "P1", "kinA", affirming, "X:1", *rest), ("DB", "P1", "kinA", denying, "X:2", *rest)]
    seen = read(write("kg.gaf", "!gaf-version: 2.2\n" + lines(rows)), names=[write("terms.obo", TERMS)])
    assert (seen.facts, seen.dropped) == ([("kina", "enables", "binding")], {"marked false": 1})


def test_hpoa():
    header = ("database_id", "disease_name", "qualifier", "hpo_id", "frequency", "aspect")
    marks = [("", "X:2", "1/2"), ("NOT", "X:1", ""), ("", "X:1", "0/9")]
    text = "#version: 1\n" + lines([header, *(("D:1", "Marsh fever", *each, "P") for each in marks)])
    seen = read(write("phenotype.hpoa", text), names=[write("terms.obo", TERMS)])
    assert (seen.facts, seen.dropped) == ([("marsh fever", "has_phenotype", "rash")], {"marked false": 2})


def test_a_relation_that_starts_with_a_denial():
    assert read(write("kg.tsv", lines([TRUE, ("newt", "NOT|has_part", "wing")]))).facts == [TRUE]


def test_a_mark_that_says_neither_is_refused():
    with pytest.raises(InputError, match=r"'maybe' in 'biolink:negated' is neither true nor false.*truth=none"):
        read(folder(kgx("negated", [(*TRUE, "maybe")])))


@pytest.mark.parametrize(
    "denial",
    [
        "[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :newt ; owl:assertionProperty :has_part ; "
        "owl:targetIndividual :wing .",
        ":newt rdfs:subClassOf [ owl:onProperty :has_part ; owl:onClass :wing ; owl:qualifiedCardinality 0 ] .",
        ":newt rdfs:subClassOf [ owl:onProperty :has_part ; owl:onClass :wing ; owl:maxQualifiedCardinality 0 ] .",
        ":newt rdfs:subClassOf [ owl:complementOf [ owl:onProperty :has_part ; owl:someValuesFrom :wing ] ] .",
        "<< :newt :has_part :wing >> :told_in :tale .",
        ":claim a rdf:Statement ; rdf:subject :newt ; rdf:predicate :has_part ; rdf:object :wing .",
    ],
)
def test_what_rdf_denies_or_only_quotes(denial):
    facts = read(write("kg.ttl", f"{PREFIXES}:newt :has_part :tail .\n{denial}\n")).facts
    assert [fact for fact in facts if fact[0] == "newt"] == [TRUE]


def test_an_obo_link_that_need_not_exist_is_no_fact():
    seen = read(folder(obo("minCardinality", [(*TRUE, "1"), (*FALSE, "0")])))
    assert (seen.facts, seen.dropped["optional or conditional"]) == ([TRUE], 1)
