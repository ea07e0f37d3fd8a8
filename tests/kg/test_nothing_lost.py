"""No row or file vanishes, no folder of the indexing machine is served, and no other file's facts are."""

import io
import json
import tarfile
from pathlib import Path

import pytest

from kgnli import InputError
from kgnli.kg import ingest
from kgnli.kg.options import GraphOptions
from tests.helpers import read_graph, rows_of, write
from tests.kg.reading import FACTS, folder, lines, read


@pytest.mark.parametrize(
    "name",
    [
        "citation.csv",
        "citation.txt",
        "License.tsv",
        "changelog-2020.tsv",
        "gram_negative.tsv",
        "vertebrates.tsv",
        "entity_facts.tsv",
    ],
)
def test_no_file_is_skipped_for_its_name(name):
    assert read(folder({"a.tsv": lines(FACTS[:1]), name: lines(FACTS[1:])})).facts == FACTS


def test_sentences_are_not_taken_for_a_list_of_names():
    seen = read(folder({"a.tsv": lines(FACTS), "entities.txt": "A canoe floats.\nA bicycle rolls.\n"}))
    assert len(seen.edges) == 5


def test_a_file_that_may_hold_false_triples_is_refused():
    with pytest.raises(InputError, match=r"negative\.tsv: its name suggests"):
        read(folder({"a.tsv": lines(FACTS), "negative.tsv": lines(FACTS)}))


def test_a_linked_folder_is_read():
    Path(folder({"a.tsv": lines(FACTS[:1])}), "more").symlink_to(
        Path(folder({"b.tsv": lines(FACTS[1:])}, "b")).absolute()
    )
    Path("kg/again").symlink_to(Path("kg").absolute())
    assert (read("kg").facts, read("kg").dropped) == (FACTS, {})


def test_a_list_of_pairs_renames_nothing():
    assert read(folder({"a.tsv": lines(FACTS), "near.tsv": "bicycle\tcanoe\nsteel\tbirch\n"})).facts == FACTS


def test_every_list_of_edges_in_a_document_is_read():
    edges = [{"source": h, "type": r, "target": t} for h, r, t in FACTS]
    assert read(write("kg.json", json.dumps({"nodes": [], "edges": edges[:1], "links": edges[1:]}))).facts == FACTS


def test_whatever_is_not_read_is_printed_by_cause_each_time(cli):
    rows = [("head", "relation", "tail", "weight", "negated"), (*FACTS[0], "high", ""), (*FACTS[1], 1, "true")]
    files = {"test.tsv": lines(rows), "README.md": "# A graph", "test_negatives.tsv": lines(FACTS)}
    for _ in ("cold", "warm"):
        printed = cli("query", "a bicycle", "--kg", folder(files), "--method", "bm25").err
        assert "kept 1 of 2 facts" in printed
        assert "1 marked false" in printed
        assert "1 file of documentation (readme.md)" in printed
        assert "1 file of a benchmark's false triples (test_negatives.tsv)" in printed
        assert "1 weight that is no plain number and counts as 1 ('high')" in printed


@pytest.mark.parametrize("odd", ["heavy", "nan", "1,234", "1e99"])
def test_an_odd_weight_loses_no_fact(odd):
    graph = read_graph(write("kg.tsv", lines([("s", "p", "o", "weight"), (*FACTS[0], odd), (*FACTS[1], 0.5)])))
    assert rows_of(graph, "weight", "attributes") == [(1, [{"name": "weight", "value": odd}]), (0.5, [])]


@pytest.mark.parametrize("column", ["label", "class", "valid", "y", "positive", "negative"])
def test_no_row_is_dropped_on_a_guess(column):
    path = write("kg.tsv", lines([("s", "p", "o", column), (*FACTS[0], 1), (*FACTS[1], 0)]))
    with pytest.raises(InputError, match=rf"--column truth={column} to leave.*--column truth=none to keep"):
        read(path)
    assert read(path, columns={"truth": "none"}).facts == FACTS[:2]
    assert read(path, columns={"truth": column}).facts == [FACTS[column == "negative"]]


