import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest

from pipeline.creating import create
from tests.helpers import facts_in, run, write

KILLS = 20
PARAMS = """
downloads: {}
kgs: {everyday: {source: data/everyday.csv}}
datasets: {sample: {train: .kgnli/none, dev: data/dev.jsonl, test: data/test.jsonl}}
retrievals: {facts: {dataset: sample, kgs: [everyday], method: %s, encoder: %s, precision: float32}}
runs: {}
"""


def kill_repro_after(seconds):
    """Whether it was still running."""
    process = subprocess.Popen(["dvc", "repro", "retrieve@facts"], start_new_session=True, stdout=subprocess.DEVNULL)
    try:
        assert process.wait(seconds) == 0
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        # DVC does not write its lock file atomically; docs/architecture.md gives this remedy.
        if Path("dvc.lock").exists() and not Path("dvc.lock").stat().st_size:
            Path("dvc.lock").unlink()
    return process.returncode != 0


@pytest.mark.parametrize("method", ["heuristic", pytest.param("hybrid", marks=pytest.mark.slow)])
def test_a_pipeline_killed_at_random_gives_the_same_facts(method, tiny_encoder, fresh_cache, tmp_path, monkeypatch):
    def start_afresh():
        shutil.rmtree(fresh_cache, ignore_errors=True)
        create(folder := tmp_path / f"workspace{len(list(tmp_path.iterdir()))}", "sample")
        monkeypatch.chdir(folder)
        write("params.yaml", PARAMS % (method, tiny_encoder))

    def finish():
        assert run("dvc", "repro", "retrieve@facts").status == 0
        return facts_in(pd.read_parquet("out/retrieve/facts"))

    start_afresh()
    began = time.monotonic()
    expected, whole = finish(), time.monotonic() - began
    chance, kills = random.Random(0), 0
    start_afresh()
    while kills < KILLS:
        # Finished stages stay finished, so short runs work their way through the whole pipeline.
        if kill_repro_after(chance.uniform(0.03, 0.2 + 0.02 * kills) * whole):
            kills += 1
        else:
            assert finish() == expected
            start_afresh()
    assert finish() == expected
