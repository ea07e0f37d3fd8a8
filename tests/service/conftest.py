import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from kgnli.cli.retriever_spec import RetrieverSpec
from kgnli.cli.serve import sources_of
from kgnli.pipeline.workspace import Workspace
from kgnli.service.app import create_app
from kgnli.service.catalogue import Catalogue
from kgnli.service.guard import Access
from tests.service.browser import Page, chromium
from tests.service.waiting import wait_for


@contextmanager
def serving(catalogue, embeddings=None, **access):
    """A client of a real server on loopback, once that is ready."""
    app = create_app(catalogue, Access(**access), embeddings=embeddings)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        try:
            address = f"http://127.0.0.1:{listening.getsockname()[1]}"
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                wait_for(lambda: client.get("/health").json()["status"] != "loading")
                yield client
        finally:
            server.should_exit = True
            thread.join()


def sources(*kgs, **params):
    """As `serve --kg` opens them."""
    opened = sources_of(RetrieverSpec(list(map(str, kgs)), None, {"method": "bm25"} | params, {}))
    opened.open()
    return opened


@contextmanager
def command(*arguments):
    """The process of `kgnli serve` and a client of it, once it is ready."""
    with subprocess.Popen(["kgnli", "serve", *arguments, "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[2] for line in process.stderr if line.startswith("Serving on"))
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                wait_for(lambda: client.get("/health").json()["status"] != "loading")
                yield process, client
        finally:
            process.kill()


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


@pytest.fixture(scope="session")
def client(built):
    with serving(Catalogue(Workspace(built))) as client:
        yield client


@pytest.fixture(scope="session")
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
