import json

import numpy as np
import pandas as pd
import pytest

from kgnli.io.errors import InputError
from kgnli.kg.ingest import load
from kgnli.kg.options import GraphOptions
from kgnli.kg.store import Graph
from kgnli.kg.text import relation_words, words
from kgnli.kg.union import GraphUnion
from tests.helpers import graph_of, read_graph, rows_of, write


def assertion(relation, head, tail, info="{}"):
    return f"/a/[/r/{relation}/,{head}/,{tail}/]\t/r/{relation}\t{head}\t{tail}\t{info}\n"


DUMP = [
    assertion("IsA", "/c/en/graph/n/wn/communication", "/c/en/diagram", '{"sources": [], "weight": 2.5}'),
    assertion("IsA", "/c/en/graph", "/c/en/diagram/n", '{"weight": 1.0, "dataset": "x"}'),
    assertion("Synonym", "/c/en/h2o", "/c/en/tap_water"),
    assertion("dbpedia/knownFor", "/c/en/nan", "/c/en/null"),
    assertion("Synonym", "/c/en/dog/n", "/c/en/dog/v"),
    assertion("Synonym", "/c/fr/chien", "/c/en/dog"),
    assertion("Synonym", "/c/en/dog", "/c/enm/dogge"),
    assertion("IsA", "/c/fr/chien", "/c/fr/animal"),
    assertion("ExternalURL", "/c/en/dog", "http://example.org/dog"),
]


def test_conceptnet_is_filtered_merged_and_counted():
    graph = read_graph(write("dump.csv", "".join(DUMP)))
    assert rows_of(graph, "sentence", "relation", "head_id", "weight") == [
        ("graph is a diagram", "IsA", "/c/en/graph/n/wn/communication", 2.5),
        ("h2o means the same as tap water", "Synonym", "/c/en/h2o", 1.0),
        ("nan is known for null", "dbpedia/knownFor", "/c/en/nan", 1.0),
    ]
    assert graph.manifest["dropped"] == {"ExternalURL": 1, "duplicate": 1, "other language": 3, "self-loop": 1}
    assert read_graph(write("reversed.csv", "".join(DUMP[::-1]))).manifest["hash"] == graph.manifest["hash"]


def test_conceptnet_in_another_language():
    path = write("dump.csv", "".join(DUMP))
    assert rows_of(read_graph(path, language="fr")) == [("chien", "IsA", "animal")]
    with pytest.raises(InputError, match=r"no facts were found \(dropped: 8 other language.*`language`"):
        read_graph(path, language="de")


def test_a_title_is_skipped_but_a_damaged_first_edge_is_not():
    assert len(read_graph(write("dump.csv", "My edges\n\n" + DUMP[0] + DUMP[2]))) == 2
    with pytest.raises(InputError, match="line 1: expected a relation"):
        read_graph(write("dump.csv", DUMP[0].upper() + DUMP[2]))


def test_a_wrong_column_count_in_conceptnet():
    with pytest.raises(InputError, match=r"dump\.csv, line 2: expected ConceptNet's 5 .* found 4"):
        read_graph(write("dump.csv", DUMP[0] + DUMP[1].partition("\t")[2]))


@pytest.mark.parametrize(
    ("file", "lines", "english", "distinct"),
    [
        ("testbuild.csv", 764, 96, 88),
        ("dump-excerpt.csv", 100, 77, 76),
        ("multilingual.csv.gz", 52_990, 29_125, 28_588),
    ],
)
def test_real_conceptnet_counts(real_data, file, lines, english, distinct):
    path = real_data / f"conceptnet/assertions-{file}"
    manifest = read_graph(path).manifest
    raw = pd.read_csv(path, sep="\t", header=None, quoting=3)
    raw = raw[raw[2].str.startswith("/c/en/") & raw[3].str.startswith("/c/en/")]
    triples = {(h.split("/")[3], r, t.split("/")[3]) for r, h, t in raw[[1, 2, 3]].to_numpy()}
    assert len(triples) == distinct
    assert manifest["facts"] == sum(head != tail for head, _, tail in triples)
    assert manifest["facts"] + manifest["dropped"].get("self-loop", 0) + manifest["dropped"]["duplicate"] == english
    assert manifest["facts"] + sum(manifest["dropped"].values()) == lines


def test_the_real_subset_and_aristo(conceptnet, real_data):
    assert (len(conceptnet), len(conceptnet.relations)) == (509_660 - 3_566, 47)
    aristo = read_graph(real_data / "aristo/COMBINED-KB-sample.tsv")
    assert (aristo.manifest["format"], len(aristo)) == ("aristo", 8)
    assert ("panda lives in zoo", 0.25) in rows_of(aristo, "sentence", "weight")


@pytest.mark.parametrize(
    ("relation", "plain"),
    [("UsedFor", "used for"), ("IsA", "is a"), ("isa", "is a"), ("has-part", "has part"), ("_also_see", "also see")],
)
def test_relations_in_words(relation, plain):
    assert relation_words(relation) == plain


def test_words_keep_marks_and_digits():
    assert words("H2O, cafe\u0301_au-lait हिन्दी") == ["h2o", "café", "au", "lait", "हिन्दी"]


def test_templates():
    graph = graph_of("dog IsA animal", "dog HasA {tail}_end", templates={"has_a": "the {head} has a {tail}"})
    assert rows_of(graph, "sentence") == [("the dog has a {tail} end",), ("dog is an animal",)]
    with pytest.raises(InputError, match=r"template for 'IsB'.*Did you mean 'IsA'"):
        graph_of("dog IsA animal", templates={"IsB": "{head} {tail}"})


def test_a_fact_belongs_to_the_first_kg_that_has_it():
    first = graph_of("dog IsA animal", "hot_dog IsA food", name="first")
    second = graph_of("dog isa animal", "dog eat food", "dog isa pet", name="second")
    union = GraphUnion([first, second])
    found = union.facts(union.with_head_words(["dog"])).select(["kg", "triple_id", "sentence"]).to_pylist()
    assert [tuple(fact.values()) for fact in found] == [
        ("first", 0, "dog is an animal"),
        ("first", 1, "hot dog is a food"),
        ("second", 0, "dog eats food"),
        ("second", 2, "dog is a pet"),
    ]
    assert union.sentences(np.array([4, 0, 4])) == ["dog is a pet", "dog is an animal", "dog is a pet"]


def test_a_changed_source_is_read_again():
    path = write("kg.tsv", "a\tr\tb\n")
    assert rows_of(load("kg", path, GraphOptions())) == [("a", "r", "b")]
    write(path, "a\tr\tc\n")
    assert rows_of(load("kg", path, GraphOptions())) == [("a", "r", "c")]


def test_a_store_from_a_later_release_is_refused(tmp_path):
    write("store/graph.json", json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade kgnli"):
        Graph(tmp_path / "store", "kg")


def test_an_overlong_first_line_is_refused_before_the_file_is_hashed(monkeypatch):
    monkeypatch.setattr("kgnli.kg.ingest.hash_path", lambda *_: pytest.fail("hashed"))
    with pytest.raises(InputError, match="KGNLI_MAX_LINE"):
        load("kg", write("kg.tsv", "a\tr\t" + "x" * 2_000_000), GraphOptions())
