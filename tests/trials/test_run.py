import json
from pathlib import Path

import pytest

import kgnli
from kgnli import InputError
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.stages import plan
from kgnli.pipeline.stages.dispatch import run_stage
from kgnli.pipeline.workspace import Workspace
from tests.helpers import edit, write
from tests.trials.conftest import reader

READER = "def answer(question, choices, facts):\n    return facts[0].tail if facts else ''\n"
RUN = {"kind": "trial", "retrieval": "colours", "model": "mine.py:answer"}


@pytest.fixture
def with_run(file, kg, monkeypatch):
    create(Path("here"), "empty")
    monkeypatch.chdir("here")
    write("mine.py", READER)

    def configured(run):
        sections = {
            "kgs": {"colours": {"source": str(kg)}},
            "datasets": {"quiz": {"train": ".kgnli/none", "dev": str(file), "test": ".kgnli/none"}},
            "retrievals": {"colours": {"dataset": "quiz", "kgs": ["colours"], "method": "bm25", "k": 1}},
            "runs": {"mine": run},
        }
        edit(lambda params: params.update(sections))
        return Workspace(Path())

    return configured


def test_a_run_gives_what_the_function_does_and_is_in_the_report(with_run, file, retriever):
    workspace = with_run(RUN)
    for stage in (
        "check",
        "ingest@colours",
        "prepare@quiz",
        "plan",
        "index@colours",
        "retrieve@colours",
        "train@mine",
        "report",
    ):
        run_stage(workspace, stage)
    expected, stored = kgnli.trial(file, retriever, reader), kgnli.Trial.load("out/train/mine")
    assert stored.frame.prompt.tolist() == expected.frame.prompt.tolist()
    assert json.loads(Path("metrics/train/mine/metrics.json").read_text())["dev"]["accuracy"] == expected.accuracy
    assert "The facts help: 100.0% right" in Path("out/report.html").read_text()
    with pytest.raises(InputError, match="is a trial"):
        kgnli.Classifier.load("mine")
    before = workspace.plan("train", "mine")
    write("mine.py", READER + "\n")
    plan._hash_once.cache_clear()
    run_stage(workspace, "plan")
    assert workspace.plan("train", "mine") != before


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (RUN | {"limt": 3}, "line.*unknown param runs.mine.limt. Did you mean 'limit'"),
        (RUN | {"split": "test"}, "has no test split"),
        (RUN | {"k": 2}, "only 1 are retrieved"),
        (RUN | {"kind": "trail"}, "should be 'trial'"),
        ({"retrieval": "colours", "model": "google/flan-t5-base"}, "add `kind: trial`"),
    ],
)
def test_bad_params_are_refused(with_run, run, message):
    with pytest.raises(InputError, match=message):
        assert with_run(run).params


FLAKY = """import os
def answer(question, choices, facts):
    if "zorkba" in question and not os.path.exists("mended"):
        raise OSError("busy")
    return facts[0].tail if facts else ''
"""


@pytest.mark.parametrize("max_failed", [0, 0.05])
def test_a_stage_with_failed_calls_has_not_finished(with_run, max_failed, fresh_cache):
    write("mine.py", FLAKY)
    workspace = with_run(RUN | ({"max_failed": max_failed} if max_failed else {}))
    for stage in ("check", "ingest@colours", "prepare@quiz", "plan", "index@colours", "retrieve@colours"):
        run_stage(workspace, stage)
    if not max_failed:
        with pytest.raises(InputError, match=r"3 of 60 calls failed.*busy.*max_failed: 0\.05"):
            run_stage(workspace, "train@mine")
        assert not Path("out/train/mine").exists()
        write("mended", "")
    run_stage(workspace, "train@mine")
    assert kgnli.Trial.load("out/train/mine").summary()["scored"] == (19 if max_failed else 20)


def test_a_function_is_cached_under_the_code_that_ran(questions, retriever, fresh_cache):
    write("mine.py", f"open('mine.py', 'w').write({READER!r})\ndef answer(question, choices, facts): return 'none'")
    kgnli.trial(questions, retriever, "mine.py:answer")
    assert kgnli.trial(questions, retriever, "mine.py:answer").accuracy["retrieved"] == 1


def test_a_finished_trial_answers_new_questions_from_any_folder(with_run, questions, cli, monkeypatch):
    workspace = with_run(RUN)
    for stage in ("check", "ingest@colours", "prepare@quiz", "plan", "index@colours", "retrieve@colours", "train@mine"):
        run_stage(workspace, stage)
    monkeypatch.chdir("..")
    new = write("new.jsonl", json.dumps({"question": "And the zorkci?", "choices": ["green", "red"]}))
    assert cli("predict", "here/out/train/mine", new, "-o", "new.parquet", "--json").json["prediction"] == {"red": 1}
    assert cli("predict", "here/out/train/mine", new, "-o", "new.parquet", "-k", 3).status == 2
