"""The inspector in a real browser."""

import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from kgnli import Retriever
from kgnli.service.lone_file import LoneFile
from tests.helpers import write
from tests.service.conftest import serving, wait_for


def chromium(*arguments):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = (
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    )
    for argument in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--window-size=1280,900",
        *quiet,
        *arguments,
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # With the driver's path given, Selenium neither downloads one nor reports its use.
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


class Page:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.all(selector)[0]

    def texts(self, selector):
        return [each.get_property("textContent") for each in self.all(selector)]

    def after(self, action, *arguments):
        """Does what leads to another view, and waits until that is whole."""
        before = self.all("main > div")
        action(*arguments)
        wait_for(lambda: self.all("main > div") not in ([], before) and not self.all("[aria-busy]"), 60)

    def within(self, action):
        """Does what changes a part of the view, and waits until that is whole."""
        action()
        wait_for(lambda: not self.all("[aria-busy]"), 60)

    def js(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def point_at(self, element):
        ActionChains(self.driver, duration=0).scroll_to_element(element).move_to_element(element).perform()

    def open(self, client, view=""):
        self.driver.get("about:blank")
        self.after(self.driver.get, f"{client.base_url}/#/{view}")

    def type(self, name, text):
        self.after(self.one(f"[name={name}]").send_keys, text + Keys.ENTER)

    def choose(self, name, option):
        self.after(Select(self.one(f"[name={name}]")).select_by_visible_text, option)


@pytest.fixture(scope="module")
def driver():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver (Debian's chromium-driver) are not installed")
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(driver):
    driver.set_window_size(1280, 900)
    yield Page(driver)
    assert [entry for entry in driver.get_log("browser") if entry["source"] != "network"] == []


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
    "view", ["", "example?split=dev&row=0&compare=sample_rules&run=exbert", "kg", "concept?name=dog"]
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
