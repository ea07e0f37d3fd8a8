"""The inspector in a real browser."""

from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from kgnli import Retriever, trial
from kgnli.service.lone_file import LoneFile
from tests.helpers import write
from tests.service.conftest import serving, sources, wait_for


def test_search_open_point_and_compare(page, client):
    page.open(client)
    first = page.texts(".examples tbody tr")
    page.after(page.one("#later").click)
    page.after(page.one("#earlier").click)
    assert page.texts(".examples tbody tr") == first
    page.type("q", "dog")
    assert {"dog" in row.lower() for row in page.texts(".examples tbody tr")} == {True}

    page.after(page.one(".examples a").send_keys, Keys.ENTER)
    page.after(page.one("#next").click)
    assert "dog" in page.one(".pair").text.lower()
    page.after(page.one("#previous").click)
    page.choose("retrieval", "sample_rules")
    ActionChains(page.driver).move_to_element(page.one(".facts li")).perform()
    sentence, words = page.one(".facts li .sentence").text, page.texts("mark.lit")
    assert words
    assert all(word.lower()[:3] in sentence for word in words)
    page.driver.execute_script("arguments[0].focus()", page.one("mark.lit"))
    assert sentence in page.texts("li.lit .sentence")

    page.choose("compare", "sample")
    page.after(page.driver.refresh)
    assert page.texts("section h2")[:2] == ["Facts from sample_rules", "Facts from sample"]
    assert len(page.all(".runs .right, .runs .wrong")) == 2
    page.within(page.one("#run-exbert").click)
    assert page.texts(".heat th[scope=col]")[0] == "[CLS]"
    assert "Effect" in page.texts("th")


def test_a_typed_pair_its_graph_and_a_concepts_neighbours(page, client):
    page.open(client, "try?retrieval=sample_rules")
    page.one("[name=premise]").send_keys("A dog & a quokka?")
    page.type("hypothesis", "An animal.")
    assert "dog is an animal" in page.texts(".sentence")
    assert (page.texts(".node.premise text"), page.texts(".node.hypothesis text")[0]) == (["dog"], "animal")
    page.after(page.one(".node.premise").click)
    assert page.texts("h1") == ["dog"]
    assert "animal" in page.texts(".relations a")


@pytest.mark.parametrize(
    "view",
    ["", "example?split=dev&row=0&compare=sample_rules&run=exbert", "kg", "concept?name=dog", "ask?question=a+dog"],
)
def test_no_view_is_wider_than_a_narrow_window(page, client, view):
    page.driver.set_window_size(500, 800)
    page.open(client, view)
    assert not page.all("[role=alert]")
    assert page.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_markup_in_the_data_stays_text_behind_a_token(page):
    markup = "<script>document.title=1</script><img src=x>"
    pairs = [{"id": markup, "premise": f"😀😀 dog {markup}", "hypothesis": "", "label": markup}]
    Retriever(write("kg.tsv", f"dog\t<b>Has</b>\t{markup}\n"), "bm25").write(pairs, "out.parquet")
    with serving(LoneFile(Path("out.parquet")), token="s" * 16) as client:
        page.open(client)
        page.type("token", "s" * 16)
        assert not page.all("main script, main img")
        page.after(page.one(".examples a").click)
        assert markup in page.texts(".sentence")[0]
        assert (page.texts("dd"), page.texts("mark")[0]) == ([pairs[0]["premise"]], "dog")
        assert not page.all("main script, main img, main b")


@pytest.mark.parametrize(
    ("view", "nearest"),
    [
        ("examples?retrieval=sample_ruels", "sample_rules"),
        ("examples?split=tset", "test"),
        ("example?split=dev&row=0&run=exbrt", "exbert"),
        ("kg?name=sciense", "science"),
        ("exampels", "examples"),
    ],
)
def test_a_mistyped_name_is_not_found_and_the_nearest_is_offered(page, client, view, nearest):
    page.open(client, view)
    assert (page.texts("h1"), page.texts("[role=alert] a")[0]) == (["Not found"], nearest)
    page.after(page.one("[role=alert] a").click)
    assert not page.all("[role=alert]")


