"""Entities, ids that last, and damage."""

import json
import tarfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from kgnli import Edge, Entity, InputError, Reading, Retriever
from kgnli.embeddings.graph import export
from kgnli.embeddings.text.index import FactIndex
from kgnli.embeddings.vectors import read_kg_vectors, read_word_vectors
from kgnli.io.sources import Source
from kgnli.kg import derived
from kgnli.kg.ingest import from_memory
from kgnli.kg.options import GraphOptions
from kgnli.kg.reader import Edges
from kgnli.kg.store import Graph
from tests.helpers import ROOT, graph_of, read_graph, rows_of, write


def graph_with(entities, edges):
    reading = Reading(GraphOptions(), entities={entity.id: entity for entity in entities})
    return from_memory("kg", Edges("test", "test", None, reading, edges))


def damage(path):
    content = bytearray(path.read_bytes())
    content[len(content) * 3 // 4] ^= 1
    path.write_bytes(content)


def test_two_entities_of_one_name_stay_two():
    film, remake, prince = (Entity(key, "Hamlet", types=(key[:-1],)) for key in ("film1", "film2", "person1"))
    edges = [Edge("Hamlet", "has_character", "Hamlet", 1, head, "person1") for head in ("film1", "film2", "person1")]
    graph = graph_with([film, remake, prince], edges)
    assert rows_of(graph, "head", "head_name", "head_id") == [("hamlet", "Hamlet", key) for key in ("film1", "film2")]
    assert len(set(rows_of(graph, "fact_id"))) == 2
    assert (graph.entities("hamlet"), graph.manifest["dropped"]) == ([film, remake, prince], {"self-loop": 1})


def test_a_plain_table_keeps_ends_that_are_spelled_alike():
    assert rows_of(graph_of("Hamlet has_character Hamlet"), "head_name", "tail_name") == [("Hamlet", "Hamlet")]


def test_a_facts_id_outlasts_other_facts_and_spellings():
    (alone,) = rows_of(graph_of("dog IsA pet"), "fact_id")
    among = rows_of(graph_of("ant IsA insect", "Dog is_a Pet", "pet IsA dog"), "fact_id")
    assert (among.index(alone), len(set(among)), len(alone[0])) == (1, 3, 10)


def test_a_rows_other_cells_and_own_sentence_come_back():
    edges = [
        Edge("a", "RelatedTo", "b", attributes={"page": "7"}, sentence="Ann  knows Bob."),
        Edge("c", "RelatedTo", "d"),
    ]
    found = rows_of(graph_with([], edges), "sentence", "attributes")
    assert found == [("Ann knows Bob.", [{"name": "page", "value": "7"}]), ("c is related to d", [])]


def test_the_thesiss_wording_gives_the_facts_of_format_1():
    with tarfile.open(ROOT / "tests/formats/1.tar.gz") as archive:
        archive.extractall(filter="data")
    again = read_graph("data/pets.tsv", sentences="thesis")
    assert again.facts(np.arange(4)).equals(Graph(Path("out/kg/pets"), "kg").facts(np.arange(4)))
    damage(Path("out/kg/pets/tail.npy"))
    with pytest.raises(InputError, match=r"out/kg/pets: .*damaged.*dvc repro"):
        Graph(Path("out/kg/pets"), "pets")


def test_any_damaged_file_of_a_store_is_named():
    folder = graph_of("Dog IsA pet", "cat IsA pet").folder
    for path in folder.iterdir():
        sound = path.read_bytes()
        damage(path)
        with pytest.raises(InputError, match=r"damaged.*dvc repro") as failure:
            Graph(folder, "kg")
        assert failure.value.file in (path, folder) if path.suffix == ".json" else failure.value.file == path
        path.write_bytes(sound)


def test_a_damaged_or_later_index_is_refused(tmp_path):
    index = FactIndex(9)
    index.assign(np.arange(9), index.add(np.ones((9, 40), np.float32)))
    index.save(tmp_path, {})
    damage(tmp_path / "facts.faiss")
    with pytest.raises(InputError, match=r"facts\.faiss: .*damaged.*dvc repro"):
        FactIndex.open(tmp_path)
    write("index.json", json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade kgnli"):
        FactIndex.open(tmp_path)


def test_damaged_or_later_embeddings_are_refused(monkeypatch):
    path, vectors = Path("entities.parquet"), np.random.default_rng(0).random((200, 50), np.float32)
    export.write_vectors(path, list(map(str, range(200))), vectors)
    damage(path)
    with pytest.raises(InputError, match=r"entities\.parquet: .*damaged"):
        read_kg_vectors(path)
    monkeypatch.setattr(export, "FORMAT_VERSION", 99)
    export.write_vectors(path, ["a"], vectors[:1])
    with pytest.raises(InputError, match=r"format 99.*Upgrade kgnli"):
        read_kg_vectors(path)


def test_a_word_vectors_token_may_be_an_unusual_space():
    vectors = read_word_vectors(Source(write("glove.txt", "\x85 1 2\n\xa0 3 4\ndog 5 6\n")), {"dog"})
    assert vectors.values[vectors.names.index("dog")].tolist() == [5, 6]


def test_a_kept_index_of_words_is_built_once_and_again_if_damaged(fresh_cache, monkeypatch, caplog):
    monkeypatch.setattr(derived, "_WORTH_KEEPING", 0)
    kg, written = write("kg.csv", "dog,IsA,pet\ncat,IsA,pet\n"), Counter()
    for _ in range(2):
        assert Retriever(kg, "bm25").query("dogs")[0].head == "dog"
        written.update(path.stat().st_mtime_ns for path in fresh_cache.glob("indexes/*/facts_data.npy"))
    assert list(written.values()) == [2]
    damage(next(fresh_cache.glob("indexes/*/facts_indices.npy")))
    assert (Retriever(kg, "bm25").query("dogs")[0].head, "damaged" in caplog.text) == ("dog", True)
