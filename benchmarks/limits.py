"""How soon input beyond each limit is refused, by a process that may allocate 2 GB."""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measures import Result

CAP = 2 * 1024**3


def _write_inputs(folder: Path) -> dict[str, list[str]]:
    (folder / "fine.tsv").write_text("dog\tIsA\tanimal\n")
    with (folder / "line.tsv").open("wb") as file:
        file.writelines([b"a\tr\t", *[b"x" * 2**20] * 1024])
    (folder / "nested.jsonl").write_text('{"head": ' + "[" * 400_000 + "]" * 400_000 + "}\n")
    rows = b"dog\tIsA\tanimal\n" * 2**16
    (folder / "packed.tsv.gz").write_bytes(gzip.compress(rows) * 4096)
    with zipfile.ZipFile(folder / "packed.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("kg.tsv", rows * 256)
    return {
        "a line of 1 GB": ["line.tsv"],
        "JSON 400,000 deep": ["nested.jsonl"],
        "a gzip file of 4 GB": ["packed.tsv.gz"],
        "a zip member of 250 MB": ["packed.zip"],
        "k of a billion": ["fine.tsv", "-k", "1000000000"],
    }


def run(_: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in _write_inputs(Path(folder)).items():
            began = time.perf_counter()
            done = subprocess.run(
                [Path(sys.executable).with_name("kgnli"), "query", "dog", "--kg", *arguments],
                cwd=folder,
                capture_output=True,
                text=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
            )
            seconds = time.perf_counter() - began if "KGNLI_MAX_" in done.stderr else float("inf")
            yield Result(f"Seconds to refuse {name}", seconds, done.stderr.strip()[-120:], below=5)
