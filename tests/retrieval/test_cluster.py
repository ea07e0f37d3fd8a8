"""Local workers, and Dask's on a cluster that these tests start on the loopback address."""

import os
import signal
import socket
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import dask
import distributed
import pandas as pd
import psutil
import pyarrow.parquet as pq
import pytest

from kgnli import InputError, Retriever
from kgnli.graphs import locate
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.stages.dispatch import run_stage
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution import dask_workers, worker
from kgnli.retrieval.execution.factory import open_executor
from kgnli.retrieval.execution.local_workers import LocalWorkers
from kgnli.retrieval.execution.spread import SpreadExecutor
from kgnli.retrieval.index import vectors as vectors_module
from kgnli.retrieval.methods.hybrid.retriever import HybridRetriever
from kgnli.retrieval.methods.registry import METHODS
from kgnli.retrieval.options import RetrievalOptions, ScaleOptions
from tests.helpers import SAMPLE, edit, facts_in, sample_pairs

pytestmark = pytest.mark.xdist_group("cluster")

KGS, PAIRS = [SAMPLE / "everyday.csv", SAMPLE / "science.tsv"], SAMPLE / "train.jsonl"


@pytest.fixture(scope="module")
def running():
    """With its credentials in Dask's settings, as for a user's own scheduler."""
    config = {"distributed.worker.multiprocessing-method": "spawn", "distributed.worker.profile.enabled": False}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    shape = {"n_workers": 2, "threads_per_worker": 1, "security": True}
    with dask.config.set(config), distributed.LocalCluster(**shape, **local) as started:
        own = started.security
        tls = {"ca-file": own.tls_ca_file, "client": {"cert": own.tls_client_cert, "key": own.tls_client_key}}
        with dask.config.set({"distributed.comm.tls": dask.config.get("distributed.comm.tls") | tls}):
            yield started


def assert_same(ours, theirs):
    assert pq.read_schema(ours).equals(pq.read_schema(theirs), check_metadata=True)
    ours, theirs = pd.read_parquet(ours), pd.read_parquet(theirs)
    assert facts_in(ours) == facts_in(theirs)
    assert ours["id"].equals(theirs["id"])