def test_an_examples_url_holds_its_id_and_outlives_a_change_of_the_data(page):
    retriever = Retriever(write("kg.tsv", "dog\tIsA\tanimal\n"), "bm25")
    pairs = [{"id": f"pair-{name}", "premise": f"a {name}"} for name in ("dog", "cat", "cow")]
    retriever.write(pairs, "out.parquet")
    with serving(LoneFile(Path("out.parquet"))) as client:
        page.open(client, "example?split=all&row=1")  # As URLs were.
        assert page.texts("dd") == ["a cat"]
        page.after(page.one("#next").click)
        retriever.write(pairs[::-1], "out.parquet")
        page.after(page.driver.refresh)
        assert page.texts("dd") == ["a cow"]
        page.open(client, "example?split=all&id=pair-cot")
        assert (page.texts("h1"), "'pair-cat'" in page.texts("[role=alert]")[0]) == (["Not found"], True)


def test_the_list_keeps_its_place_and_counts_its_matches(page, client):
    page.driver.set_window_size(1280, 600)
    page.open(client)
    assert page.texts("[role=status]") == ["60 examples"]
    page.js("arguments[0].scrollIntoView()", link := page.one("#row-15"))
    scrolled = page.js("scrollY")
    page.after(link.click)
    page.after(page.driver.back)
    assert (page.js("scrollY"), page.js("document.activeElement.id")) == (scrolled, "row-15") != (0, "row-15")
    later = page.one("#later").rect
    page.after(page.all(".steps a")[-1].click)
    assert (page.js("scrollY"), page.one("#later").rect) == (0, later)

    page.one("[name=q]").send_keys("dog")
    page.choose("label", "neutral")
    assert page.one("[name=q]").get_property("value") == "dog"
    assert page.texts("[role=status]")[0].startswith(f"{len(page.all('.examples tbody tr'))} match")
    page.after(page.one("[name=q]").send_keys, Keys.ESCAPE)  # As the cross in the field does.
    assert "q=" not in page.driver.current_url


def test_predicting_keeps_the_place_and_the_edits_and_says_what_was_cut(page, client):
    page.driver.set_window_size(1280, 500)
    page.open(client, "try?premise=A+dog+runs.&hypothesis=An+animal+moves.")
    page.js("arguments[0].scrollIntoView()", page.one("#run-bicam"))
    scrolled = page.js("scrollY")
    page.within(page.one("#run-bicam").click)
    assert (page.js("scrollY"), page.all(".caution")) == (scrolled, [])
    page.js("arguments[0].value = 'A dog runs. '.repeat(300)", page.one("[name=premise]"))
    page.after(page.one("#all-runs").click)
    assert (page.js("scrollY") > 0, len(page.texts("dd")[0])) == (True, 3600)
    assert len(page.all(".runs .tag")) == len(page.all("h3")) == 2
    assert sum("read only its start" in text for text in page.texts(".caution")) == 2


def test_a_failed_request_can_be_tried_again(page, client):
    page.open(client, "ask")
    page.js("window.real = fetch, window.fetch = (path, more) => more.body ? Promise.reject() : real(path, more)")
    page.type("question", "What is a dog?")
    assert "does not answer" in page.texts("[role=alert]")[0]
    page.js("window.fetch = real")
    page.within(page.one("[role=alert] button").click)
    assert "dog" in page.texts(".found a")


def test_focus_and_what_is_lit_stay_in_sight(page, client):
    page.driver.set_window_size(500, 600)
    page.open(client, "example?split=dev&row=0")
    page.js("arguments[0].focus()", page.all(".facts li")[-1])
    top = "document.activeElement.getBoundingClientRect().top"
    for _ in page.all(".facts li")[1:]:
        page.driver.switch_to.active_element.send_keys(Keys.SHIFT, Keys.TAB)
        assert page.js(top) >= page.js("arguments[0].getBoundingClientRect().bottom", page.one(".pair"))
    page.js("scrollTo(0, arguments[0].getBoundingClientRect().top + scrollY - 150)", page.one("svg"))
    page.js("arguments[0].focus()", page.one(".node"))
    assert page.texts("li.lit .sentence")[0] in page.one(".caption").text


