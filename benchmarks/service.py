"""`kgnli serve --kg` on loopback with the ConceptNet subset and `hybrid`, warm, beside the library. Linux only."""

import gzip
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from select import select
from statistics import median, quantiles
from typing import Any
from unittest.mock import patch

from benchmarks.measures import CONCEPTNET, SCITAIL_DEV, Result
from kgnli import Retriever
from kgnli.io import limits
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.inputs import read_pairs

DISTINCT, CLIENTS, ENDURANCE = 320, 16, 10_000
BIN = Path(sys.executable).parent


class Client(threading.local):
    """Each thread has one connection. The clients share the server's cores, so they are as light as can be."""

    def __init__(self, port: int) -> None:
        self.port, self._connection = port, HTTPConnection("127.0.0.1", port)

    def ask(self, path: str, body: Any = None) -> int:
        method, headers = "POST" if body else "GET", {"Content-Type": "application/json"}
        if self._connection.sock and select([self._connection.sock], [], [], 0)[0]:
            self._connection.close()  # The server has closed it, after 5 idle seconds.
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
            port = next(
                int(line.split()[2].rpartition(":")[2]) for line in server.stderr if line.startswith("Serving on")
            )
            while Client(port).ask("/health") != 200:
                time.sleep(0.2)
            yield port, server.pid
        finally:
            server.terminate()


def run(data: Path) -> Iterator[Result]:
    dev = pairs_of(next(read_pairs(data / SCITAIL_DEV).batches(2048)))
    pairs = dev[:: len(dev) // DISTINCT][:DISTINCT]
    # A cache of its own, so that the vectors in it can be counted.
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, KGNLI_CACHE=str(cache := Path(folder, "cache"))),
    ):
        (kg := Path(folder, "conceptnet.csv")).write_bytes(gzip.decompress((data / CONCEPTNET).read_bytes()))
        library = Retriever(kg)
        library.augment(pairs)
        with served("--kg", kg) as (port, pid):
            yield from _speed(Client(port), library, pairs)
            yield from _update(Client(port), kg, cache, pairs)
            yield from _beside_the_heaviest(Client(port), pid, pairs, dev)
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


def _update(client: Client, kg: Path, cache: Path, pairs: list[Pair]) -> Iterator[Result]:
    def vectors() -> tuple[int, int]:
        """How many there are, and how many were ever written: a vector that is written again gets a new row."""
        (file,) = (cache / "vectors").glob("*.sqlite")
        with closing(sqlite3.connect(file)) as database:
            return database.execute("SELECT count(*), max(rowid) FROM vectors").fetchone()

    (kept, written), statuses, began = vectors(), Counter[int](), time.perf_counter()
    with kg.open("a") as file:
        file.writelines(f"/a/[]\t/r/IsA\t/c/en/zorblat{at}\t/c/en/zorblat\t{{}}\n" for at in range(100))
    parts = cycle(pairs[start : start + 40] for start in range(0, len(pairs), 40))
    while client.ask("/v1/tools/neighbours", {"entity": "zorblat"}) != 200:
        statuses += _at_once(client, next(parts), 4)
    detail = f"{statuses.total():,} asked in the {time.perf_counter() - began:.0f} s until they were served"
    statuses += _at_once(client, [*pairs, ("a zorblat", "")], 4)
    yield Result("Requests lost while 100 facts are added", statuses.total() - statuses[200], detail, below=1)
    now_kept, now_written = vectors()
    again = (now_written - written) - (now_kept - kept)
    yield Result("Facts encoded again", again, f"{kept:,} vectors were kept, and {now_kept - kept} are new", below=1)


def _beside_the_heaviest(client: Client, pid: int, pairs: list[Pair], dev: list[Pair]) -> Iterator[Result]:
    """Each fills the limit on a body's size, in its own way. Its client goes before it is done."""
    text, most = " ".join(premise for premise, _ in dev).encode("ascii", "ignore").decode(), limits.TEXT.value
    idle = [_seconds(client.retrieve, pair) for pair in pairs[::2]]
    for count, length, more in ((98, most, {}), (256, 1900, {"graph": True}), (98, most, {"method": "contextual"})):
        sides = (text[at * 200 :][:length] for at in range(2 * count))
        body = {"pairs": [{"premise": each, "hypothesis": next(sides)} for each in sides], "k": 100} | more
        with closing(HTTPConnection("127.0.0.1", client.port)) as heavy:
            heavy.request("POST", "/v1/retrieve", json.dumps(body).encode(), {"Content-Type": "application/json"})
            busy = []
            for pair in pairs[::2]:
                busy.append(_seconds(client.retrieve, pair))
                time.sleep(0.05)  # Each then arrives while the long work is in full flow.
                if select([heavy.sock], [], [], 0)[0]:
                    assert heavy.getresponse().status in (200, 504)  # It has ended, or met its deadline.
                    break
        slow, usual = quantiles(busy, n=20)[-1], median(idle)
        detail = f"{1000 * slow:.0f} against {1000 * usual:.1f} ms; slowest of {len(busy)}: {1000 * max(busy):.0f} ms"
        name = f"One pair's 95th percentile beside {count} pairs of {length:,} characters a side, k 100, {more}"
        yield Result(f"{name}, over its idle median", slow / usual, detail, below=10)
    time.sleep(2)
    before = _cpu_seconds(pid)
    time.sleep(2)
    yield Result("Cores at work 2 s after that client has gone", (_cpu_seconds(pid) - before) / 2, "idle", below=0.1)


def _cpu_seconds(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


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
