"""`kgnli serve` on loopback with the ConceptNet subset and `hybrid`, warm, beside the library. Linux only."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager, suppress
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measures import CONCEPTNET, Result
from kgnli import Retriever
from kgnli.inputs import read_pairs
from kgnli.pipeline.scaffold import create
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.facts import Pair

DISTINCT, CLIENTS, ENDURANCE = 320, 16, 10_000
BIN = Path(sys.executable).parent


class Client(threading.local):
    """Each thread has one connection. The clients share the server's cores, so they are as light as can be."""

    def __init__(self, port: int) -> None:
        self.port, self._connection = port, HTTPConnection("127.0.0.1", port)

    def ask(self, path: str, body: Any = None) -> int:
        method, headers = "POST" if body else "GET", {"Content-Type": "application/json"}
        self._connection.request(method, path, body and json.dumps(body).encode(), headers)
        with self._connection.getresponse() as response:
            response.read()
            return response.status

    def retrieve(self, *pairs: Pair) -> int:
        return self.ask("/v1/retrieve", {"pairs": [{"premise": ours, "hypothesis": theirs} for ours, theirs in pairs]})


@contextmanager
def served(*arguments: object) -> Iterator[tuple[int, int]]:
    """The port and the process id of a server that is ready."""
    with subprocess.Popen(
        [BIN / "kgnli", "serve", *arguments, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            port = int(server.stderr.readline().split()[2].rpartition(":")[2])
            while Client(port).ask("/health") != 200:
                time.sleep(0.2)
            yield port, server.pid
        finally:
            server.terminate()


def run(data: Path) -> Iterator[Result]:
    dev = pairs_of(next(read_pairs(data / "scitail/scitail_1.0_dev.tsv.gz").batches(2048)))
    pairs, kg = dev[:: len(dev) // DISTINCT][:DISTINCT], (data / CONCEPTNET).absolute()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        create(Path(), "empty")
        Path("dev.jsonl").write_text(json.dumps({"premise": dev[0][0], "hypothesis": dev[0][1]}))
        for command in (
            ["kgnli", "kg", "add", "kg", kg],
            ["kgnli", "data", "add", "d", "--dev", "dev.jsonl"],
            ["dvc", "repro"],
        ):
            subprocess.run(command, env=os.environ | {"PATH": f"{BIN}:{os.defpath}"}, check=True, capture_output=True)
        library = Retriever("kg")
        library.augment(pairs)
        with served() as (port, pid):
            yield from _speed(Client(port), library, pairs)
            yield from _endurance(Client(port), pid, pairs)
            yield _overload(Client(port), pairs)


def _seconds(work: Any, *arguments: Any) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def _at_once(client: Client, pairs: list[Pair], clients: int) -> Counter[int]:
    with ThreadPoolExecutor(clients) as pool:
        return Counter(pool.map(client.retrieve, pairs))


def _speed(client: Client, library: Retriever, pairs: list[Pair]) -> Iterator[Result]:
    _at_once(client, pairs, CLIENTS)
    ours, theirs = [], []
    for part in (pairs[start : start + 40] for start in range(0, len(pairs), 40)):
        ours += [_seconds(client.retrieve, pair) for pair in part]
        theirs += [_seconds(library.query, *pair) for pair in part]
    detail = f"{1000 * median(ours):.1f} against {1000 * median(theirs):.1f} ms"
    yield Result("One pair's median latency over the library's", median(ours) / median(theirs), detail, below=1.5)
    one, many = (len(pairs) / _seconds(_at_once, client, pairs, clients) for clients in (1, CLIENTS))
    yield Result(
        f"Throughput of {CLIENTS} clients over one", many / one, f"{many:.0f} against {one:.0f}/s", at_least=1.5
    )


def _endurance(client: Client, pid: int, pairs: list[Pair]) -> Iterator[Result]:
    done, health, statuses, megabytes = threading.Event(), [], Counter[int](), []

    def probe() -> None:
        while not done.wait(0.2):
            began, status = time.perf_counter(), 0
            with suppress(OSError):
                status = client.ask("/health")
            health.append(time.perf_counter() - began if status == 200 else float("inf"))

    (prober := threading.Thread(target=probe)).start()
    for _ in range(10):
        statuses += _at_once(client, list(islice(cycle(pairs), ENDURANCE // 10)), CLIENTS)
        megabytes.append(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20)
    done.set()
    prober.join()
    yield Result(f"Errors in {ENDURANCE:,} requests", ENDURANCE - statuses[200], str(dict(statuses)), below=1)
    listed = ", ".join(f"{each:,.0f}" for each in megabytes)
    yield Result("Memory at the end over that halfway", megabytes[-1] / megabytes[4], f"MB: {listed}", below=1.02)
    yield Result("Seconds for the slowest /health meanwhile", max(health), f"{len(health)} asked", below=1)


def _overload(client: Client, pairs: list[Pair]) -> Result:
    with ThreadPoolExecutor(CLIENTS) as pool:
        statuses = Counter(pool.map(lambda _: client.retrieve(*pairs[:256]), range(CLIENTS)))
    recovered = set(statuses) == {200, 503} and Client(client.port).retrieve(pairs[0]) == 200
    return Result("Past the queue's limit, it sheds load and recovers", recovered, str(dict(statuses)), at_least=1)
