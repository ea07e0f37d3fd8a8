"""A whole graph's embeddings, on a made-up firm whose missing facts follow from the others."""

import json
import shutil
from pathlib import Path

import faiss
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from kgnli import Embeddings, InputError, Retriever
from kgnli.assistant.embedding_tools import tools_for
from kgnli.assistant.tools import tool_call
from kgnli.embeddings.graph.models import stock_model
from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.graph.triples import is_among
from kgnli.embeddings.links import training
from kgnli.embeddings.links.build import held_out
from kgnli.embeddings.links.calibration import Calibration, Judged
from kgnli.embeddings.links.learners import learner_for
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.stages.dispatch import run_stage
from kgnli.pipeline.workspace import Workspace
from tests.assistant.test_mcp import session
from tests.embeddings.test_graph import CLIQUES
from tests.helpers import write
from tests.service.conftest import serving, sources

OFFICES = ["Bergen", "Cork", "Porto", "Tartu"]
FACTS = [(f"Team {at}", "type", "team") for at in range(8)]
for at in range(160):
    FACTS += [(f"Worker {at}", "type", "person"), (f"Worker {at}", "member_of", f"Team {at % 8}")]
    FACTS += [(f"Worker {at}", "uses", f"Tool {(at + step) % 8}") for step in (0, 3)]
    FACTS += [(f"Worker {at}", "based_in", OFFICES[at % 4])] * (at > 3) + [(f"Worker {at}", "badge", 1000 + at)]
PLANTED = ("Worker 20", "uses", "Tool 1")
KG = pd.DataFrame([*FACTS, PLANTED], columns=["head", "relation", "tail"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("firm")
    KG.to_csv(root / "firm.csv", index=False)
    Embeddings.train(root / "firm.csv", root / "vectors", dim=16, projector=True)
    return root / "vectors"


@pytest.fixture(scope="module")
def firm(folder):
    return Embeddings(folder)


def test_it_beats_the_baseline_and_counts_what_it_leaves_out(firm):
    assert firm.metrics["model"]["mrr"] > firm.metrics["baseline"]["mrr"] + 0.1
    assert (firm.notes, firm.metrics["left_out"]) == ([], 160)


def test_the_folder_is_read_by_pandas_and_faiss(folder, firm):
    entities = pd.read_parquet(folder / "entities.parquet").set_index("id")
    assert entities.loc["Worker 7", ["name", "type"]].tolist() == ["Worker 7", "person"]
    vectors = np.stack(entities["vector"])
    faiss.normalize_L2(vectors)
    nearest = faiss.knn(vectors[[entities.index.get_loc("Worker 7")]], vectors, 4, faiss.METRIC_INNER_PRODUCT)[1][0]
    assert set(entities.index[nearest]) - {"Worker 7"} == {each.id for each in firm.similar("worker 7", 3)}
    assert len(pd.read_csv(folder / "projector/metadata.tsv", sep="\t")) == len(
        np.loadtxt(folder / "projector/vectors.tsv")
    )


def test_similar_entities_share_a_team_and_may_be_of_one_type(firm):
    assert {int(each.name.split()[1]) % 8 for each in firm.similar("Worker 5", 5)} == {5}
    assert [each.type for each in firm.similar("Worker 5", 100, type="Team")] == ["team"] * 8


def test_a_prediction_is_new_of_the_right_kind_and_supported(firm):
    best, *rest = firm.complete("Worker 2", "Based In")
    assert (best[:3], best.predicted, best.probability > 0.5) == (("Worker 2", "based_in", "Porto"), True, True)
    assert {each.tail for each in rest} == set(OFFICES) - {"Porto"}
    assert (best.support[0].startswith("Worker 2"), best.support[-1].endswith("Porto")) == (True, True)
    assert firm.complete("Porto", "based_in")[0].head == "Worker 2"
    settled = firm.complete("Worker 6", "based_in")
    assert ("Porto" in [each.tail for each in settled], "already states 'Porto'" in settled.note) == (False, True)
    assert firm.complete("Porto", "based_in", direction="out") == []


def test_a_planted_error_is_the_most_doubtful(firm):
    assert firm.doubtful(1, "uses")[0].sentence == "Worker 20 uses Tool 1"
    assert "Worker 20 uses Tool 1" in [each.sentence for each in firm.doubtful(3)]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda firm: firm.similar("Bergem"), "nearest names are: 'Bergen'"),
        (lambda firm: firm.similar("Bergen", type="persn"), "person"),
        (lambda firm: firm.similar("Bergen", k=0), "1 or more"),
        (lambda firm: firm.complete("Bergen", "based"), "based_in"),
        (lambda firm: firm.complete("Bergen", "based_in", direction="up"), "direction"),
        (lambda firm: Embeddings("nowhere"), "no embeddings here"),
        (lambda firm: Embeddings.train(KG, "out", model="trans_e"), "transe"),
        (
            lambda firm: Embeddings.train(write("facts.txt", "Dogs bark at night.\nCats sleep all day."), "out"),
            "triples",
        ),
        (lambda firm: Embeddings.train(KG, write("mine/notes.txt", "").parent), "something other"),
    ],
)
def test_bad_input_is_named(firm, call, said):
    with pytest.raises(InputError, match=said):
        call(firm)


