import bz2
import json
import os
import tarfile
from pathlib import Path
from urllib.parse import quote

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kgnli import Retriever
from kgnli.io.errors import InputError
from kgnli.kg.formats.registry import formats
from kgnli.kg.ingest import from_memory, load, preview
from kgnli.kg.options import GraphOptions
from kgnli.kg.reader import Edges
from tests.helpers import read_graph, rows_of, write

WORDNET = Path(os.environ.get("KGNLI_TEST_WORDNET", "/usr/share/wordnet"))
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def frame(rows):
    return pd.DataFrame(rows, columns=["head", "relation", "tail"])


def network(rows, kind=nx.MultiDiGraph):
    return kind([(head, tail, {"relation": relation}) for head, relation, tail in rows])


def iri(name):
    return f"<http://example.org/{quote(name, safe='')}>"


def labelled(rows):
    """Ids that say nothing, so that only the labels can give the names."""
    ids = {name: f"Q{at}" for at, name in enumerate(sorted({name for row in rows for name in row}))}
    return [tuple(map(ids.get, row)) for row in rows], ids


def as_turtle(rows):
    triples, ids = labelled(rows)
    labels = [f":{key} {LABEL} {json.dumps(name)}@en ." for name, key in ids.items()]
    return "\n".join(["@prefix : <http://example.org/> .", *(":{} :{} :{} .".format(*row) for row in triples), *labels])


def as_kgtk(rows):
    triples, ids = labelled(rows)
    escapes = {ord(mark): f"\\{mark}" for mark in "'\"|"}
    labels = [(key, "label", f"'{name.translate(escapes)}'@en") for name, key in ids.items()]
    return "\n".join(map("\t".join, [("node1", "label", "node2"), *triples, *labels]))


def as_pykeen(rows, path):
    from pykeen.triples import TriplesFactory

    TriplesFactory.from_labeled_triples(np.array(rows)).to_path_binary(path)


WRITERS = {
    "kg.csv": lambda rows, path: frame(rows).to_csv(path, index=False),
    "kg.tsv.xz": lambda rows, path: frame(rows).to_csv(path, sep="\t", index=False),
    "kg.jsonl": lambda rows, path: frame(rows).to_json(path, orient="records", lines=True),
    "kg.parquet": lambda rows, path: frame(rows).to_parquet(path),
    "kg.xlsx": lambda rows, path: frame(rows).to_excel(path, index=False),
    "kg.nt": lambda rows, path: write(path, "".join(f"{' '.join(map(iri, row))} .\n" for row in rows)),
    "quads": lambda rows, path: write(path, "".join(f"{' '.join(map(iri, (*row, 'g')))} .\n" for row in rows)),
    "turtle": lambda rows, path: write(path, as_turtle(rows)),
    "kgtk.tsv": lambda rows, path: write(path, as_kgtk(rows)),
    "kg.graphml": lambda rows, path: nx.write_graphml(network(rows), path),
    "pykeen": as_pykeen,
}
NAMES = st.text("ab0é漢 ,;|\"'", min_size=1, max_size=6).map(lambda name: " ".join(name.split())).filter(bool)
NAMES |= st.sampled_from(["nan", "null", "007", "h2o", "n/a", "1e5"])
TRIPLES = st.lists(st.tuples(NAMES, NAMES, NAMES).filter(lambda row: row[0] != row[2]), min_size=1, max_size=8)
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("path", WRITERS)
@with_fixtures
@given(TRIPLES)
def test_any_triples_read_back_in_any_order(path, rows):
    graphs = []
    for ordered in (rows, rows[::-1]):
        WRITERS[path](ordered, path)
        graphs.append(read_graph(path))
    assert rows_of(graphs[0]) == sorted(set(rows))
    assert graphs[0].manifest["hash"] == graphs[1].manifest["hash"]


