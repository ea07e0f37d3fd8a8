"""What an earlier release stored must open whole. Never make an archive again: add one for a new version."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kgnli import Classifier, Embeddings, Retriever, Trial
from kgnli.embeddings.vectors import read_kg_vectors
from kgnli.kg.store import Graph
from kgnli.kg.tables import is_whole
from kgnli.retrieval.augmented.reader import open_augmented
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import rows_of


@pytest.fixture(autouse=True, params=sorted(Path(__file__).parent.glob("*.tar.gz")), ids=lambda path: path.name)
def version(request):
    with tarfile.open(request.param) as archive:
        archive.extractall(filter="data")
    return int(request.param.name.partition(".")[0])


def sentences(rows):
    return [[fact["sentence"] for fact in row["knowledge"]] for row in rows]


def test_the_graph_store_and_the_vectors():
    assert is_whole(Path("out/kg/pets"))
    assert rows_of(Graph(Path("out/kg/pets"), "pets")) == [
        ("cat", "IsA", "animal"),
        ("dog", "DistinctFrom", "cat"),
        ("dog", "IsA", "animal"),
        ("nan", "IsA", "null"),
    ]
    entities = read_kg_vectors(Path("out/embed/ranked/entities.parquet"))
    assert (entities.names, entities.values.shape) == (["animal", "cat", "dog"], (4, 4))


def test_the_index_gives_the_parquets_facts(cli, version):
    file, metadata = open_augmented(Path("out/retrieve/ranked/dev.parquet"))
    stored, options = file.read().to_pylist(), RetrievalOptions.as_built(metadata, str, "cpu")
    engine = Engine([Graph(Path("out/kg/pets"), "pets")], options, Path("out/index/ranked"))
    assert sentences(engine.rows([(row["premise"], row["hypothesis"]) for row in stored])) == sentences(stored)
    assert ("cat is a animal" if version == 1 else "cat is an animal") in cli("show", "graphs", "dev/2").out


@pytest.mark.parametrize("name", ["bicam", "exbert", "joint"])
def test_a_run_predicts_as_it_did(name):
    stored = pd.read_parquet(f"out/train/{name}/dev.parquet")["probabilities"]
    predicted = Classifier.load(name).predict("data/pairs.tsv")["probabilities"]
    assert list(predicted) == [pytest.approx(dict(each), abs=1e-5) for each in stored]


def test_a_saved_retriever_with_its_ranker_and_a_trial(version):
    if version == 1:
        pytest.skip("It had neither.")
    assert Retriever.load("saved").query("what is a dog").chains[0].end == "animal"
    conditions = ["retrieved", "none", "shuffled"] + ["ungated"] * (version > 2)
    assert Trial.load("trial.parquet").accuracy == dict.fromkeys(conditions, 0.5)


def test_a_folder_of_embeddings(version):
    if version < 3:
        pytest.skip("It had none.")
    vectors = Embeddings("vectors")
    assert {each.name for each in vectors.similar("dog")} == {"cat", "animal", "nan", "null"}
    assert [each[:3] for each in vectors.complete("dog", "IsA", direction="out")] == [("dog", "IsA", "null")]


def test_a_store_of_format_2_with_namesakes_sentences_and_attributes():
    """`facts.json` has what that release gave for it. The folders of a file's path are served no longer."""
    with tarfile.open(Path(__file__).parent / "stores/2.tar.gz") as archive:
        archive.extractall(filter="data")
    graph = Graph(Path("store"), "kg")
    expected = json.loads(Path("facts.json").read_text().replace("/srv/papers/", ""))
    assert graph.facts(np.arange(len(graph))).to_pylist() == expected
    assert [(each.id, each.types) for each in graph.entities("hamlet")] == [("f1", ("film",)), ("p1", ("role",))]
    assert graph.entities("elsinore")[0][2:] == (("Helsingør",), (), "A castle.")
    assert graph.schema.relations["set_in"].domain == {"film": 1}
