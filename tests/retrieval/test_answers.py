"""Answers on a small model-written fleet, whose relations no weight was fitted on."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgnli import InputError, Retriever
from kgnli.assistant.tools import tool_call
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.comparison import comparable
from kgnli.retrieval.answers.execution import Execution, answers_of
from kgnli.retrieval.answers.search import Beam
from kgnli.retrieval.answers.sparql.rdf import Terms
from kgnli.retrieval.answers.sparql.writing import sparql_for
from kgnli.retrieval.augmented.reader import open_augmented
from tests.helpers import write

NAMES = [f"{colour} {bird}" for colour in ("Grey", "Red", "Pale", "Bold") for bird in ("Petrel", "Heron", "Tern")]
SCHEMA = """
CREATE TABLE ports (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
CREATE TABLE sailors (id INTEGER PRIMARY KEY, name TEXT, age INTEGER);
CREATE TABLE ships (id INTEGER PRIMARY KEY, name TEXT, length REAL, masts INTEGER, launch_date TEXT,
                    port_id INTEGER REFERENCES ports);
CREATE TABLE voyages (sailor_id INTEGER REFERENCES sailors, ship_id INTEGER REFERENCES ships, wage INTEGER,
                      PRIMARY KEY (sailor_id, ship_id));
INSERT INTO ports VALUES (1, 'Bergen', 'Norway'), (2, 'Porto', 'Portugal'), (3, 'Cork', 'Ireland'),
                         (4, 'Newport', 'Wales'), (5, 'Newport', 'England');
INSERT INTO sailors VALUES (1, 'Ada Rourke', 41), (2, 'Ivo Salk', 28), (3, 'Mei "Red" Tamm', 35);
INSERT INTO voyages VALUES (1, 1, 900), (1, 2, 700), (2, 2, 650), (3, 5, 800);
"""


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("fleet") / "fleet.sqlite"
    ships = [
        (at + 1, name, 30.5 + 5 * at, 1 + at % 4, f"{1990 + at}-03-01", 1 + (at > 6) + (at > 10))
        for at, name in enumerate(NAMES)
    ]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(SCHEMA)
        connection.executemany("INSERT INTO ships VALUES (?, ?, ?, ?, ?, ?)", ships)
    return path


@pytest.fixture(scope="module")
def fleet(database):
    return Retriever(database, k=3)


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("List the names of all ships.", NAMES),
        ("How many ships are there?", [12]),
        ("What is the length of Red Heron?", [50.5]),
        ("What is the length of Red Herron?", [50.5]),
        ("What is the age of Rourke?", [41]),
        ("Which ships have more than 3 masts?", ["Red Petrel", "Pale Heron", "Bold Tern"]),
        ("Which ships have at least 4 masts?", ["Red Petrel", "Pale Heron", "Bold Tern"]),
        ("Which ships have more than 4 masts?", []),
        ("Which ships have a length between 35 and 41?", ["Grey Heron", "Grey Tern"]),
        ("Which ships were launched before 1992?", ["Grey Petrel", "Grey Heron"]),
        ("What is the name of the ship with the greatest length?", ["Bold Tern"]),
        ("Which port has the most ships?", ["Bergen"]),
        ("What is the average length of all ships?", [58]),
        ("What are the names of the ports that have no ships?", ["Newport"]),
        ("What is the country of the port of Bold Tern?", ["Ireland"]),
        ("Is Bergen the port of Grey Tern?", [True]),
        ("Is Cork the port of Grey Tern?", [False]),
    ],
)
def test_the_whole_answer_whatever_k_is(fleet, question, answers):
    found = fleet.query(question)
    assert found.answers is not None, found.note
    assert (sorted(found.answers), found.confidence >= 0.5) == (sorted(answers), True)
    assert comparable(cell for (cell,) in fleet.sparql(found.sparql).rows) == comparable(answers)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("What is the length of Grey Albatross?", "nothing named 'Grey Albatross'. The nearest names are 'Grey"),
        ("What is the colour of Grey Tern?", "Cannot tell"),
        ("Show the number of ships for each port.", "a grouped report"),
        ("Why does salt melt ice?", "Cannot tell"),
        ("What is the length of " + "the very " * 40 + "ship?", "at most 64 words"),
    ],
)
def test_cannot_tell_says_why(fleet, question, said):
    found = fleet.query(question)
    assert (found.answers, found.reading, found.sparql) == (None, None, None)
    assert said in found.note
    assert "Answer" not in found.context()


def test_a_statement_or_a_pair_is_no_question(fleet):
    for pair in (("The port of Grey Tern is Bergen.", ""), ("What is the port of Grey Tern?", "Bergen")):
        found = fleet.query(*pair)
        assert (found.answers, found.confidence, bool(found)) == (None, None, True)


def test_namesakes_are_both_shown(fleet):
    found = fleet.query("What is the country of Newport?")
    assert sorted(found.answers) == ["England", "Wales"]
    assert "2 things are named 'Newport'" in found.note


def test_context_states_the_answer_and_its_cut(fleet):
    first, *facts = fleet.context("List the names of all ships.").splitlines()
    assert (first.startswith("Answer: "), "(10 of 12 shown)" in first, len(facts)) == (True, True, 3)
    assert len(fleet.context("List the names of all ships.", 30).split()) <= 30


def test_every_door_gives_the_answer(fleet, database, cli):
    question = "How many ships are there?"
    assert cli("query", question, "--kg", database, "--json").json["answers"] == [12]
    assert cli("query", question, "--kg", database).out.split()[6:8] == ["answer", "12"]
    assert tool_call("search_facts", {"question": question}).answer(fleet).as_json()["answers"] == [12]
    fleet.write([{"question": question, "answers": ["13"]}], "out.parquet")
    (row,) = pq.read_table("out.parquet").to_pylist()
    assert (row["answers"], row["answer_type"], row["gold_answers"]) == (["12"], "number", ["13"])
    assert fleet.evaluate("out.parquet")["wrong"] == 1, "its own answers must not pass for the right ones"


def test_an_earlier_files_answers_are_its_gold_answers(fleet):
    fleet.write([{"question": "How many ships are there?", "answers": ["13"], "extra": "high"}], "now.parquet")
    table = pq.read_table("now.parquet").drop_columns(["answers", "answer_type", "confidence", "reading", "sparql"])
    pq.write_table(table.rename_columns({"gold_answers": "answers", "extra": "confidence"}), "earlier.parquet")
    (row,) = open_augmented(Path("earlier.parquet"))[0].read().to_pylist()
    assert (row["gold_answers"], row["answers"], row["source_confidence"]) == (["13"], None, "high")


def test_evaluate_counts_right_wrong_and_unanswered_by_kind(fleet):
    rows = [("How many ships are there?", "12", "count"), ("How many sailors are there?", "9", "count")]
    rows.append(("What is the length of Grey Albatross?", "3", "lookup"))
    scores = fleet.evaluate([{"question": text, "answers": [gold], "kind": kind} for text, gold, kind in rows])
    assert scores["by_kind"] == {
        "count": {"questions": 2, "right": 0.5, "wrong": 0.5, "unanswered": 0},
        "lookup": {"questions": 1, "right": 0, "wrong": 0, "unanswered": 1},
    }


@pytest.fixture(scope="module")
def exported(fleet, tmp_path_factory):
    path = tmp_path_factory.mktemp("rdf") / "fleet.ttl"
    fleet.export(path)
    store = ox.Store()
    store.load(path=path)
    return store


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**30))
def test_each_querys_sparql_gives_its_answers(database, exported, seed):
    """Random scores lead the search to every kind of query."""
    rng = np.random.default_rng(seed)
    words = ["Bergen", "Newport", "Red Heron", "Ada Rourke", "Norway", "2", "1995", "700", "between 1 and 3", "and"]
    answerer = _chains(database).engine.method.answerer
    prepared, scores, *_ = answerer.parse(" ".join(random.Random(seed).sample(words, 3)))
    shuffled = scores._replace(own=rng.normal(-0.3, 1, len(scores.own)), need=0 * scores.need)
    candidates = answerer.parser.search(prepared, shuffled, Beam(queries=30))
    assert candidates
    for each in (each for each in candidates if len(list(q.parts_of(each.query))) < 9):
        sparql = sparql_for(each.query, Terms(answerer.graph))
        found = exported.query(sparql)
        theirs = [bool(found)] if isinstance(found, ox.QueryBoolean) else [row["answer"].value for row in found]
        ours = answers_of(Execution(answerer.graph).result(each.query), answerer.graph)
        assert comparable(theirs) == comparable(ours), sparql


_opened = {}


def _chains(database):
    if database not in _opened:
        _opened[database] = Retriever(database, "chains")
    return _opened[database]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE WHERE { ?s ?p ?o }", "read-only"),
        ("LOAD <urn:example:graph>", "read-only"),
        ("SELECT * { SERVICE <urn:example:endpoint> { ?s ?p ?o } }", "SERVICE is refused"),
        ("SELECT * { sErViCe SILENT ?where { ?s ?p ?o } }", "SERVICE is refused"),
        ("SELECT nothing", "no SPARQL query"),
    ],
)
def test_sparql_only_reads_this_graph(fleet, query, cause):
    with pytest.raises(InputError, match=cause):
        fleet.sparql(query)


def test_sparql_has_limits(fleet, monkeypatch):
    assert fleet.sparql('SELECT ("a SERVICE" AS ?service) {}').rows == [["a SERVICE"]]
    monkeypatch.setenv("KGNLI_MAX_SPARQL_ROWS", "4")
    found = fleet.sparql("SELECT * { ?s ?p ?o }")
    assert (len(found.rows), "more rows" in found.note) == (4, True)
    joins = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o }"
    monkeypatch.setenv("KGNLI_MAX_SPARQL_MEMORY", "150")
    with pytest.raises(InputError, match="more than 150 MB"):
        fleet.sparql(f"SELECT * {joins} ORDER BY ?a")
    monkeypatch.delenv("KGNLI_MAX_SPARQL_MEMORY")
    monkeypatch.setenv("KGNLI_MAX_SPARQL_SECONDS", "1")
    with pytest.raises(InputError, match="after 1 seconds"):
        fleet.sparql(f"SELECT (COUNT(*) AS ?count) {joins}")


def test_an_assistant_counts_in_two_calls(fleet, database, cli):
    example = tool_call("describe_graph", {}).answer(fleet).as_json()["sparql"]["example"]
    assert len(tool_call("run_query", {"query": example}).answer(fleet).as_json()["rows"]) == 5
    assert cli("sparql", "SELECT (COUNT(*) AS ?n) { ?x a t:ship }", "--kg", database).out.split() == ["n", "12"]
    totals = [
        tool_call("neighbours", {"entity": "Bergen", "direction": way}).answer(fleet).total
        for way in ("in", "out", "both")
    ]
    assert totals == [7, 1, 8]
    assert cli("kg", "export", database, "-o", write("mine.ttl", "<a> <b> <c> .")).status == 2


def test_a_fit_learns_to_leave_the_named_one_out():
    facts = [
        (f"Ship {name}", relation, f"Sailor {each}")
        for name in "ABCDEFGH"
        for relation, each in (("captain", name), ("crew", name), ("crew", name * 2))
    ]
    kg = pd.DataFrame(facts, columns=["head", "relation", "tail"])
    rows = [
        {"question": f"who are the crew of the ship whose captain is Sailor {name}", "answers": [f"Sailor {name * 2}"]}
        for name in "ABCDEFGH"
    ]
    Retriever(kg, "chains").fit(rows[1:], "ranker")
    assert Retriever(kg, "chains", ranker="ranker").query(rows[0]["question"]).answers == ["Sailor AA"]
    assert json.loads(Path("ranker/ranker.json").read_text())["format_version"] == 2


def test_a_common_word_that_happens_to_be_a_title_is_no_question_about_it():
    titles = ["Moon", "Pursued", *(f"Story {number}" for number in range(2100))]
    rows = "".join(f"{title}\trelease_year\t{1900 + at % 100}\n" for at, title in enumerate(titles))
    retriever = Retriever(write("films.tsv", "head\trelation\ttail\n" + rows), "chains")
    found = retriever.query("When is a zebra pursued?")
    assert (found.answers, found.relevant) == (None, [])
    assert retriever.query("when was pursued released?").answers == [1901]
