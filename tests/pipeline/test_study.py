import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from kgnli import Classifier
from kgnli.io.errors import InputError
from kgnli.nli.study.page import render
from kgnli.pipeline.grid import all_cells, cells_of, variants
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.workspace import Workspace
from tests.helpers import SAMPLE, edit, write

BASE = {"retrieval": "joins", "model": "aligned_esim", "baseline": False}


def params_with(study):
    data = {split: str(SAMPLE / f"{split}.jsonl") for split in ("train", "dev", "test")}
    params = {
        "downloads": {},
        "kgs": {"everyday": {"source": str(SAMPLE / "everyday.csv")}},
        "datasets": {"sample": data, "other": {"train": ".kgnli/none", "dev": ".kgnli/none", "test": data["dev"]}},
        "retrievals": {"joins": {"dataset": "sample", "kgs": ["everyday"], "method": "paths", "lemmas": True}},
        "runs": {},
        "studies": {"mine": study},
    }
    write("params.yaml", json.dumps(params, indent=1))
    return Workspace(Path()).params


def test_a_grid_has_three_seeds_and_both_controls_unless_it_says_otherwise():
    cells = cells_of(params_with(BASE), "mine")
    assert [(cell.seed, cell.condition) for cell in cells] == [
        (seed, condition) for seed in range(3) for condition in ("retrieved", "none", "shuffled")
    ]
    assert len({cell.name for cell in cells}) == 9


def test_each_model_takes_its_own_params_and_equal_cells_are_one():
    grid = BASE | {"model": ["aligned_esim", "bert"], "hidden": 8, "k": [2, 5], "seed": 0}
    params = params_with([grid, grid | {"model": "aligned_esim", "k": 2, "tests": "other"}])
    cells, apart = cells_of(params, "mine"), variants(cells_of(params, "mine"))
    assert [(cell.run.model, cell.condition, apart[cell.name], cell.tests) for cell in cells] == [
        ("aligned_esim", "retrieved", "k=2", ("other",)),
        ("aligned_esim", "none", "", ("other",)),
        ("aligned_esim", "shuffled", "k=2", ("other",)),
        ("aligned_esim", "retrieved", "k=5", ()),
        ("aligned_esim", "shuffled", "k=5", ()),
        ("bert", "none", "", ()),
    ]
    assert cells[3].setting("none") == cells[0].setting("none") == cells[1].setting()
    assert list(all_cells(params).values()) == cells


def test_the_facts_only_baseline_joins_a_grid_once_with_its_tests():
    grid = {"retrieval": "joins", "model": ["aligned_esim", "exbert"], "tests": "other"}
    *trained, last = cells_of(params_with(grid), "mine")
    assert (len(trained), last.run.model, last.condition, last.tests) == (18, "rule", "retrieved", ("other",))


def test_a_switch_is_named_only_where_it_is_thrown():
    cells = cells_of(params_with(BASE | {"link_kinds": [True, False], "seed": 0, "knowledge": "retrieved"}), "mine")
    assert list(variants(cells).values()) == ["", "link_kinds=False"]


def test_a_list_of_dropout_settings_is_an_axis():
    grid = BASE | {"dropout": ["table_5_1_model_2", ["mlp", "recurrent"]], "train_share": [0.5, 1], "seed": 0}
    assert len(cells_of(params_with(grid), "mine")) == 2 * 2 * 3


@pytest.mark.parametrize(
    ("study", "cause"),
    [
        ([], "has no grid"),
        (None, "the grid is empty, as `retrieval` has no value"),
        (BASE | {"seed": []}, "the grid is empty, as `seed`"),
        (BASE | {"seeds": [1]}, "unknown param seeds. Did you mean 'seed'"),
        (BASE | {"k": [5, 11]}, "k: 11} is impossible: the run takes 11 facts"),
        (BASE | {"model": ["aligned_esim", "conseqnet"]}, "conseqnet cannot use facts from the method `paths`"),
        (BASE | {"model": "aligned"}, "unknown model"),
        (BASE | {"retrieval": "join"}, "there is no retrieval 'join'"),
        (BASE | {"dropout": [["encoder"]]}, "unknown dropout site"),
        (BASE | {"encoder": "x"}, "`encoder` applies to no run"),
        (BASE | {"tests": ["nothing"]}, "there is no data set 'nothing'"),
        (BASE | {"seed": list(range(100)), "hidden": list(range(1, 100))}, "29,700 cells"),
    ],
)
def test_an_empty_or_impossible_grid_is_refused_with_its_line(study, cause):
    with pytest.raises(InputError, match=r"params\.yaml, line \d+: studies\.mine") as refused:
        params_with(study)
    assert cause in str(refused.value)


