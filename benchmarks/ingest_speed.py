"""The stage `ingest` on a synthetic dump the size of ConceptNet 5.7, against `gzip -dc` of it."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks import synthetic
from benchmarks.measures import Result, cost
from benchmarks.stages import workspace


def run(data: Path) -> Iterator[Result]:
    dump = synthetic.conceptnet(data, 7, foreign=True)
    unpacking = cost("gzip", "-dc", dump).seconds
    with workspace(kgs={"big": {"source": str(dump)}}) as (folder, stage):
        ours = stage("ingest@big")
        counts = json.loads((folder / "metrics/ingest/big.json").read_text())
    lines = counts["facts"] + sum(counts["dropped"].values())
    detail = f"{ours.seconds:.0f} against {unpacking:.0f} s; {lines:,} lines, {counts['facts']:,} facts"
    yield Result("Ingest, time over gzip's", ours.seconds / unpacking, detail, below=1.5)
    yield Result("Ingest, peak MB", ours.peak_mb, f"of {dump.stat().st_size / 1e6:.0f} MB packed", below=2000)