def test_no_label_of_a_graph_overlaps_another(page, client):
    overlaps = """[...document.querySelectorAll('.edge text:not(.crowded), .node rect')]
        .map((each) => [each, each.getBoundingClientRect()])
        .flatMap(([each, a], at, all) => each.matches('text') ? all.slice(at + 1).filter(([, b]) =>
            a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom) : []).length"""
    page.open(client, "example?split=dev&row=0")
    for _ in range(8):
        assert (page.js(overlaps), len(page.all(".edge text:not(.crowded)")) > 2) == (0, True)
        page.after(page.one("#next").click)


def test_the_middle_of_a_path_marks_its_ends_and_a_lone_question_is_told_why(page):
    kg = write("kg.tsv", "poodle\tIsA\tdog\ndog\tIsA\tmammal\nmammal\tIsA\tanimal\n")
    with serving(sources(kg, method="paths")) as client:
        page.open(client, "try?premise=A+poodle.&hypothesis=An+animal.")
        page.point_at(next(each for each in page.all(".facts li") if "dog is a mammal" in each.text))
        assert page.texts("mark.lit") == ["poodle", "animal"]
        page.open(client, "ask?question=What+is+a+poodle")
        assert (page.all(".facts li"), "hypothesis" in page.texts(".caution")[0]) == ([], True)


def test_a_question_its_chains_and_its_entities_with_markup_as_text(page, tiny_encoder):
    film, director = "<b>Alien</b>", "<img src=x> Scott"
    rows = [(film, "directed_by", director), ("Gladiator", "directed_by", director), (film, "<i>year</i>", "1979")]
    kg = write(
        "kg.tsv", "head\trelation\ttail\t<u>source</u>\n" + "".join("\t".join(row) + "\t<s>p</s>\n" for row in rows)
    )
    markup = "main img, main i, main u, main s, .thing b, .relations b, h1 b, .matches b"
    with serving(sources(kg, method="chains", encoder=tiny_encoder)) as client:
        page.open(client)
        page.type("question", "Which films have the same director as Gladiator?")
        page.js("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        assert (page.texts("h1"), page.texts(".found a")) == (["Ask"], ["Gladiator"])
        chains = [
            [each.text for each in row.find_elements("css selector", ".thing, .second")]
            for row in page.all(".chains li")
        ]
        assert ["Gladiator", "directed_by →", director, "← directed_by", film] in chains
        assert not page.all(markup)
        page.after(next(each for each in page.all(".thing") if each.text == film).click)
        assert (page.texts("h1"), page.texts("h2")) == ([film], ["Properties", "directed_by 1"])
        assert "<i>year</i>" in page.one("main").text
        assert not page.all(markup)
        page.one("[name=name]").send_keys("img sr")
        assert wait_for(lambda: page.texts(".matches a")) == [director]
        assert not page.all(markup)
        page.open(client, "ask?question=Who+is+Quokka")
        assert page.texts(".found") == ["The text names no entity of the KG."]


def test_a_trials_verdict_and_the_examples_that_facts_fixed_and_broke(page):
    retriever = Retriever(write("kg.tsv", "ant\tlooks\t<i>red</i>\nbee\tlooks\tgreen\n"), "bm25", k=1)
    answers = {"ant": "<i>red</i>", "bee": "blue"}
    questions = [
        {"id": name, "question": f"<img src=x> A {name}?", "answers": [each]} for name, each in answers.items()
    ]
    found = trial(questions, retriever, lambda question, choices, facts: facts[0].tail_name if facts else "blue")
    found.write("mine.parquet")
    with serving(LoneFile(Path("mine.parquet"))) as client:
        page.open(client)
        assert page.texts(".verdict") == [found.verdict]
        for kind, name in (("broken", "bee"), ("fixed", "ant")):
            page.after(page.one(f"#{kind}").click)
            assert page.texts(".outcome h3") == [f"<img src=x> A {name}?"]
            assert page.texts("pre") == [found.example(name)[each]["prompt"] for each in ("retrieved", found.control)]
            assert not page.all("main img, main i")
