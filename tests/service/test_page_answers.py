"""Answers, schemas, types and entities in a real browser."""

import csv
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest
from selenium.webdriver import Keys

from kgnli import KG, Embeddings, Retriever, trial
from kgnli.service.lone_file import LoneFile
from kgnli.service.sources import Sources
from tests.embeddings.test_links import KG as FIRM
from tests.helpers import write
from tests.retrieval.test_answers import SCHEMA
from tests.service.conftest import ok, serving, sources, wait_for
from tests.trials.conftest import completion, endpoint  # noqa: F401

SHIPS = ["=1+1", "<img src=x> Tern", *(f"Ship {at:02}" for at in range(58))]
FLEET = "fleet, <b>old"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    path = tmp_path_factory.mktemp("fleet") / "fleet.sqlite"
    ships = [(at + 1, name, 200 - at, 1 + at % 4, f"{1950 + at}-03-01", 1 + at % 3) for at, name in enumerate(SHIPS)]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(SCHEMA + "CREATE VIEW everything AS SELECT * FROM ships;")
        connection.executemany("INSERT INTO ships VALUES (?, ?, ?, ?, ?, ?)", ships)
    opened = Sources(lambda: Retriever(KG(path, FLEET)), lambda: [path])
    opened.open()
    with serving(opened) as client:
        yield client


def asking(question):
    return f"ask?question={quote(question)}"


def test_the_opening_screen_offers_questions_that_it_answers(page, fleet):
    page.open(fleet)
    assert "ship\xa060" in page.texts(".contents p")[0]
    questions = page.texts(".suggestions a")
    assert len(questions) >= 3
    for question in questions:
        assert ok(fleet.post("/v1/retrieve", json={"question": question}))["results"][0]["answers"]
    page.after(page.press, questions[0])
    assert page.all(".answers li")


def test_a_long_answer_comes_first_pages_and_downloads_with_no_formula(page, fleet, tmp_path):
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.open(fleet, asking("List the names of all ships."))
    assert (page.texts(".answer h2"), "confidence 0." in page.texts(".reading")[0]) == (["60 answers"], True)
    assert not page.one(".facts").is_displayed()
    first = page.texts(".answers li")
    page.press("Later")
    assert sorted(first + page.texts(".answers li")) == sorted(SHIPS)
    page.press("Download CSV")
    wait_for((tmp_path / "answers.csv").exists)
    cells = [cell for (cell,) in csv.reader((tmp_path / "answers.csv").read_text("utf-8-sig").splitlines())]
    assert sorted(cells) == sorted(["answer", "'=1+1", *SHIPS[1:]])
    for summary in ("SPARQL", "Other readings", "Evidence"):
        page.press(summary)
    assert all(page.one(each).is_displayed() for each in (".answer pre", ".answer table", ".facts"))
    assert (page.all("main img"), page.fits(390)) == ([], True)


def test_an_unknown_name_offers_the_nearest_and_namesakes_a_choice(page, fleet):
    page.open(fleet, asking("What is the country of Bergen Harbour West?"))
    assert (page.texts(".answer h2"), page.texts(".nearest a")[0]) == (["Cannot tell"], "Bergen")
    page.after(page.press, "Bergen")
    assert page.texts(".answers li") == ["Norway"]
    page.open(fleet, asking("What is the country of Newport?"))
    assert page.texts(".answers li") == ["England", "Wales"]
    page.after(page.press, "Newport")
    assert page.texts(".answers li") == ["Wales"]
    page.after(page.press, "its page")
    assert page.texts(".properties dd") == ["Wales"]
    page.open(fleet, "entity?name=Newport")
    assert (page.texts(".namesakes a"), page.all(".properties")) == (["ports:4", "ports:5"], [])


def test_asking_again_asks_and_unsent_text_outlives_back(page, fleet):
    page.open(fleet, asking("How many ships are there?"))
    page.js(
        "window.asked = 0, window.real = fetch, window.fetch = (at, more) => (asked += !!more.body, real(at, more))"
    )
    page.type("question", "x" + Keys.BACKSPACE)
    page.type("question", "")
    assert page.js("asked") == 2
    page.one("[name=question]").send_keys(" And ports")
    page.after(page.all("nav a")[-1].click)
    page.after(page.driver.back)
    assert page.one("[name=question]").get_property("value") == "How many ships are there? And ports"


def test_the_schema_leads_to_a_types_table_and_on_to_an_entity(page, fleet):
    page.open(fleet, "kg")
    assert sorted(page.texts(".picture .node text")) == ["port 5", "sailor 3", "ship 60"]
    assert ("port 60" in page.texts(".picture .edge text"), "view" in page.texts(".left-out")[0]) == (True, True)
    assert page.fits(390)
    page.after(page.press, "ship: 60")
    page.after(page.press, "length")
    assert page.texts(".entities td:first-child")[:2] == ["Ship 57", "Ship 56"]
    page.choose("column", "launch_date")
    page.type("value", "<= 1951")
    assert (page.texts("[role=status]"), page.texts(".entities td:first-child")) == (
        ["2 matches among 60"],
        SHIPS[1::-1],
    )
    assert (page.all("main img"), page.fits(390)) == ([], True)
    page.after(page.press, SHIPS[1])
    assert page.texts(".properties dt") == ["launch_date", "length", "masts"]
    assert sorted(page.texts(".qualifier")) == ["wage: 650", "wage: 700"]
    assert (page.all("main img"), page.fits(390)) == ([], True)


@pytest.mark.parametrize(
    "view", ["type?type=ship&start=60", "entity?name=Bergen&relation=port&start=99", "type?type=shap"]
)
def test_a_page_past_the_end_is_not_found(page, fleet, view):
    page.open(fleet, view)
    assert page.texts("h1") == ["Not found"]


