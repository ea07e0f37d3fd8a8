import json
import re

import numpy as np
import pandas as pd
import pytest

from kgnli.nli.predictions import score
from kgnli.nli.report.analysis import Run, gains, k_sweeps
from kgnli.nli.report.page import render
from kgnli.nli.run import train_run
from tests.helpers import write
from tests.nli.made_up import small


@pytest.fixture
def fake(tmp_path):
    """A finished run that gets the given pairs right."""

    def make(name, right, premises=None, labels=("yes", "no"), **options):
        rows = pd.DataFrame({"premise": premises or [f"p{n}" for n in range(len(right))], "label": labels[0]})
        rows = rows.assign(id=rows["premise"], hypothesis=rows.index.astype(str), probabilities=0)
        rows["prediction"] = np.where(right, *labels)
        record = {
            **{"options": {"model": "exbert", "knowledge": "retrieved"} | options, "labels": sorted(labels)},
            **{"majority": labels[0], "training_pairs": 1, "best_epoch": 1, "history": [], "attention": []},
            "metrics": {"test": score(zip(rows["label"], rows["prediction"], strict=True), labels[0])},
            "retrieval": {"method": "hybrid", "params": {"k": 10}, "kgs": []},
        }
        rows.to_parquet(write(f"{name}/run.json", json.dumps(record)).with_name("test.parquet"))
        return Run(name, "data", "retrieval", None, tmp_path / name)

    return make


def test_scores():
    results = [("a", "a"), ("a", "b"), ("a", "a"), ("b", "b")]
    assert score(results, "b") == {"pairs": 4, "accuracy": 0.75, "majority": 0.25, "recall": {"a": 0.66667, "b": 1.0}}


def test_gains_are_over_true_controls_only(fake):
    place = np.arange(100)
    runs = [fake("main", place < 90), fake("none", place < 60, knowledge="none")]
    runs += [fake("shuffled", place >= 11, knowledge="shuffled"), fake("other", place < 5, knowledge="none", seed=1)]
    assert [(each.control, round(100 * each.gain.gain), each.gain.direction) for each in gains(runs)] == [
        ("none", 30, "helps"),
        ("shuffled", 1, "cannot tell"),
    ]
    margin = 1.984 * np.std((place >= 60) & (place < 90), ddof=1) / 10  # Student's, which a bootstrap comes near.
    assert next(gains(runs)).gain.high - 0.3 == pytest.approx(margin, rel=0.05)


def test_a_gain_on_one_repeated_sentence_proves_nothing(fake):
    place, premises = np.arange(100), [f"p{n // 25}" for n in range(100)]
    (gain,) = gains([fake("main", place >= 0, premises), fake("none", place >= 25, premises, knowledge="none")])
    assert (gain.gain.gain, gain.gain.direction) == (0.25, "cannot tell")


def test_lengths_confusion_and_k(fake):
    place = np.arange(50)
    run = fake("all", place < 30, ["a b c"] * 20 + ["a b c d e f"] * 20 + ["a " * 30] * 10)
    assert run.by_length("premise") == {3: 1.0, 14: pytest.approx(1 / 3)}  # The ten long ones count too.
    assert run.confusion() == [[0, 0], [20, 30]]
    others = [fake("few", place < 10, k=2), fake("unlike", place < 5, k=3, seed=1)]
    assert list(k_sweeps([run, *others]).values()) == [{2: 0.2, 10: 0.6}]


def test_users_text_stays_text(fake):
    hostile = "</script><script>alert(1)</script>"
    page = render([fake(name, [True, False], [hostile, "p"], labels=("<b>x", "$y^$")) for name in "ab"])
    assert "<script>alert" not in page
    assert "<b>x" not in page
    assert json.loads(re.search(r'application/json">(.*?)</script>', page)[1])["pairs"][0][1] == hostile


def test_the_page_is_self_contained_and_takes_a_run_with_no_dev_or_test(task, tiny_encoder, tmp_path):
    for name, files in (("whole", task[0]), ("bare", {"train": task[0]["train"]})):
        (tmp_path / name).mkdir()
        train_run(small("exbert", tiny_encoder, epochs=1), files, None, tmp_path / name)
    page = render([Run(name, name, "r", 91.5, tmp_path / name) for name in ("whole", "bare")])
    assert re.findall(r'<img src="data:[^"]+" alt="(.*?)"', page) == [
        *(
            "Training loss",
            "Dev accuracy",
            "Accuracy by premise length",
            "Accuracy by hypothesis length",
            "Training loss",
        )
    ]
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
