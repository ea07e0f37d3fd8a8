"""Chains on a small model-written graph about ships, whose relations and wordings no weight was fitted on."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kgnli import Edge, Entity, InputError, Retriever
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.stages.dispatch import run_stage
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.options import RetrievalOptions
from tests.helpers import write
from tests.kg.test_store import graph_with

SHIPS = [f"{colour} {bird}" for colour in ("Grey", "Red", "Pale", "Bold") for bird in ("Petrel", "Heron", "Tern")]
CAPTAINS = [f"{first} {last}" for first in ("Ada", "Ivo", "Mei") for last in ("Rourke", "Salk", "Tamm", "Voss")]
PORTS = {"Bergen": "Norway", "Oslo": "Norway", "Porto": "Portugal", "Cork": "Ireland"}
YARDS, CARGO = ["Harland Works", "Meyer Yard", "Odense Steel"], ["timber", "grain", "coal", "salt", "wool"]
FACTS = [
    *((ship, "captain", CAPTAINS[at]) for at, ship in enumerate(SHIPS)),
    *((ship, "home_port", [*PORTS][at % 4]) for at, ship in enumerate(SHIPS)),
    *((ship, "built_by", YARDS[at % 3]) for at, ship in enumerate(SHIPS)),
    *((ship, "carries", CARGO[at % 5]) for at, ship in enumerate(SHIPS)),
    *((name, "born_in", [*PORTS][(at + 1) % 4]) for at, name in enumerate(CAPTAINS)),
    *((port, "country", country) for port, country in PORTS.items()),
    ("Ada Rourke", "son", "Ivo Rourke"),
    ("Ivo Rourke", "mother", "Ada Rourke"),
]
KG = pd.DataFrame(FACTS, columns=["head", "relation", "tail"])


@pytest.fixture(scope="module", params=["chains", "hybrid"])
def retriever(request):
    return Retriever(KG, request.param)


@pytest.mark.parametrize(
    ("question", "steps", "answers"),
    [
        ("Who is the captain of the Grey Petrel?", 1, {"Ada Rourke"}),
        ("who built red heron", 1, {"Meyer Yard"}),
        ("Where was the captain of Grey Heron born?", 2, {"Porto"}),
        ("What cargo is carried by the ships built by Harland Works?", 2, {"timber", "salt", "grain", "wool"}),
        ("Which ships have the same home port as Grey Tern?", 2, {"Pale Petrel", "Bold Heron"}),
        ("In which country was Grey Tern's captain born?", 3, {"Ireland"}),
        ("Who is the mother of Ada Rourke's son?", 2, {"Ada Rourke"}),
        ("Which ship carries coal and was built by Meyer Yard?", 2, {"Pale Heron"}),
    ],
)
def test_the_first_chain_ends_in_an_answer(retriever, question, steps, answers):
    first = retriever.query(question).chains[0]
    assert (len(first.facts), first.end in answers) == (steps, True)


def test_with_a_hypothesis_the_first_chain_joins_the_sides(retriever):
    first = retriever.query("Where is Grey Petrel from?", "Norway").chains[0]
    assert ([fact.relation for fact in first.facts], first.end) == (["home_port", "country"], "Norway")


def test_no_fact_is_listed_twice_and_no_chain_is_cut():
    retriever, question = Retriever(KG, "chains"), "Where were the captains of the ships built by Meyer Yard born?"
    for k in range(3, 12):
        row = retriever.row(question, k=k)
        assert len({fact["fact_id"] for fact in row["knowledge"]}) == len(row["knowledge"]) <= k
        assert {at for chain in row["chains"] for at in chain["facts"]} == set(range(len(row["knowledge"])))
    assert "more facts than k" in retriever.query(question, k=2).note
    assert retriever.query("Nobody is here.").note == "The text names no entity of the KG."


def test_a_chain_keeps_to_one_of_two_entities_of_a_name():
    entities = [Entity("ship", "Victoria"), Entity("city", "Victoria")]
    edges = [Edge("Ann Lee", "commands", "Victoria", 1, None, "ship"), Edge("Victoria", "country", "Canada", 1, "city")]
    edges.append(Edge("Victoria", "flag", "Spain", 1, "ship"))
    engine = Engine([graph_with(entities, edges)], RetrievalOptions(method="chains"))
    (row,) = engine.rows([("What is the country of the ship that Ann Lee commands?", "")])
    assert "Spain" in [chain["end"] for chain in row["chains"]]
    assert "Canada" not in [chain["end"] for chain in row["chains"]]


def test_a_hub_costs_a_bounded_number_of_walks():
    hub = pd.DataFrame({"head": [f"Hull {n}" for n in range(15_000)], "relation": "home_port", "tail": "Bergen"})
    retriever = Retriever(pd.concat([KG, hub]), "chains")
    question = "Which ships have the same home port as Grey Petrel?"
    results = [each.result for each in retriever.engine.method.answerer.parse(question).candidates]
    assert any(each is None for each in results)
    assert max(np.size(each) for each in results) < 7000
    assert len(retriever.query(question).answers) == 15_002


def test_abstaining_leaves_nothing_for_a_foreign_question():
    retriever = Retriever(KG, abstain=True)
    assert retriever.query("Who is the captain of Grey Petrel?")[0].relevance > 0.5
    foreign = "Why does salt melt the ice on roads in winter?"
    assert (retriever.query(foreign), "Nothing is relevant enough" in retriever.query(foreign).note) == ([], True)
    assert Retriever(KG).query(foreign)
    with pytest.raises(InputError, match="needs each fact's relevance"):
        Retriever(KG, "bm25", abstain=True)


def test_query_prints_a_chain_as_a_chain(cli):
    KG.to_csv("ships.csv", index=False)
    printed = cli("query", "Where was the captain of Grey Heron born?", "--kg", "ships.csv").out
    assert "Porto  " in printed
    assert "Grey Heron -captain-> Ada Salk -born_in-> Porto" in printed


@pytest.fixture
def examples():
    """In a jargon that no encoder knows."""
    tail = {(head, relation): tail for head, relation, tail in FACTS}
    rows = [{"question": f"zork of {ship}", "answers": [tail[ship, "built_by"]]} for ship in SHIPS[:-1]]
    rows += [
        {"question": f"blip of {ship}", "answers": [tail[tail[ship, "captain"], "born_in"]]} for ship in SHIPS[:-1]
    ]
    rows += [
        {"question": "zork of Grey Tern", "answers": ["Atlantis"]},
        {"question": "zork of it", "answers": ["Cork"]},
    ]
    KG.to_csv("ships.csv", index=False)
    return write("examples.jsonl", "\n".join(map(json.dumps, rows)))


def test_fit_learns_which_words_call_for_which_steps_and_shows_bad_examples(cli, examples):
    printed = cli("fit", examples, "--kg", "ships.csv", "-o", "ranker").out
    assert "22 of 24 examples can be used" in printed
    assert "no answer is in the KG:\n  22: zork of Grey Tern (Atlantis)" in printed
    assert "names no entity of the KG:\n  23: zork of it (Cork)" in printed
    assert sorted(path.suffix for path in Path("ranker").iterdir()) == [".json", ".json", ".npy"]
    for method in ("chains", "hybrid"):
        fitted = Retriever("ships.csv", method, ranker="ranker")
        asked = ("zork of Bold Tern", "blip of Bold Tern", "What is the home port of Bold Tern?")
        assert [fitted.query(each).chains[0].end for each in asked] == ["Odense Steel", "Bergen", "Cork"]
    scores = cli("evaluate", examples, "--kg", "ships.csv", "--method", "chains", "--ranker", "ranker", "--json").json
    assert scores["methods"]["chains"]["first_chain"] == round(22 / 24, 4)
    assert [fault["count"] for fault in scores["answers"]["faults"].values()] == [1, 1]
    assert cli("fit", examples, "--kg", "ships.csv", "-o", write("mine/notes.txt", "").parent).status == 2
    with pytest.raises(InputError, match="none of these relations"):
        Retriever(write("other.csv", "a,r,b\n"), "chains", ranker="ranker").query("b")


def test_evaluate_takes_gold_chains():
    chain = [["Grey Heron", "captain", "Ada Salk"], ["Ada Salk", "born_in", "Porto"]]
    rows = [
        {"question": f"Where was the captain of Grey {bird} born?", "chains": [chain]} for bird in ("Heron", "Tern")
    ]
    scores = Retriever(KG, "chains", 2).evaluate(rows)
    assert (scores["whole_chain"], scores["first_chain"]) == (0.5, 0.5)


def test_a_method_without_chains_is_scored_by_its_lone_facts():
    kg = write("kg.tsv", "Grey Heron\tcaptain\tAda Salk\nAda Salk\tborn_in\tPorto\n")
    asked = {"Who is Grey Heron's captain?": "Ada Salk", "Where was Grey Heron's captain born?": "Porto"}
    scores = Retriever(kg, "bm25").evaluate([{"question": text, "answers": [name]} for text, name in asked.items()])
    assert (scores["whole_chain"], scores["first_chain"]) == (0.5, 0.5)


def test_gold_facts_tune_hybrid():
    rows = [{"question": f"{ship}", "gold": [[ship, "captain", CAPTAINS[at]]]} for at, ship in enumerate(SHIPS)]
    rows = [row | {"question": f"{row['question']} {word}"} for row in rows for word in ("boss", "skipper")]
    plain = Retriever(KG, chains=False)
    assert plain.fit(rows, "ranker")["hybrid"]["held_out"] == 3
    assert Retriever(KG, chains=False, ranker="ranker").evaluate(rows)["mrr"] > plain.evaluate(rows)["mrr"]


def test_a_workspace_fits_on_its_training_split(cli, examples):
    create(Path(), "empty")
    cli("kg", "add", "ships", "ships.csv")
    cli("data", "add", "asked", "--train", examples, "--no-retrieval")
    assert (
        cli("retrieval", "add", "r", "--data", "asked", "--kg", "ships", "--method", "chains", "--ranker", "fit").status
        == 0
    )
    for stage in ("check", "ingest@ships", "prepare@asked", "plan", "index@r", "retrieve@r"):
        run_stage(Workspace(Path()), stage)
    assert json.loads(Path("metrics/retrieve/r.json").read_text())["train"]["answers"]["first_chain"] == round(
        22 / 24, 4
    )
    assert cli("query", "zork of Bold Tern", "--retrieval", "r", "--json").json["chains"][0]["end"] == "Odense Steel"


def test_a_fact_that_lacks_the_name_that_is_asked_about_is_less_relevant():
    retriever = Retriever(write("facts.txt", "the moon orbits the Earth\nstorms can cause a landslide\n"))
    named, plain = (retriever.query(f"When was {text}?")[0] for text in ("Rocket to the Moon", "rocket to the moon"))
    assert (named.sentence, named.score) == (plain.sentence, pytest.approx(plain.score))
    assert named.relevance < plain.relevance - 0.1