def test_a_tar_is_read_whole_or_refused():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for at, fact in enumerate(FACTS):
            entry = tarfile.TarInfo(f"{at}.tsv")
            entry.size = len(lines([fact]))
            archive.addfile(entry, io.BytesIO(lines([fact]).encode()))
    whole = packed.getvalue()
    assert read(write("kg.tar", whole)).facts == FACTS
    for damaged in (*(whole[:size] for size in range(512, 3072, 128)), whole[:1024] + b"x" + whole[1025:], whole * 2):
        with pytest.raises(InputError, match="cut short or damaged"):
            read(write("kg.tar", damaged))


@pytest.mark.parametrize(
    ("key", "value", "served"),
    [
        ("file_path", "/home/ann/my papers/a.txt", "a.txt"),
        ("file_path", "/home/ann/a.txt<SEP>/home/ann/b c.txt", "a.txt<SEP>b c.txt"),
        ("file_path", "C:\\Users\\ann\\a.txt D:\\b.txt", "a.txt b.txt"),
        ("source", "file:///home/ann/a.pdf", "a.pdf"),
        ("about", {"file_path": "/home/ann/a.txt"}, '{"file_path": "a.txt"}'),
        ("file_path", "docs/a.txt", "docs/a.txt"),
        ("source", "/d/wordnet/3.1", "/d/wordnet/3.1"),
        ("source", "https://e.org/a/b.html", "https://e.org/a/b.html"),
    ],
)
def test_a_facts_file_is_named_without_its_folders(key, value, served):
    edge = {"from": "owl", "to": "vole", "type": "eats", key: value}
    graph = read_graph(write("kg.json", json.dumps({"nodes": [], "edges": [edge]})))
    assert rows_of(graph, "attributes") == [([{"name": key, "value": served}],)]
    assert not [file for file in graph.folder.iterdir() if b"/home/ann" in file.read_bytes()]


A, B = "owl\teats\tvole\n", "owl\teats\tmole\n"


def overwrite(text):
    write("kg.tsv", text)


def rename_over(text):
    write("next.tsv", text).replace("kg.tsv")


def relink(text):
    target = Path(f"{text.split()[-1]}.tsv")
    if not target.exists():
        target.write_text(text)
    Path("link").symlink_to(target)
    Path("link").replace("kg.tsv")


@pytest.mark.parametrize("is_put_back_at_once", [False, True])
@pytest.mark.parametrize("change", [overwrite, rename_over, relink])
def test_a_source_that_changes_while_it_is_read_poisons_no_cache(change, is_put_back_at_once, fresh_cache, monkeypatch):
    write_tables = ingest.write_tables

    def reading_another(*arguments):
        monkeypatch.setattr(ingest, "write_tables", write_tables)
        change(B)
        counts = write_tables(*arguments)
        if is_put_back_at_once:
            change(A)
        return counts

    change(A)
    monkeypatch.setattr(ingest, "write_tables", reading_another)
    first = ingest.load("kg", Path("kg.tsv"), GraphOptions())
    assert rows_of(first) == [tuple(Path("kg.tsv").read_text().split())]
    change(A)
    assert rows_of(ingest.load("kg", Path("kg.tsv"), GraphOptions())) == [tuple(A.split())]


def test_a_source_that_keeps_changing_is_refused(fresh_cache, monkeypatch):
    write_tables = ingest.write_tables

    def appending(*arguments):
        overwrite(Path("kg.tsv").read_text() + B)
        return write_tables(*arguments)

    overwrite(A)
    monkeypatch.setattr(ingest, "write_tables", appending)
    with pytest.raises(InputError, match=r"kg\.tsv: this changed while it was read"):
        ingest.load("kg", Path("kg.tsv"), GraphOptions())
    assert not list(fresh_cache.glob("graphs/*"))