def test_the_lists_address_is_taken_at_its_word(page, client):
    page.open(client, "examples?no_facts=false")
    assert (page.texts("[role=status]"), page.one("[name=no_facts]").is_selected()) == (["60 examples"], False)
    page.open(client, "examples?start=60")
    assert page.texts("h1") == ["Not found"]
    page.open(client, "example?split=dev&row=59&q=dog")
    page.after(page.press, "List")
    assert page.all(".examples tbody tr")


def test_scores_fall_down_the_list_and_the_sources_columns_are_folded(page):
    rows = "".join(
        f"dog\t{relation}\t{tail}\thttp://example.org/{tail}\n" for relation, tail in (("IsA", "pet"), ("HasA", "tail"))
    )
    with serving(sources(write("kg.tsv", f"head\trelation\ttail\turl\n{rows}"), method="hybrid")) as client:
        page.open(client, "try?premise=A+dog+wags+its+tail.&hypothesis=A+pet.")
        scores = list(map(float, page.texts(".facts .score")))
        assert (len(scores), scores) == (2, sorted(scores, reverse=True))
        assert "example.org" not in page.one(".facts").text
        page.press("source")
        assert "example.org" in page.one(".facts").text


def test_an_entitys_guesses_are_marked(page):
    FIRM.to_csv("firm.csv", index=False)
    with serving(sources("firm.csv"), Embeddings.train("firm.csv", "vectors", dim=16)) as client:
        page.open(client, "entity?name=Worker+2")
        assert page.texts(".predictions li")[0].startswith("predicted based_in → Porto")
        assert (len(page.all(".similar a")), "Porto" in page.texts(".relations")[0]) == (5, False)


@pytest.mark.parametrize("kind", ["classifier", "endpoint"])
def test_a_trials_verdict_leads_to_what_facts_broke_with_the_exact_prompt(page, kind, request):
    retriever = Retriever(
        write("kg.txt", "It is dreadful, awful and terrible to see a film.\nSoup is food."), "bm25", k=1
    )
    rows = [
        {"id": "one", "premise": "One new film.", "label": "positive"},
        {"id": "two", "premise": "Bad soup.", "label": "negative"},
    ]
    if kind == "endpoint":
        server = request.getfixturevalue("endpoint")
        server.respond = lambda prompt: completion(
            "negative" if "dreadful" in prompt or "Bad" in prompt else "positive"
        )
        found = trial(rows, retriever, "mock", endpoint=server.url)
        sent = next(each for each in server.requests if "dreadful" in str(each) and "One new" in str(each))
        prompt = sent["messages"][0]["content"]
    else:
        found = trial(rows, retriever, "distilbert/distilbert-base-uncased-finetuned-sst-2-english", gate=False)
        prompt = "It is dreadful, awful and terrible to see a film. One new film."
    found.write("mine.parquet")
    with serving(LoneFile(Path("mine.parquet"))) as client:
        page.open(client, "trial?list=fixed")
        page.after(page.press, "1 example")
        assert (page.one("pre").text, page.fits(390)) == (prompt, True)


def test_metaqa(page, real_data):
    with serving(sources(real_data / "metaqa/kb.tsv.gz", method="chains")) as client:
        page.open(client, asking("Who directed Forest Gump?"))
        assert page.texts(".answers li") == ["Robert Zemeckis"]
        page.after(page.press, "Robert Zemeckis")
        assert page.texts(".relations h2")[0].startswith("directed_by")
        page.open(client, "kg")
        assert len(page.all(".picture .node")) > 2
        page.after(page.press, "A table of the entities")
        assert len(page.all(".entities tbody tr")) == 25


def test_a_database_of_spider(page, real_data):
    with tarfile.open(real_data / "spider/databases.tar.gz") as archive:
        member = next(each for each in archive if each.name.endswith("college_3.sqlite"))
        write("college.sqlite", archive.extractfile(member).read())
    with serving(sources("college.sqlite", method="chains")) as client:
        page.open(client, asking("How many students are there?"))
        assert page.texts(".answers li") == ["34"]
        page.open(client, "type?type=Student&column=Age&value=%3E25&sort=Age&descending=true")
        assert page.texts(".entities td:first-child")[0] == "Bruce Wilson"


def test_scitail_with_conceptnet(page, real_data):
    premise, hypothesis = "The content of a solution is generated by gases.", "A gas dissolves."
    with serving(sources(real_data / "conceptnet/assertions-en-subset.csv.gz", k=40)) as client:
        page.open(client, f"try?premise={quote(premise)}&hypothesis={quote(hypothesis)}")
        assert set(page.texts(".node.premise text")) <= {
            "content",
            "contents",
            "solution",
            "solutions",
            "generate",
            "generated",
        }
    rows = Retriever(real_data / "conceptnet/assertions-en-subset.csv.gz", "bm25")
    rows.write(real_data / "scitail/scitail_1.0_dev.tsv.gz", "scitail.parquet")
    with serving(LoneFile(Path("scitail.parquet"))) as client:
        page.open(client)
        page.after(page.one(".examples a").send_keys, Keys.ENTER)
        assert (len(page.all(".facts li")), page.fits(390)) == (10, True)


def test_search_finds_the_short_form_of_an_id():
    kg = write(
        "kg.ttl",
        '<http://purl.example/obo/SYMP_0000099> <http://www.w3.org/2000/01/rdf-schema#label> "ache" ;'
        " <http://x.example/in> <http://x.example/head> .",
    )
    with serving(sources(kg)) as client:
        for typed in ("SYMP:0000099", "symp_0000099"):
            assert ok(client.get("/v1/entities", params={"q": typed}))["entities"][0]["name"] == "ache"
