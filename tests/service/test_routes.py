import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from kgnli import Classifier, Retriever
from kgnli.inspection.pages import Examples, Filter
from kgnli.pipeline.workspace import Workspace
from kgnli.service.catalogue import Catalogue
from kgnli.service.lone_file import LoneFile
from tests.helpers import SAMPLE, edit, repro, sample_pairs, write
from tests.service.conftest import ok, serving

PAIRS = [{"premise": premise, "hypothesis": hypothesis} for premise, hypothesis in sample_pairs()]


def facts(client, pairs=PAIRS, **body):
    return [each["knowledge"] for each in ok(client.post("/v1/retrieve", json={"pairs": pairs, **body}))["results"]]


def assert_same(ours, theirs):
    assert [[fact | {"score": 0} for fact in each] for each in ours] == [
        [fact | {"score": 0} for fact in each] for each in theirs
    ]
    scores = [[fact["score"] for each in lists for fact in each] for lists in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.mark.parametrize("name", [None, "sample_rules"])
def test_the_service_query_and_the_parquet_agree(client, built, cli, monkeypatch, name):
    stored = pq.read_table(built / f"out/retrieve/{name or 'sample'}/dev.parquet")["knowledge"].to_pylist()
    assert_same(facts(client, retrieval=name), stored)
    monkeypatch.chdir(built)
    typed = cli("query", *PAIRS[0].values(), "--retrieval", name or "sample", "--json").json
    assert_same([typed["knowledge"]], stored[:1])


def test_concurrent_requests_each_get_their_own_facts(client):
    whole = facts(client)
    with ThreadPoolExecutor(16) as pool:
        apart = list(pool.map(lambda at: facts(client, [PAIRS[at]], k=1 + at % 2)[0], range(len(PAIRS))))
    assert_same(apart, [each[: 1 + at % 2] for at, each in enumerate(whole)])


@pytest.mark.parametrize("method", ["bm25", "dense", "heuristic", "subgraph", "contextual"])
def test_a_request_chooses_the_method_the_kgs_and_k(client, tiny_encoder, method):
    library = Retriever(SAMPLE / "science.tsv", method, k=2, encoder=tiny_encoder, precision="float32")
    pair = {"premise": "Xyzzy: a plant, a root, a leaf, water.", "hypothesis": "A plant has roots."}
    (found,) = facts(client, [pair], method=method, kgs=["science"], k=2)
    assert found
    assert_same([found], [library.row(**pair)["knowledge"]])


@pytest.mark.parametrize("run", ["bicam", "exbert"])
def test_predictions_are_the_classifiers(client, built, run):
    results = ok(client.post("/v1/predict", json={"run": run, "pairs": PAIRS[:5], "attention": True}))["results"]
    frame = Classifier.load(built / "out/train" / run).predict(PAIRS[:5])
    for result, expected in zip(results, frame.to_dict("records"), strict=True):
        assert result["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-5)
        assert [fact["sentence"] for fact in result["knowledge"]] == [f["sentence"] for f in expected["knowledge"]]
    assert ("attention" in results[0]) == (run == "exbert")


def test_vectors_of_sentences_and_by_name(client, built):
    body = {
        "sentences": ["a long sentence", "dog", "a long sentence"],
        "entities": ["Dog", "qqq"],
        "relations": ["IsA", "part_of"],
    }
    found = ok(client.post("/v1/embed", json=body | {"kg": "everyday"}))
    assert found["sentences"][0] == pytest.approx(found["sentences"][2], abs=1e-6)
    assert np.linalg.norm(found["sentences"], axis=1) == pytest.approx(1, abs=1e-5)
    stored = [pd.read_parquet(built / f"out/embed/sample_rules/{kind}.parquet") for kind in ("entities", "relations")]
    assert found["entities"] == [stored[0].set_index("name")["vector"]["dog"].tolist(), None]
    assert found["relations"] == [stored[1].set_index("name")["vector"][name].tolist() for name in ("IsA", "PartOf")]


def test_filters_equal_plain_pandas(client, built):
    frame = pd.read_parquet(built / "out/retrieve/sample_rules/dev.parquet")
    right = {
        run: pd.read_parquet(built / f"out/train/{run}/dev.parquet")["prediction"] == frame["label"]
        for run in ("bicam", "exbert")
    }
    text = (frame["premise"] + " " + frame["hypothesis"]).str.lower()
    for params, expected in [
        ({"q": "DOG a"}, text.str.contains("dog") & text.str.contains("a")),
        ({"q": ".*"}, text == ""),
        ({"q": frame["id"][7]}, frame.index == 7),
        ({"label": "neutral"}, frame["label"] == "neutral"),
        ({"relation": "isa"}, frame["knowledge"].map(lambda facts: any(f["relation"].lower() == "isa" for f in facts))),
        ({"no_facts": True}, frame["knowledge"].map(len) == 0),
        ({"right": "bicam", "wrong": "exbert"}, right["bicam"] & ~right["exbert"]),
    ]:
        page = ok(client.get("/v1/retrievals/sample_rules/dev", params=params | {"limit": 200}))
        assert [each["row"] for each in page["examples"]] == np.flatnonzero(expected).tolist(), params


def test_pages_cross_row_groups_in_both_directions(built):
    table = pq.read_table(built / "out/retrieve/sample/dev.parquet")
    pq.write_table(table, "groups.parquet", row_group_size=7)
    examples, wanted = Examples(Path("groups.parquet")), Filter(label="neutral")
    rows = [at for at, label in enumerate(table["label"].to_pylist()) if label == "neutral"]
    for start in (0, 7, 30, 59, 60, 999):
        before, after = [at for at in rows if at < start], [at for at in rows if at >= start]
        for backwards, expected, beyond in ((False, after[:4], after[4:]), (True, before[-4:], before[:-4])):
            page = examples.page(wanted, start, 4, backwards)
            assert ([each["row"] for each in page["examples"]], page["more"]) == (expected, bool(beyond))
    assert examples.row(22)["id"] == table["id"][22].as_py()


def test_listings_statistics_and_neighbours(client):
    assert [
        [each["name"] for each in ok(client.get(f"/v1/{kind}"))[kind]] for kind in ("kgs", "retrievals", "runs")
    ] == [
        ["everyday", "science"],
        ["sample", "sample_rules"],
        ["bicam", "exbert"],
    ]
    hubs = ok(client.get("/v1/kgs/everyday"))["best_connected"]
    dog = ok(client.get("/v1/entity", params={"name": "Dog", "kg": "everyday"}))
    assert dog["facts"] == hubs["dog"]
    assert {"dog" in (fact["head"], fact["tail"]) for each in dog["by_relation"] for fact in each["facts"]} == {True}
    assert ok(client.get("/v1/kgs/everyday/coverage"))["coverage"]["sample"]["pairs"] == 360
    assert "/v1/retrieve" in ok(client.get("/openapi.json"))["paths"]


def test_a_finished_repro_is_picked_up(workspace):
    pair = [{"premise": "A quokka.", "hypothesis": "A marsupial."}]
    edit(lambda params: params["retrievals"].pop("sample") and params["runs"].pop("exbert"))
    with serving(Catalogue(Workspace(Path.cwd()))) as client:
        assert facts(client, pair) == [[]]
        shutil.rmtree("out/kg/science")  # As DVC does before a rerun.
        shutil.rmtree("out/retrieve/sample_rules")
        params = Path("params.yaml").read_text()
        write("params.yaml", "kgs: [")
        assert ok(client.get("/v1/retrievals/sample_rules/dev/0"))["example"]["knowledge"]
        assert facts(client, pair) == [[]]
        write("params.yaml", params)
        write("data/new.tsv", "quokka\tIsA\tmarsupial\n")
        edit(lambda params: params["kgs"].update(science={"source": "data/new.tsv"}))
        edit(lambda params: params["runs"]["bicam"].update(knowledge="shuffled", epochs=1))
        assert "train@bicam" in repro().stages
        assert facts(client, pair)[0][0]["sentence"] == "quokka is a marsupial"
        seen = ok(client.post("/v1/predict", json={"run": "bicam", "pairs": pair + PAIRS}))["results"]
        assert any(each["knowledge"] for each in seen)
        assert "quokka" not in json.dumps(seen)


def test_a_lone_file_is_browsed_even_after_pandas_has_saved_it(built):
    pd.read_parquet(built / "out/retrieve/sample/dev.parquet").to_parquet("my file.parquet")
    with serving(LoneFile(Path("my file.parquet"))) as client:
        assert ok(client.get("/v1/retrievals"))["retrievals"][0]["splits"] == {"all": 60}
        assert len(ok(client.get("/v1/retrievals/my file/all", params={"q": "a"}))["examples"]) == 25
        assert ok(client.get("/v1/retrievals/my file/all/3"))["graph"]["nodes"]
        for route, body in (
            ("retrieve", {"pairs": PAIRS}),
            ("predict", {"run": "r", "pairs": []}),
            ("embed", {"entities": ["a"]}),
        ):
            refused = client.post(f"/v1/{route}", json=body)
            assert (refused.status_code, "lone file" in refused.text) == (409, True)
