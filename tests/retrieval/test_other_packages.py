"""A method from another package, with an option of its own, through every door."""

import os
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from kgnli import InputError, Retriever
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.workspace import Workspace
from kgnli.service.app import create_app
from kgnli.service.catalogue import Catalogue
from kgnli.service.guard import Access
from tests.helpers import repro, write

METHOD = """
import kgnli

class Nth(kgnli.RetrievalMethod):
    class Options(kgnli.MethodOptions):
        nth: int = 0

    def retrieve(self, pairs):
        return [kgnli.Ranking([kgnli.Hit(self.options.nth, "both", 1.0, "it was asked for")]) for _ in pairs]
"""


@pytest.fixture(autouse=True)
def _installed(tmp_path, monkeypatch):
    write("site/their_method.py", METHOD)
    write("site/theirs-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: theirs\nVersion: 1\n")
    write("site/theirs-1.dist-info/entry_points.txt", "[kgnli.methods]\nnth = their_method:Nth\n")
    write("pets.csv", "cat,IsA,pet\ndog,IsA,pet\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)


def test_from_python_and_the_command_line(cli):
    assert Retriever("pets.csv", "nth", nth=1).query("a")[0].head == "dog"
    found = cli("query", "a", "--kg", "pets.csv", "--method", "nth", "--set", "nth=1", "--json").json
    assert found["knowledge"][0]["head"] == "dog"
    with pytest.raises(InputError, match="nth is 'two'"):
        Retriever("pets.csv", "nth", nth="two")
    with pytest.raises(InputError, match="unknown param nth"):
        Retriever("pets.csv", "bm25", nth=1)


def test_from_params_and_the_service(cli):
    create(Path(), "empty")
    assert cli("kg", "add", "pets", "pets.csv").status == 0
    assert cli("data", "add", "asked", "--dev", write("asked.csv", "question\nwhy\n"), "--no-retrieval").status == 0
    own = ("--method", "nth", "--set", "nth=1")
    assert cli("retrieval", "add", "theirs", "--data", "asked", "--kg", "pets", *own).status == 0
    assert "retrieve@theirs" in repro("retrieve@theirs").stages
    assert pd.read_parquet("out/retrieve/theirs")["knowledge"][0][0]["head"] == "dog"
    with TestClient(create_app(Catalogue(Workspace.current()), Access()), "http://127.0.0.1") as client:
        (result,) = client.post("/v1/retrieve", json={"pairs": [{"premise": "a"}]}).json()["results"]
    assert result["knowledge"][0]["head"] == "dog"