def test_another_kg_or_an_older_state_is_noticed(folder, firm, cli):
    shutil.copytree(folder.parent, "moved")
    assert Embeddings("moved/vectors").notes == []
    write("moved/firm.csv", KG.iloc[:-1].to_csv(index=False))
    assert "firm.csv has changed" in cli("similar", "Cork", "--embeddings", "moved/vectors").out
    assert "another state" in firm.check(Retriever("moved/firm.csv", "bm25").graphs)
    done = cli("complete", "Cork", "based_in", "--embeddings", folder, "--kg", write("other.csv", "a,r,b\n"))
    assert (done.status, "of another KG" in done.err) == (2, True)
    write("moved/vectors/entities.parquet", "damage")
    with pytest.raises(InputError, match="damaged"):
        Embeddings("moved/vectors")


def test_a_prediction_is_marked_at_each_door_and_is_never_a_fact(folder, firm, cli):
    retriever = Retriever(folder.parent / "firm.csv", "bm25")
    call = tool_call("predict_facts", {"entity": "Worker 2", "relation": "based_in"}, tools_for(firm))
    printed = cli("complete", "Worker 2", "based_in", "--embeddings", folder, "--json").json
    for found in (call.answer(retriever, firm).as_json(), printed):
        assert [found["predictions"][0][key] for key in ("predicted", "tail")] == [True, "Porto"]
    assert "predicted, not stated" in cli("complete", "Worker 2", "based_in", "--embeddings", folder).out
    assert "predict_facts" not in tools_for(None)


def test_the_service_and_mcp_offer_both_look_ups(folder, firm):
    with serving(sources(folder.parent / "firm.csv"), firm) as http:
        arguments = {"entity": "Worker 5", "type": "person", "k": 2}
        found = session(f"{http.base_url}/mcp", lambda client: client.call_tool("similar_entities", arguments))
        assert found.structured_content == http.post("/v1/tools/similar_entities", json=arguments).json()
        assert [each["id"] for each in found.structured_content["similar"]] == [
            each.id for each in firm.similar("Worker 5", 2)
        ]
        refused = http.post("/v1/tools/predict_facts", json={"entity": "Wroker 5", "relation": "uses"})
        assert (refused.is_client_error, "nearest names" in refused.text) == (True, True)


def test_a_graph_with_nothing_to_learn_says_so(cli):
    rng = np.random.default_rng(0)
    noise = "".join(f"n{a}\tknows\tn{b}\n" for a, b in rng.integers(150, size=(600, 2)))
    assert "too small or sparse" in cli("embed", "--kg", write("noise.tsv", noise), "-o", "noise", "--dim", 8).out
    tiny = Embeddings.train(write("tiny.tsv", "a\tr\tb\nc\tr\td\n"), "tiny", epochs=2)
    assert (tiny.complete("a", "r")[0][:4], "too small" in tiny.notes[0]) == (("a", "r", "d", None), True)