@pytest.mark.parametrize("make", [frame, network])
@with_fixtures
@given(TRIPLES)
def test_any_triples_read_back_from_memory(make, rows):
    assert rows_of(from_memory("kg", Edges.of_object(make(rows), GraphOptions()))) == sorted(set(rows))


@with_fixtures
@given(st.lists(NAMES.map("It is {} here.".format), min_size=1, max_size=8))
def test_any_sentences_read_back(lines):
    assert rows_of(read_graph(write("facts.txt", "\n".join(lines)), format="sentences"), "sentence") == [
        (line,) for line in sorted(set(lines), key=str.lower)
    ]


TURTLE = """# A comment.
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
@prefix : <http://example.org/> .
:Q1 a :RadioStation ; :P1 [ rdfs:label "tower" ], [ :height 3 ] ; :motto "Hallo"@de, "Hello"@en-GB .
:Q1 rdfs:label "Radio Eins"@de, "Radio One"@en, "R1" .
:P1 rdfs:label "owns" .
:H2O rdfs:subClassOf :Clear_liquid .
"""


def test_rdf_takes_names_from_labels_in_the_language():
    graph = read_graph(write("kg", "\ufeff" + TURTLE.replace("\n", "\r\n")))
    assert rows_of(graph, "sentence", "head_id") == [
        ("H2O is a kind of Clear liquid", "http://example.org/H2O"),
        ("the motto of Radio One is Hello", "http://example.org/Q1"),
        ("Radio One owns tower", "http://example.org/Q1"),
        ("Radio One, owns (height): 3", "http://example.org/Q1"),
        ("Radio One is a Radio Station", "http://example.org/Q1"),
    ]
    assert graph.manifest["dropped"] == {"label": 4, "other language": 2}
    assert ("radio eins", "motto", "hallo") in rows_of(read_graph("kg", language="de"))


def test_dbpedia_as_published_with_its_labels_in_another_file():
    resource = "<http://dbpedia.org/resource/{}>".format
    lines = [
        (resource("AC/DC"), "<http://dbpedia.org/ontology/homeTown>", resource("Sydney_(city)")),
        (resource("Caf%C3%A9_{x}"), "<http://purl.org/dc/terms/subject>", resource("Category:Small_shops")),
        (resource("Q"), "<http://xmlns.com/foaf/0.1/depiction>", "<http://example.org/q.png>"),
        (resource("Q"), "<http://example.org/kind>", "<http://dbpedia.org/class/yago/LivingThing100004258>"),
    ]
    write("dump/objects.ttl.bz2", bz2.compress("".join(f"{' '.join(line)} .\n" for line in lines).encode()))
    write("dump/z-labels.ttl", f'# started\n{resource("Q")} {LABEL} "Queue (line)"@en .\n')
    assert rows_of(read_graph("dump")) == [
        ("ac/dc", "homeTown", "sydney"),
        ("café {x}", "subject", "small shops"),
        ("queue", "kind", "living thing"),
    ]


def test_kgtk_ids_and_lifted_labels():
    lines = [
        "id\tnode1\trelation\tnode2\tnode1;label\tnode2;label\trelation;label\tsource",
        "e1\trg:dog+/c/en/dog/n\t/r/IsA\twd:Q729+wn:living_thing.n.01",
        "e2\tQ1\tP31\tQ2\t'chat'@fr|'cat'@en\tpet|darling\t\"instance of\"\tWD",
        "e3\t/c/fr/chien\t/r/IsA\t/c/en/dog\t\t\t\tCN",
        'e4\tvg:c++\tat:xWant\t"a \\"big\\" bone"\t\t\t\tAT',
    ]
    graph = read_graph(write("kg.tsv", "\n".join(lines)))
    assert rows_of(graph, "head", "relation", "tail", "head_id") == [
        ("c++", "xWant", 'a "big" bone', "vg:c++"),
        ("cat", "instance of", "pet", "Q1"),
        ("dog", "IsA", "living thing", "rg:dog+/c/en/dog/n"),
    ]
    assert graph.manifest["dropped"] == {"other language": 1}