def test_a_study_trains_resumes_and_keeps_its_tables_without_its_models(cli):
    create(Path(), "empty")
    params_with(
        BASE
        | {
            "seed": 0,
            "epochs": 8,
            "lr": 0.02,
            "hidden": 8,
            "word_dim": 8,
            "precision": "float32",
            "knowledge": ["retrieved", "none"],
            "tests": "other",
        }
    )
    assert "They have: retrieved, none" in cli("study", "mine", "--only", "knowledge=shuffled").err
    assert "1 of 1 runs to train: about" in cli("study", "mine", "--only", "knowledge=none").err
    (retrieved,) = Path("out/tests").rglob("*.parquet")
    written_at = retrieved.stat().st_mtime_ns
    done = cli("study", "mine")
    assert [path.stat().st_mtime_ns for path in Path("out/tests").rglob("*.parquet")] == [written_at]
    assert "1 of 2 runs to train" in done.err
    assert "aligned_esim with joins, on other: cannot tell with one seed. It gains" in done.out

    results, gains = (pd.read_csv(f"studies/mine/{name}.csv") for name in ("results", "gains"))
    assert results[["dataset", "knowledge", "method", "kg", "train_size", "seed"]].to_numpy().tolist() == [
        [dataset, knowledge, "paths", "everyday", 240, 0]
        for knowledge in ("retrieved", "none")
        for dataset in ("sample", "other")
    ]
    predicted = Classifier.load(f"out/cell/{results['run'][0]}").predict(SAMPLE / "dev.jsonl", explain=True)
    right = predicted["label"] == predicted["prediction"]
    assert results["accuracy"][1] == pytest.approx(right.mean(), abs=1e-5)
    assert results["recall_neutral"][1] == pytest.approx(right[predicted["label"] == "neutral"].mean(), abs=1e-5)
    assert (predicted["effects"].map(len) > 0).equals(predicted["knowledge"].map(len) > 0)
    other = gains[gains["dataset"] == "other"].set_index("slice")
    assert other["gain"]["all pairs"] == pytest.approx(results["accuracy"][1] - results["accuracy"][3], abs=1e-4)
    assert other["pairs"]["a fact joins the sides"] + other["pairs"]["no fact joins the sides"] == 60
    assert "with isa>" in other.index
    assert other["gain"]["all pairs"] > 0

    written = {path: path.read_bytes() for path in Path("studies/mine").iterdir()}
    assert {path.name for path in written} >= {"study.md", "study-sample.svg", "study-other.svg"}
    shutil.rmtree(f"out/cell/{results['run'][0]}")
    assert "0 of 1 runs to train" in cli("study", "mine", "--only", f"run={results['run'][2]}").err
    assert {path: path.read_bytes() for path in written} == written

    edit(
        lambda params: params["datasets"]["other"].update(
            test=str(write("odd.csv", "premise,hypothesis,label\na,b,odd\n"))
        )
    )
    refused = cli("study", "mine")
    assert (refused.status, "the label 'odd', which 'sample' never trains on" in refused.err) == (2, True)
    assert Path("studies/mine/results.csv").read_bytes() == written[Path("studies/mine/results.csv")]


def test_the_page_gives_verdicts_and_keeps_users_text_as_text():
    about = {"dataset": "quiz", "model": "bicam", "retrieval": "mine", "variant": "", "pairs": 90, "split": "test"}
    scores = {"majority": 0.5, "mean_recall": 0.6, "train_size": 10, "recall_<b>|x": 0.25}
    results = [
        about | scores | {"run": seed, "knowledge": "retrieved", "accuracy": 0.7 + seed / 100} for seed in range(3)
    ]
    gain = about | {"gain": 0.05, "low": 0.01, "high": 0.09, "seeds": 3, "verdict": "helps"}
    gains = [
        gain | {"control": control, "slice": part}
        for control in ("none", "shuffled")
        for part in ("all pairs", "with ![x](y)")
    ]
    page = render("mine", pd.DataFrame(results), pd.DataFrame(gains), 9)
    assert "bicam with mine, on quiz: **the facts help**. It gains +5.0 (+1.0 to +9.0) over no facts and" in page
    assert "| retrieved | 3 | 71.0 ± 2.5 | 60.0 | 25.0 |" in page
    assert (r"Recall: \<b\>\|x" in page, r"| with !\[x\](y) | 90 |" in page) == (True, True)
