"""Programs and workspaces of each release keep working, after the steps in CHANGELOG.md."""

import json
import re
import shutil
import subprocess
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pandas as pd
import pytest

import kgnli
from tests.helpers import repro, run
from tests.release import surface

HERE = Path(__file__).parent
STORED_FORMAT = {"3a420fd": 1}
FACT_FIELDS = "kg triple_id head relation tail head_id tail_id weight sentence side score reason spans"


@pytest.fixture(params=STORED_FORMAT)
def release(request):
    return request.param


@pytest.fixture
def promised(release):
    return json.loads((HERE / f"{release}.json").read_text())


@pytest.fixture
def stored(release):
    with tarfile.open(HERE.parent / f"formats/{STORED_FORMAT[release]}.tar.gz") as archive:
        archive.extractall(filter="data")


@contextmanager
def served():
    with subprocess.Popen(["kgnli", "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.:]+", line)))
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                while client.get("/health").json()["status"] == "loading":
                    time.sleep(0.1)
                yield client
        finally:
            process.terminate()


def test_every_command_takes_what_it_took(promised):
    current = surface.commands()
    for name, before in promised["commands"].items():
        now = current[name]
        assert len(now["arguments"]) >= len(before["arguments"]), name
        assert sum(now["arguments"]) <= sum(before["arguments"]), name
        for flag, kind in before["flags"].items():
            assert now["flags"][flag]["switch"] == kind["switch"], (name, flag)
            assert now["flags"][flag]["repeats"] >= kind["repeats"], (name, flag)
        required = [{flag for flag, kind in each["flags"].items() if kind["required"]} for each in (before, now)]
        assert required[1] <= required[0], name


@pytest.mark.usefixtures("stored")
class TestAStoredWorkspace:
    def test_every_param_is_taken(self, release, cli):
        shutil.copyfile(HERE / f"{release}.yaml", "params.yaml")
        checked = cli("check")
        assert checked.status == 0, checked.err

    def test_a_program_runs(self):
        retriever = kgnli.Retriever([kgnli.KG("data/pets.tsv", "pets", language="en")], "heuristic", 3, lemmas=False)
        fact = retriever.query("a dog", "an animal")[0]
        assert (fact.kg, fact.head, fact.relation, fact.tail) == ("pets", "dog", "IsA", "animal")
        assert [(span.side, span.start, span.end) for span in fact.spans] == [("premise", 2, 5), ("hypothesis", 3, 9)]
        assert fact in {fact}
        row = retriever.row("a dog", "an animal")
        assert kgnli.Fact.from_row(row["knowledge"][0]) == fact
        assert kgnli.Span(**row["knowledge"][0]["spans"][0]) == fact.spans[0]
        assert list(kgnli.to_networkx(row).edges) == [("dog", "animal", "IsA")]
        assert list(retriever.augment("data/pairs.tsv"))[:5] == ["id", "premise", "hypothesis", "label", "knowledge"]
        assert retriever.write("data/pairs.tsv", "mine.parquet")["pairs"] == 4
        stored = pd.read_parquet("out/retrieve/ranked/dev.parquet").iloc[0].to_dict()
        assert kgnli.to_networkx(stored).nodes["dog"]["side"] == "premise"
        assert kgnli.Fact.from_row(stored["knowledge"][0]).kg == "pets"

    def test_it_shows_and_predicts(self, cli):
        assert "cat is a animal" in cli("show", "graphs", "dev/2").out
        assert set(FACT_FIELDS.split()) <= set(cli("show", "ranked", "dev/0", "--json").json["knowledge"][0])
        for name in ("bicam", "exbert", "joint"):
            assert cli("predict", name, "data/pairs.tsv", "-o", "new.parquet", "--json").json["pairs"] == 4
            new, old = (pd.read_parquet(path) for path in ("new.parquet", f"out/train/{name}/dev.parquet"))
            assert [*map(dict, new["probabilities"])] == [
                pytest.approx(dict(p), abs=1e-5) for p in old["probabilities"]
            ]

    def test_it_serves_every_route(self, promised):
        pairs = {"pairs": [{"premise": "a dog", "hypothesis": "an animal"}]}
        with served() as client:
            current = surface.routes(client.get("/openapi.json").json())
            for name, before in promised["routes"].items():
                now = current[name]
                assert set(before["takes"]) <= set(now["takes"]), name
                assert all(before["takes"].get(key) for key, required in now["takes"].items() if required), name
                assert set(before["gives"]) <= set(now["gives"]), name
            assert client.get("/health").json()["status"] == "ok"
            assert client.get("/v1/kgs").json()["kgs"][0]["facts"] == client.get("/v1/kgs/pets").json()["facts"] == 4
            assert client.get("/v1/kgs/pets/coverage").json()["coverage"]["pairs"]["pairs"] == 8
            assert client.get("/v1/entity", params={"name": "dog", "kg": "pets"}).json()["facts"] == 2
            assert [each["name"] for each in client.get("/v1/retrievals").json()["retrievals"]] == ["ranked", "graphs"]
            assert len(client.get("/v1/runs").json()["runs"]) == 3
            assert len(client.get("/v1/retrievals/ranked/dev", params={"q": "dog"}).json()["examples"]) == 2
            example = client.get("/v1/retrievals/ranked/dev/0").json()
            assert (example["example"]["premise"], len(example["predictions"])) == ("a dog", 3)
            found = client.post("/v1/retrieve", json=pairs).json()["results"][0]["knowledge"]
            assert [fact["sentence"] for fact in found] == [f["sentence"] for f in example["example"]["knowledge"]]
            for name, stored in example["predictions"].items():
                result = client.post("/v1/predict", json=pairs | {"run": name}).json()["results"][0]
                assert result["probabilities"] == pytest.approx(stored["probabilities"], abs=1e-5)
            vectors = client.post("/v1/embed", json={"sentences": ["a dog"], "entities": ["dog"]}).json()
            assert (len(vectors["sentences"][0]), len(vectors["entities"][0])) == (8, 4)

    def test_it_runs_once_it_is_upgraded(self):
        def triples():
            rows = pd.read_parquet("out/retrieve/graphs/dev.parquet")["knowledge"]
            return [[(fact["head"], fact["relation"], fact["tail"], fact["side"]) for fact in row] for row in rows]

        before = triples()
        run("git", "init")
        refused = repro()
        assert (refused.status != 0, "kgnli upgrade" in refused.err) == (True, True)
        assert run("kgnli", "upgrade").status == 0
        assert {"ingest@pets", "retrieve@ranked", "train@joint", "report"} <= repro().stages
        assert triples() == before
        assert repro().stages == set()