def test_another_of_pykeens_models_is_a_name_away():
    found = Embeddings.train(KG, "rotate", model="DistMult", dim=16, epochs=8)
    assert found.metrics["model"]["mrr"] > 0.3
    assert {each.tail for each in found.complete("Worker 2", "based_in")} == set(OFFICES)


@pytest.mark.parametrize("model", ["hole", "complex"])
def test_the_stored_vectors_score_in_pykeen_as_they_did_in_training(model):
    learner = learner_for(CLIQUES.train, len(CLIQUES.entities), 1, WholeGraphOptions(model=model, dim=8))
    learner.epoch(0, int)
    entities, arcs = (
        torch.view_as_complex(learner.state()[f"{name}/values"].unflatten(1, (-1, 2))) for name in ("entities", "arcs")
    )
    in_training = (entities[3] * arcs[1] * entities.conj()).real.sum(dim=1)
    theirs = stock_model(model, *learner.scorer().vectors()).score_t(torch.tensor([[3, 1]]))[0]
    torch.testing.assert_close(theirs, in_training, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("model", ["hole", "transe"])
def test_a_resumed_training_ends_as_an_undisturbed_one(model, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SAVE_EVERY_SECONDS", 0)
    whole, stopped, resumed = (
        training.Training(CLIQUES, WholeGraphOptions(model=model, dim=8, epochs=epochs)) for epochs in (4, 2, 4)
    )
    stopped.run("", tmp_path / "checkpoint")
    assert torch.equal(whole.run("").vectors()[0], resumed.run("", tmp_path / "checkpoint").vectors()[0])
    assert resumed.history[:2] == stopped.history


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**30))
def test_no_held_out_fact_or_its_mirror_image_is_trained_on(seed):
    facts = np.unique(np.random.default_rng(seed).integers((25, 2, 25), size=(700, 3)), axis=0)
    train, *held = held_out(facts, seed)
    assert np.array_equal(np.unique(np.concatenate((train, *held)), axis=0), facts)
    assert not any(is_among(part, train).any() or is_among(part[:, ::-1], train).any() for part in held)
    assert set(train[:, ::2].ravel()) == set(facts[:, ::2].ravel())


def test_calibration_recovers_true_probabilities():
    rng = np.random.default_rng(0)
    scores = -np.sort(-rng.normal(0, 6, (1500, 12)))
    truth = torch.tensor(scores / 3).softmax(dim=1).numpy()
    queries = [Judged(own, rng.multinomial(1, chances) > 0) for own, chances in zip(scores, truth, strict=True)]
    fitted = Calibration.fitted(queries)
    assert np.abs([fitted.probabilities(own) for own in scores] - truth).max() < 0.06


def test_a_kg_in_params_asks_for_the_stage():
    create(Path(), "empty")
    KG.to_csv("firm.csv", index=False)
    kgs = "{firm: {source: firm.csv, embed: {dim: 16}}, plain: {source: firm.csv}}"
    write("params.yaml", f"downloads: {{}}\nkgs: {kgs}\ndatasets: {{}}\nretrievals: {{}}\nruns: {{}}\n")
    for stage in ("check", "ingest@firm", "ingest@plain", "plan", "embed_kg@firm", "embed_kg@plain"):
        run_stage(Workspace(Path()), stage)
    metrics = {name: json.loads(Path(f"metrics/embed_kg/{name}.json").read_text()) for name in ("firm", "plain")}
    assert (metrics["firm"]["mrr"] > metrics["firm"]["baseline_mrr"], metrics["plain"]) == (True, {})
    assert Embeddings("out/embed_kg/firm").complete("Worker 1", "based_in")[0].tail == "Cork"
