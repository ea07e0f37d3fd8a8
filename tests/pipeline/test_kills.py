import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from subprocess import PIPE, STDOUT

import pandas as pd
import pytest

from kgnli.pipeline.scaffold import create
from tests.helpers import facts_in, write

KILLS = 20
DVCS_OWN = ("dvc.lock", ".dvc/tmp/rwlock")
PARAMS = """
downloads: {}
kgs: {everyday: {source: data/everyday.csv}}
datasets: {sample: {train: .kgnli/none, dev: data/dev.jsonl, test: data/test.jsonl}}
retrievals: {facts: {dataset: sample, kgs: [everyday], method: %s, encoder: %s, precision: float32}}
runs: {}
"""


def repro_for(seconds, stage="retrieve@facts"):
    """Whether the pipeline ended in that time, or was killed.

    DVC rewrites two files of its own in place. docs/architecture.md gives the remedy for a torn one, followed here.
    """
    command = ["dvc", "repro", stage]
    with subprocess.Popen(command, start_new_session=True, stdout=PIPE, stderr=STDOUT, text=True) as process:
        try:
            said, _ = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return False
    if not process.returncode:
        return True
    torn = [name for name in DVCS_OWN if re.search(rf"'(\./)?{name}'.*(corrupted|validation failed)", said)]
    assert len(torn) == 1, said
    Path(torn[0]).unlink()
    return repro_for(seconds, stage)


def test_the_remedy_for_files_that_dvc_left_torn():
    create(Path(), "empty")
    for lock in ("", "schema: '2.0'\nstages:\n  check:\n    cm"):
        write("dvc.lock", lock)
        write(".dvc/tmp/rwlock", "")
        assert repro_for(None, "check")
        assert "out/check" in Path("dvc.lock").read_text()


@pytest.mark.parametrize("method", ["heuristic", pytest.param("hybrid", marks=pytest.mark.slow)])
def test_a_pipeline_killed_at_random_gives_the_same_facts(method, tiny_encoder, fresh_cache, tmp_path, monkeypatch):
    def start_afresh():
        shutil.rmtree(fresh_cache, ignore_errors=True)
        create(folder := tmp_path / f"workspace{len(list(tmp_path.iterdir()))}", "sample")
        monkeypatch.chdir(folder)
        write("params.yaml", PARAMS % (method, tiny_encoder))

    def finish():
        assert repro_for(None)
        return facts_in(pd.read_parquet("out/retrieve/facts"))

    start_afresh()
    began = time.monotonic()
    expected, whole = finish(), time.monotonic() - began
    rng, kills = random.Random(0), 0
    start_afresh()
    while kills < KILLS:
        # Finished stages stay finished, so short runs work their way through the whole pipeline.
        if not repro_for(rng.uniform(0.03, 0.2 + 0.02 * kills) * whole):
            kills += 1
        else:
            assert finish() == expected
            start_afresh()
    assert finish() == expected
