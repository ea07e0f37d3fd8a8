"""The pipeline under real DVC."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from kgnli import Classifier, InputError, Retriever
from kgnli.io.hashes import hash_path
from kgnli.kg.ingest import ingest
from kgnli.kg.options import GraphOptions
from kgnli.kg.store import Graph
from kgnli.kg.text import words
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.stages.dispatch import run_stage
from kgnli.pipeline.workspace import Workspace
from tests.helpers import SAMPLE, assembled, edit, repro, rows_of, run, write

ALWAYS = {"check", "plan"}


@pytest.mark.usefixtures("workspace")
class TestABuiltWorkspace:
    def test_a_second_repro_runs_nothing(self):
        assert repro().stages == set()

    def test_dvc_has_nothing_to_warn_of(self):
        done = run("dvc", "repro", "--force", "--single-item", "check", "fingerprint", "plan")
        assert (done.status, "WARNING" in done.out + done.err) == (0, False), done.err

    def test_dvc_shows_the_metrics_and_plots(self):
        metrics = run("dvc", "metrics", "show", "--json").json[""]["data"]
        whole = json.loads(Path("metrics/train/bicam/metrics.json").read_text())
        assert whole["test"]["majority"] == 0.33333
        assert json.loads(Path("metrics/retrieve/sample.json").read_text())["dev"]["pairs"] == 60
        assert metrics["metrics/headline/retrieve/sample.json"]["data"] == {"with_facts": 1.0}
        assert metrics["metrics/headline/train/bicam.json"]["data"] == {
            f"{split}_accuracy": whole[split]["accuracy"] for split in ("dev", "test")
        }
        assert max(map(len, run("dvc", "metrics", "show").out.splitlines())) <= 100
        assert run("dvc", "plots", "show").status == 0
        assert "dev_accuracy" in Path("dvc_plots/index.html").read_text()

    @pytest.mark.parametrize("name", ["bicam", "exbert"])
    def test_predict_repeats_the_runs_own_predictions_whatever_the_labels(self, name, cli):
        pd.read_json("data/test.jsonl", lines=True).assign(label="unheard of").to_csv("new.csv", index=False)
        assert cli("predict", name, "new.csv", "-o", "new.parquet", "--json").json["pairs"] == 60
        new, own = (pd.read_parquet(path) for path in ("new.parquet", f"out/train/{name}/test.parquet"))
        assert new["prediction"].tolist() == own["prediction"].tolist()
        for ours, theirs in zip(new["probabilities"], own["probabilities"], strict=True):
            assert dict(ours) == pytest.approx(dict(theirs), abs=1e-5)

    @pytest.mark.parametrize("name", ["bicam", "exbert"])
    def test_a_word_that_training_never_saw_gets_its_facts(self, name, tmp_path, monkeypatch):
        seen = set(words(" ".join(path.read_text() for path in Path("data").glob("*.jsonl"))))
        triples = rows_of(Graph(Path("out/kg/everyday"), "everyday"))
        head, _, tail = next(
            each for each in triples if {each[0], each[2]} == set(words(f"{each[0]} {each[2]}")) - seen
        )
        folder = Path("out/train", name).absolute()
        monkeypatch.chdir(tmp_path)
        (row,) = Classifier.load(folder).predict([(head, tail)]).to_dict("records")
        assert head in [fact["head"] for fact in row["knowledge"]]
        assert sum(row["probabilities"].values()) == pytest.approx(1)

    def test_predict_refuses_a_kg_that_has_changed(self, cli):
        ingest(write("other.tsv", "a\tr\tb\n"), GraphOptions(), Path("out/kg/science"))
        assert "'science' has changed" in cli("predict", "bicam", "data/dev.jsonl", "-o", "new.parquet").err

    def test_a_new_run_trains_alone_and_again_when_its_vectors_change(self, cli):
        vectors = write("data/vectors.txt", "dog 1 2\ncat 2 1\n")
        settings = ("--model", "decomposable", "--epochs", "1", "--word-vectors", vectors, "--set", "lr=1e-3")
        assert cli("run", "add", "plain", "--retrieval", "sample", *settings).status == 0
        assert repro().stages == ALWAYS | {"fingerprint", "train@plain", "report"}
        write(vectors, "dog 1 3\ncat 2 1\n")
        assert repro().stages == {"fingerprint", "plan", "train@plain", "report"}
        assert "plain" in Path("out/report.html").read_text()

    @pytest.mark.parametrize("moment", ["before", "during"])
    def test_a_stage_fails_if_it_may_have_read_other_bytes_than_were_planned(self, moment, cli, monkeypatch):
        vectors = write("data/vectors.txt", "dog 1 2\n")
        cli("run", "add", "plain", "--retrieval", "sample", "--model", "decomposable", "--word-vectors", vectors)
        assert "plan" in repro("plan").stages

        def swap_and_put_back(*_):
            write(vectors, "dog 1 3\n")
            write(vectors, "dog 1 2\n")

        monkeypatch.setattr("kgnli.pipeline.stages.train.run", swap_and_put_back)
        if moment == "before":
            write(vectors, "dog 1 3\n")
        with pytest.raises(InputError, match=r"vectors\.txt: this changed (after|while)"):
            run_stage(Workspace.current(), "train@plain")

    def test_the_stage_and_the_api_agree(self, tiny_encoder):
        stored = pd.read_parquet("out/retrieve/sample/dev.parquet")
        live = Retriever(["everyday", "science"], encoder=tiny_encoder, precision="float32").augment("data/dev.jsonl")
        retrieved = [
            "knowledge",
            "chains",
            "retrieval_note",
            "answers",
            "answer_type",
            "confidence",
            "reading",
            "sparql",
        ]
        assert list(stored.columns) == ["id", "premise", "hypothesis", "label", *retrieved]
        for ours, theirs in zip(stored["knowledge"], live["knowledge"], strict=True):
            assert [(f["kg"], f["triple_id"], f["reason"]) for f in ours] == [
                (f["kg"], f["triple_id"], f["reason"]) for f in theirs
            ]
        metadata = json.loads(pq.read_schema("out/retrieve/sample/dev.parquet").metadata[b"kgnli"])
        assert (metadata["format_version"], metadata["encoder"]["precision"]) == (3, "float32")
        assert [(kg["name"], kg["licence"], len(kg["hash"])) for kg in metadata["kgs"]] == [
            ("everyday", "MIT", 64),
            ("science", "MIT", 64),
        ]

    def test_every_retrieved_entity_has_a_vector(self):
        facts = [fact for row in pd.read_parquet("out/retrieve/sample_rules")["knowledge"] for fact in row]
        names = set(pd.read_parquet("out/embed/sample_rules/entities.parquet")["name"])
        assert {fact[end] for fact in facts for end in ("head", "tail")} <= names

    @pytest.mark.usefixtures("no_git_author")
    def test_an_experiment_with_a_new_k_encodes_no_fact_and_reruns_no_other_retrieval(self, fresh_cache):
        done = run("dvc", "exp", "run", "-S", "retrievals.sample.k=5")
        assert done.stages == ALWAYS | {"retrieve@sample", "embed@sample", "train@exbert", "report"}
        assert not fresh_cache.exists()
        assert pd.read_parquet("out/retrieve/sample")["knowledge"].map(len).max() == 5

    def test_a_new_kg_reruns_nothing_of_the_others(self, cli):
        source = write("data/my $(touch ran) parts.csv", "dog,Chases,animal\n")
        assert cli("kg", "add", "mine", source, "--no-retrieval").status == 0
        assert cli("retrieval", "add", "new", "--data", "sample", "--kg", "mine", "--method", "heuristic").status == 0
        new = {"ingest@mine", "embed_kg@mine", "index@new", "retrieve@new", "embed@new"}
        assert repro().stages == ALWAYS | {"fingerprint"} | new
        assert "dog chases animal" in cli("show", "new", "dev-0").out
        assert not Path("ran").exists()
        assert cli("kg", "add", "mine", write("data/other.csv", "dog,Bites,animal\n"), "--replace").status == 0
        assert repro().stages == ALWAYS | {"fingerprint", "ingest@mine", "retrieve@new", "embed@new"}

    def test_after_a_failure_checkout_restores_the_output(self):
        before = hash_path(Path("out/kg/science"))
        with Path("data/science.tsv").open("a") as file:
            file.write("too\tshort\n")
        failed = repro()
        assert failed.status != 0
        assert "science.tsv, line 182: expected 13 columns, found 2" in failed.err
        assert "Traceback" not in failed.err
        assert {path.name for path in Path("out/kg").iterdir()} == {".keep", "everyday"}
        assert run("dvc", "checkout").status == 0
        assert hash_path(Path("out/kg/science")) == before

    def test_only_the_stages_that_run_edited_code_are_rerun(self, tmp_path, monkeypatch):
        package = assembled(tmp_path / "other")
        monkeypatch.setenv("PYTHONPATH", str(package.parent))
        assert "linked to another installation" in repro("--force", "--single-item", "report").err
        for name in ("inspection/figure.py", "service/page/style.css", "retrieval/methods/heuristic.py"):
            write(package / name, (package / name).read_text() + "\n")
        rerun = {stage for stage in repro().stages if "@" in stage}
        assert rerun == {"retrieve@sample_rules"}

    def test_a_clone_without_links_mends_them(self):
        shutil.rmtree(".kgnli")
        assert repro().stages == {"check"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "data/science.tsv",
            "data/gone.tsv",
            r"params\.yaml, line \d+: kgs\.science\.source: no such file: data/gone\.tsv",
        ),
        ("k: 7", "kk: 7", r"params\.yaml, line \d+: unknown param retrievals\.sample_rules\.kk\. Did you mean 'k'"),
        ("method: heuristic", "encoder: no/model", r"params\.yaml, line \d+: .*unknown encoder 'no/model'"),
    ],
)
def test_bad_params_stop_the_first_stage(old, new, message, tiny_encoder, tmp_path, server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server[1])
    create(tmp_path, "sample")
    write("params.yaml", Path("params.yaml").read_text().replace(old, new))
    edit(lambda params: params["retrievals"]["sample"].update(encoder=tiny_encoder))
    failed = repro()
    assert re.findall(r"Running stage '(.*)'", failed.out) == ["check"]
    assert re.search(message, failed.err)
    assert "Traceback" not in failed.err


def test_an_empty_workspace_and_an_absent_split(tmp_path, cli):
    create(tmp_path, "empty")
    assert repro().stages == ALWAYS | {"fingerprint", "report"}
    assert cli("data", "add", "mine", "--dev", SAMPLE / "dev.jsonl").status == 0
    assert repro().stages == ALWAYS | {"prepare@mine"}
    assert [path.name for path in Path("out/data/mine").iterdir()] == ["dev.parquet"]


def test_a_gold_column_is_scored_as_a_metric(tmp_path, cli):
    create(tmp_path, "empty")
    gold = 'premise,gold\ndog,"[""dog is an animal"", ""dogs bark""]"\nzebra,"[""dog is an animal""]"\n'
    assert cli("data", "add", "mine", "--dev", write("gold.csv", gold)).status == 0
    for name, fact in (("own", "dog,IsA,animal"), ("other", "dog,HasA,tail")):
        assert cli("kg", "add", name, write(f"{name}.csv", fact), "--no-retrieval").status == 0
        assert cli("retrieval", "add", name, "--data", "mine", "--kg", name, "--method", "bm25").status == 0
    assert "no gold fact is in the KG" in repro().err
    own, other = (json.loads(Path(f"metrics/retrieve/{name}.json").read_text())["dev"] for name in ("own", "other"))
    assert (own["gold"]["recall@10"], own["gold"]["mrr"], own["gold"]["missing_from_kg"]) == (0.25, 0.5, 1)
    assert list(other["gold"]) == ["error"]
