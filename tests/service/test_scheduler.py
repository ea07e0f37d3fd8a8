"""One request must not hurt the others. Events order these tests, and no clock is read."""

import asyncio
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgnli.io.interrupts import Interrupted, interruption_point
from kgnli.retrieval.engine import Engine
from kgnli.service.refusals import Refusal
from kgnli.service.scheduler import Model, Scheduler
from tests.helpers import write
from tests.service.conftest import command, ok, serving, sources, wait_for

MODEL = Model("model", lambda: None)


class Endless:
    """Work that goes on until it is interrupted."""

    def __init__(self):
        self.started, self.stopped = threading.Event(), threading.Event()

    def __call__(self, *_):
        self.started.set()
        try:
            while True:
                interruption_point()
                time.sleep(0.005)
        except Interrupted:
            self.stopped.set()
            raise


@pytest.fixture
def scheduler():
    yield (scheduler := Scheduler())
    scheduler.close(5)


@pytest.fixture
def endless(monkeypatch):
    """Retrieval never ends for a request whose first premise is `slow`."""
    work, columns = Endless(), Engine.columns
    monkeypatch.setattr(
        Engine, "columns", lambda own, pairs, k: work() if pairs[0][0] == "slow" else columns(own, pairs, k)
    )
    return work


def test_waiting_requests_are_batched_and_a_full_queue_sheds_load(scheduler, monkeypatch):
    monkeypatch.setenv("KGNLI_MAX_QUEUE", "5")
    started, release, batches = threading.Event(), threading.Event(), []

    def work(_, items):
        started.set()
        release.wait()
        batches.append(items)
        return [12 // item for item in items]

    async def load():
        first = asyncio.create_task(scheduler.run(MODEL, "a", [1], work))
        await asyncio.to_thread(started.wait)
        jobs = [("a", [2]), ("a", [3]), ("b", [4]), ("a", [0]), ("a", [6])]
        rest = asyncio.gather(first, *(scheduler.run(MODEL, *job, work) for job in jobs), return_exceptions=True)
        await asyncio.sleep(0)
        release.set()
        return await rest, await scheduler.run(MODEL, "a", [12], work)

    (*served, failed, shed), afterwards = asyncio.run(load())
    assert (served, afterwards, batches[1]) == ([[12], [6], [4], [3]], [1], [2, 3, 0])
    assert (type(failed), type(shed), shed.status) == (ZeroDivisionError, Refusal, 503)


def test_among_long_requests_the_shorter_passes_and_results_keep_their_order(scheduler):
    done = []

    def work(_, items):
        time.sleep(0.001)
        done.extend(items)
        return [-item for item in items]

    async def load():
        return await asyncio.gather(*(scheduler.run(MODEL, "a", each, work, True) for each in (range(500), [900, 901])))

    assert asyncio.run(load()) == [[-item for item in range(500)], [-900, -901]]
    assert done[-1] == 499


@pytest.mark.parametrize("count", [1, 200], ids=["one that only turns out long", "a long one"])
def test_a_short_request_passes_and_work_stops_when_its_client_goes(endless, count):
    with serving(sources(write("kg.tsv", "dog\tIsA\tanimal\n"))) as client:
        body = b'{"pairs": [%b]}' % b",".join([b'{"premise": "slow"}'] * count)
        head = b"POST /v1/retrieve HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as waiting:
            waiting.sendall(head + b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            assert endless.started.wait(60)
            endless.started.clear()
            assert ok(client.post("/v1/retrieve", json={"question": "a dog"}))["results"][0]["knowledge"]
            if count == 1:  # It was stopped, and has begun again among the long ones.
                assert endless.started.wait(60)
                endless.stopped.clear()
            assert not endless.stopped.is_set()
        assert endless.stopped.wait(60)


def test_a_request_has_a_deadline(endless, monkeypatch):
    with serving(sources(write("kg.tsv", "dog\tIsA\tanimal\n"))) as client:
        monkeypatch.setenv("KGNLI_MAX_SECONDS", "1")
        late = client.post("/v1/retrieve", json={"question": "slow"})
        assert (late.status_code, "KGNLI_MAX_SECONDS" in late.json()["detail"]) == (504, True)
        assert endless.stopped.wait(60)


def test_an_answer_beside_a_hub_is_bounded_and_says_so(monkeypatch):
    hub = write("kg.tsv", "".join(f"hub\tRelatedTo\tspoke{at}\n" for at in range(1500)))
    with serving(sources(hub, method="subgraph", hops="one_hop")) as client:
        (row,) = ok(client.post("/v1/retrieve", json={"question": "a hub", "graph": True}))["results"]
        assert (len(row["knowledge"]), row["left_out"]["knowledge"]) == (1000, 500)
        assert (len(row["premise_concepts"]), row["left_out"]["premise_concepts"]) == (1000, 501)
        assert "KGNLI_MAX_SERVED_FACTS" in row["retrieval_note"]
        monkeypatch.setenv("KGNLI_MAX_ANSWER", "100000")
        many = client.post("/v1/retrieve", json={"pairs": [{"premise": "hub " * 50}] * 4})
        assert len(many.content) < 200_000
        for row in ok(many)["results"]:
            assert len(row["knowledge"]) + row["left_out"]["knowledge"] == 1500
            assert "KGNLI_MAX_ANSWER" in row["retrieval_note"]


def test_sigterm_drains_for_a_stated_time_and_then_exits(monkeypatch):
    """`sitecustomize` makes work that no interruption reaches."""
    patch = """import sys, time
from kgnli.retrieval.engine import Engine
def columns(engine, pairs, k, real=Engine.columns):
    if pairs[0][0].isdecimal():
        print("started", file=sys.stderr, flush=True)
        time.sleep(int(pairs[0][0]))
    return real(engine, pairs, k)
Engine.columns = columns"""
    monkeypatch.setenv("PYTHONPATH", str(write("site/sitecustomize.py", patch).parent), prepend=":")
    monkeypatch.setenv("KGNLI_MAX_DRAIN", "3")
    kg = write("kg.tsv", "dog\tIsA\tanimal\n")
    with command("--kg", kg, "--method", "bm25") as (process, client), ThreadPoolExecutor(2) as pool:
        asked = []
        for pairs in ([{"premise": "1000"}] * 9, [{"premise": "1"}]):
            asked.append(pool.submit(client.post, "/v1/retrieve", json={"pairs": pairs}))
            wait_for(lambda: process.stderr.readline() == "started\n")
        process.send_signal(signal.SIGTERM)
        assert [each.result().status_code for each in asked] == [503, 200]
        assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()