@pytest.mark.parametrize("method", METHODS)
def test_workers_give_one_processs_facts(method, running, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(vectors_module, "_ENCODED_AT_ONCE", 50)
    options = {"encoder": os.path.relpath(tiny_encoder), "precision": "float32"}
    for name, scale in (("one", {}), ("many", {"scheduler": running.scheduler_address})):
        monkeypatch.setenv("KGNLI_CACHE", name)
        Retriever(KGS, method, **options, **scale).write(PAIRS, f"{name}.parquet")
    assert_same("one.parquet", "many.parquet")
    assert not list(tmp_path.glob("many/vectors/*.index"))


def test_a_worker_is_sent_the_shortlists_that_another_made(running, tiny_encoder):
    options, pairs = RetrievalOptions(encoder=tiny_encoder, encode_all_up_to=0), sample_pairs()[:40]
    graphs = [source.open() for source in locate(KGS)]
    with open_executor(graphs, options, ScaleOptions(scheduler=running.scheduler_address)) as executor:
        executor.prepare([pairs], len(pairs))
        work = executor.engine.method.export_cache(pairs)
    other = Engine(graphs, options)
    with patch.object(other.method._shortlists, "_make", side_effect=AssertionError):
        assert worker.columns(other, (pairs, work)).equals(Engine(graphs, options).columns(pairs))


def test_workers_estimate_as_one_process_does(running, tiny_encoder, fresh_cache):
    scales = {}, {"scheduler": running.scheduler_address}
    one, many = (Retriever(KGS, "contextual", encoder=tiny_encoder, **each).estimate(PAIRS) for each in scales)
    assert (many["to_encode"], many["cache_bytes"]) == (one["to_encode"], one["cache_bytes"])
    assert many["retrieving_seconds"] > 0


def test_the_stages_use_workers_and_their_plans_do_not_change(running, tiny_encoder, fresh_cache, caplog):
    def run(*stages):
        for stage in stages:
            run_stage(Workspace(Path()), stage)
        return [path.read_bytes() for path in sorted(Path("out/plan").rglob("*.json"))]

    create(Path(), "sample")
    edit(lambda params: params["retrievals"]["sample"].update(encoder=tiny_encoder, precision="float32"))
    edit(lambda params: params["runs"].clear())
    last = ("plan", "index@sample", "retrieve@sample")
    plans = run("check", "ingest@everyday", "ingest@science", "prepare@sample", *last)
    Path("out/retrieve/sample").rename("alone")
    edit(lambda params: params["retrievals"]["sample"].update(scheduler=running.scheduler_address))
    with caplog.at_level("INFO", "kgnli"):
        assert run(*last) == plans
    assert caplog.text.count("Workers: 2") == 2
    assert_same("alone/dev.parquet", "out/retrieve/sample/dev.parquet")


def test_a_worker_killed_in_each_phase_changes_no_fact(cli, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(vectors_module, "_ENCODED_AT_ONCE", 20)
    monkeypatch.setattr(SpreadExecutor, "shard_rows", lambda *_: 10)
    plain_map, killed = SpreadExecutor.map, []

    def killing(self, task, items):
        for at, result in enumerate(plain_map(self, task, items)):
            if at == 1 and task.__name__ in ("_encode", "columns"):
                os.kill(self._workers._processes[0].run(os.getpid, ()), signal.SIGKILL)
                killed.append(task.__name__)
            yield result

    monkeypatch.setattr(SpreadExecutor, "map", killing)
    options = ("--kg", *KGS, "--method", "contextual", "--encoder", tiny_encoder, "--precision", "float32")
    for workers in (1, 2):
        monkeypatch.setenv("KGNLI_CACHE", str(tmp_path / f"cache{workers}"))
        assert cli("augment", PAIRS, *options, "--workers", workers, "-o", f"{workers}.parquet").status == 0
    assert killed == ["_encode", "columns"]
    assert_same("1.parquet", "2.parquet")


def test_a_workers_faults_reach_the_user(running):
    scale, graphs = ScaleOptions(scheduler=running.scheduler_address), [locate(KGS[0])[0].open()]
    with open_executor(graphs, RetrievalOptions(method="heuristic"), scale) as executor:
        sound = executor._job
        for change, cause in (({"code": "other"}, "another version"), ({"index": Path("/nowhere")}, "cannot see")):
            executor._job = replace(sound, **change)
            with pytest.raises(InputError, match=cause):
                next(executor.map(Engine.columns, [[("dog", "")]]))
    with running.get_client() as client:
        assert not any(client.run(lambda: len(worker._engines)).values())


def test_what_cannot_work_is_refused(cli, monkeypatch):
    monkeypatch.setattr(dask_workers, "_CONNECT_SECONDS", 0.5)
    command = ("augment", PAIRS, "--kg", KGS[0], "--method", "heuristic", "-o", "o.parquet")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        for more, cause in (
            (("--scheduler", address), f"no Dask scheduler answers at '{address}'"),
            (("--scheduler", "tcp://127.0.0.1:port"), "no Dask scheduler answers"),
            (("--scheduler", address, "--workers", 2), "only one of them"),
            (("--workers", 0), "workers is 0"),
        ):
            result = cli(*command, *more)
            assert (result.status, cause in result.err, "Traceback" in result.err) == (2, True, False), result.err


def test_workers_read_a_kg_that_was_given_in_memory():
    frame = pd.DataFrame({"head": ["dog"], "relation": ["IsA"], "tail": ["pet"]})
    assert Retriever(frame, "heuristic", workers=2).augment([("dog", "pet")])["knowledge"][0][0]["tail"] == "pet"


def test_local_workers_open_no_port_and_share_out_the_gpus(tiny_encoder, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    options, graphs = RetrievalOptions(encoder=tiny_encoder), [locate(KGS[0])[0].open()]
    with open_executor(graphs, options, ScaleOptions(workers=2)) as executor:
        processes = [psutil.Process(each.run(os.getpid, ())) for each in executor._workers._processes]
        assert [each.environ()["CUDA_VISIBLE_DEVICES"] for each in processes] == ["4", "7"]
        assert not any(each.net_connections() for each in processes)
    assert not any(each.is_running() for each in processes)


def test_a_task_that_ends_every_worker_is_an_error():
    with closing(LocalWorkers(1)) as workers, pytest.raises(InputError, match="ended several workers"):
        workers.submit(os._exit, 1).result()


def test_a_worker_that_has_loaded_a_large_model_is_kept():
    def load():
        sys.model = b"1" * 400_000_000
        time.sleep(1.1)  # loky looks at its memory once a second.

    with closing(LocalWorkers(1)) as workers:
        before = workers.submit(os.getpid).result()
        workers.submit(load).result()
        assert workers.submit(os.getpid).result() == before


def test_a_large_job_shortlists_on_all_cores_and_gets_the_same_facts(tiny_encoder, monkeypatch):
    pairs, options = sample_pairs()[:40], {"encoder": tiny_encoder, "encode_all_up_to": 0}
    expected = Retriever(KGS, **options).augment(pairs).to_json()
    monkeypatch.setattr("kgnli.retrieval.execution.executor._WORTH_PROCESSES", 10)
    monkeypatch.setattr("torch.get_num_threads", lambda: 2)
    monkeypatch.setattr("torch.set_num_threads", lambda _: None)
    with patch.object(HybridRetriever, "_shortlist", side_effect=AssertionError):
        assert Retriever(KGS, **options).augment(pairs).to_json() == expected


def test_the_retrieve_stage_takes_the_index_stages_shortlists(tiny_encoder):
    create(Path(), "sample")
    options = {"encoder": tiny_encoder, "encode_all_up_to": 0, "precision": "float32"}
    edit(lambda params: params["retrievals"]["sample"].update(options))
    for stage in ("check", "ingest@everyday", "ingest@science", "prepare@sample", "plan", "index@sample"):
        run_stage(Workspace(Path()), stage)
    with patch.object(HybridRetriever, "_shortlist", side_effect=AssertionError):
        run_stage(Workspace(Path()), "retrieve@sample")
    expected = Retriever(KGS, **options).augment(SAMPLE / "dev.jsonl")
    assert facts_in(pd.read_parquet("out/retrieve/sample/dev.parquet")) == facts_in(expected)
