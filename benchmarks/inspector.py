"""A page of a type with a million entities, and of a hub, beside a small one's. The first of each is timed apart."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from fastapi.testclient import TestClient

from benchmarks.measures import Result, best_seconds
from kgnli import Retriever
from kgnli.service.app import create_app
from kgnli.service.guard import Access
from kgnli.service.sources import Sources


def _things(name: str, count: int, maker: int) -> pd.DataFrame:
    numbers = np.arange(count)
    names = pd.Series(numbers).astype(str).radd(f"{name} number ")
    return pd.DataFrame({"id": numbers, "name": names, "price": numbers * 7919 % 10_007, "maker_id": maker})


def _fetch(client: TestClient, address: str) -> None:
    client.get(address).raise_for_status()


def run(data: Path) -> Iterator[Result]:
    makers = pd.DataFrame({"id": [1, 2], "name": ["Large Works", "Small Works"]})
    tables = {"parts": _things("part", 1_000_000, 1), "tools": _things("tool", 200, 2), "makers": makers}
    served = Sources(lambda: Retriever(tables, "bm25"), list)
    served.open()
    pages = {
        "a sorted table": ("kgs/kg/entities?sort=price&start=100&type=", "part", "tool"),
        "an entity": ("entity?name=", "Large Works", "Small Works"),
    }
    with TestClient(create_app(served, Access()), base_url="http://127.0.0.1") as client:
        for title, (route, *names) in pages.items():
            large, small = (partial(_fetch, client, f"/v1/{route}{name}") for name in names)
            small()
            began = time.perf_counter()
            large()
            first = time.perf_counter() - began
            seconds = best_seconds(large, small, rounds=9)
            detail = f"{1000 * seconds[0]:.1f} ms; the first took {1000 * first:.0f}"
            yield Result(f"{title}, a million over 200", seconds[0] / seconds[1], detail, below=3)