def test_a_table_of_iris_or_uris_gets_names():
    text = (
        "s,p,o\nhttp://e.org/Hot_dog,http://e.org/madeOf,meat\n/c/en/dog/n,/r/IsA,/c/en/pet\nsite,At,http://e.org/a\n"
    )
    assert rows_of(read_graph(write("kg.csv", text))) == [
        ("dog", "IsA", "pet"),
        ("hot dog", "madeOf", "meat"),
        ("site", "At", "http://e.org/a"),
    ]


NOUNS = """  1 A licence.
00000010 05 n 02 dog 0 Domestic_dog 0 002 @ 00000020 n 0000 + 00000010 a 0102 | barks
00000020 05 n 01 animal 0 001 ~ 00000010 n 0000 | lives
"""
ADJECTIVES = "00000010 00 s 02 loyal(p) 0 doggy 0 001 + 00000005 v 0101 | faithful\n"


def test_wordnet_in_a_tar_among_other_files():
    for name, text in {"data.noun": NOUNS, "data.adj": ADJECTIVES, "noun.exc": "geese goose", "bin/wn": "\0"}.items():
        write(f"WordNet/dict/{name}", text)
    with tarfile.open("wordnet.tar.gz", "w:gz") as tar:
        tar.add("WordNet")
    graph = read_graph("wordnet.tar.gz")
    assert [sentence for (sentence,) in rows_of(graph, "sentence")] == [
        "dog is an animal",
        "dog is related to doggy",
        "dog means the same as Domestic dog",
        "doggy means the same as loyal",
        "Domestic dog is an animal",
        "Domestic dog means the same as dog",
        "loyal means the same as doggy",
    ]
    assert graph.manifest["dropped"] == {"pointer into an absent file": 1}


def test_all_of_wordnet():
    if not WORDNET.exists():
        pytest.skip("WordNet is not installed (Debian's wordnet-base), and KGNLI_TEST_WORDNET does not name it")
    assert "117,659 synsets" in load("wordnet", WORDNET, GraphOptions()).manifest["notes"]
    found = Retriever(WORDNET, "heuristic").query("A hot puppy.", "A cold dog.")
    assert {"hot is the opposite of cold", "puppy is a dog"} <= {fact.sentence for fact in found}


def test_graphs_as_tools_write_them(caplog):
    gephi = nx.DiGraph([("n0", "n1", {"Label": "eats", "weight": 0.5})])
    nx.set_node_attributes(gephi, {"n0": "Dog", "n1": "bone"}, "label")
    cases = [
        (gephi, [("dog", "eats", "bone", 0.5, "n0")]),
        (nx.MultiDiGraph([("dog", "pet", "IsA", {})]), [("dog", "IsA", "pet", 1.0, "dog")]),
        (nx.Graph([(7, "b")]), [("7", "RelatedTo", "b", 1.0, "7"), ("b", "RelatedTo", "7", 1.0, "b")]),
    ]
    for graph, facts in cases:
        nx.write_graphml(graph, "kg")
        for read in (read_graph("kg"), from_memory("kg", Edges.of_object(graph, GraphOptions()))):
            assert rows_of(read, "head", "relation", "tail", "weight", "head_id") == facts
    assert "undirected" in caplog.text
    nx.write_graphml(nx.DiGraph([("a", "b", {"how": "likes"})]), "kg")
    with pytest.raises(InputError, match="--column relation=how"):
        read_graph("kg")
    assert rows_of(read_graph("kg", columns={"relation": "how"})) == [("a", "likes", "b")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("facts.txt", "A dog, like a cat, is a pet.\r\n\r\nIce weighs 1,000 grams\r\n"),
        ("facts", '"A dog, like a cat, is a pet."\n"Ice weighs 1,000 grams"'),
        ("facts.csv", 'Fact\n"A dog, like a cat, is a pet."\n"Ice weighs 1,000 grams"'),
        ("facts.jsonl", '{"id": 1, "text": "A dog, like a cat, is a pet."}\n{"text": "Ice weighs 1,000 grams"}'),
    ],
)
def test_sentences(name, text):
    assert rows_of(read_graph(write(name, text)), "sentence", "head") == [
        ("A dog, like a cat, is a pet.", None),
        ("Ice weighs 1,000 grams", None),
    ]


@pytest.mark.parametrize("line", ["dog\tIsA\tpet", "dog,IsA,pet", "dog, IsA, pet", "dog; IsA; pet", "dog|IsA|pet"])
def test_triples_in_a_txt_file_are_no_sentences(line):
    assert rows_of(read_graph(write("kg.txt", line))) == [("dog", "IsA", "pet")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("kg.nt", "<a> <b> <c> .\n<a> <b> .\n", "line 2: not valid N-Triples"),
        ("kg.ttl", ":a :b :c .", "line 1: not valid .*prefix"),
        ("kg.nt", b'<a> <b> "c" .\n' * 2000 + b'<a> <b> "\xe9" .', "line 2001: .*`encoding`"),
        ("kg.nt", "", "the file is empty"),
        ("kg.graphml", "<graphml>\n<graph>", "line 2: not valid GraphML"),
        ("kg.rdf", '<?xml version="1.0"?><r/>', "<r> is no graph format.*RDF/XML, GraphML"),
        ("data.noun", NOUNS[:-30], "line 3: .* is no WordNet synset"),
        ("data.noun", NOUNS.rpartition("00000020 05")[0], "00000020-n, which is missing"),
        ("numeric_triples.tsv", "head\trelation\ttail\n0\t0\t1\n", "whole folder"),
        ("kg.csv", "head,relaton,tail,sentence\na,r,b,c\n", "no column for the relation"),
        ("kg.csv", "a,b\nbook,text\nc,d\n", "no column for the head"),
        ("kg.txt", "a,b\nc,d\n", "no column for the head"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(name, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(write(name, text))


def test_another_package_adds_a_format(tmp_path, monkeypatch):
    write(
        "site/arrows.py",
        "from kgnli import Edge, Format\n"
        "def read(files, reading):\n"
        "    return (Edge(*line.split('->')) for file in files for line in file.lines())\n"
        "FORMAT = Format('arrows', lambda file: file.name.suffix == '.arrows', read)\n",
    )
    write("site/arrows-1.dist-info/METADATA", "Name: arrows\nVersion: 1\n")
    write("site/arrows-1.dist-info/entry_points.txt", "[kgnli.formats]\narrows = arrows:FORMAT\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    formats.cache_clear()
    try:
        seen = preview(write("kg.arrows", "dog -> IsA -> pet\n"), GraphOptions())
    finally:
        formats.cache_clear()
    assert (seen.format, seen.facts[0]["sentence"]) == ("arrows", "dog is a pet")


@pytest.mark.parametrize(
    ("file", "lines", "premise", "fact"),
    [
        ("dbpedia/esbm.nt", 4436, "Kotumachagi is in Karnataka.", "Kotumachagi is part of Karnataka"),
        ("dbpedia/mappingbased_objects_en.tql.bz2", 4, "NOCTI sets a test.", "the industry of NOCTI is Test"),
        ("kgtk/cskg_sample.tsv.gz", 17_324, "inactive and lethargic", "inactive means the same as lethargic"),
        ("gold/explagraphs/triples.tsv", 11_443, "cannabis is marijuana", "cannabis is the synonym of marijuana"),
        ("gold/openbookqa/facts.txt", 1326, None, None),
        ("wn18rr", 86_835 + 3034 + 3134, None, None),
    ],
)
def test_real_files_load_with_no_options(real_data, file, lines, premise, fact):
    manifest = load("kg", real_data / file, GraphOptions()).manifest
    assert manifest["facts"] + sum(manifest["dropped"].values()) == lines
    if premise:
        assert fact in [found.sentence for found in Retriever(real_data / file, "heuristic").query(premise)]
