"""The README, from the top. The session's built sample stands in for a clone after `make run`."""

import re
import shlex
import socket
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import httpx
import pytest

from tests.examples.blocks import Block, blocks_in
from tests.helpers import ROOT, run

BLOCKS = blocks_in(ROOT / "README.md")


def serve(command):
    """On a free port, since the reader's own server may hold the usual one."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, "--port", str(port)]) as server:
        try:
            while server.poll() is None:
                try:
                    return httpx.get(f"http://127.0.0.1:{port}", follow_redirects=True, timeout=120).raise_for_status()
                except httpx.ConnectError:
                    time.sleep(0.1)
            pytest.fail(f"{shlex.join(command)} ended with status {server.returncode}")
        finally:
            server.terminate()


def output_of(line):
    match command := shlex.split(line, comments=True):
        case ["make", *targets]:  # `make test` is running this, and test_experiments.py runs `make run`.
            done = run("make", "--dry-run", *targets, cwd=ROOT)
            assert done.status == 0, done.err
            return ""
        case ["kgnli", "serve", *_]:
            assert "inspector" in serve(command).text
            return ""
        case _:
            done = run("bash", "-e", "-o", "pipefail", "-c", line)
    assert done.status == 0, f"{line}\n{done.out}{done.err}"
    return done.out


def without_figures(text):
    """Scores move a little with the processor."""
    return re.sub(r"\d+\.\d+", "#", text).split()


@pytest.mark.usefixtures("workspace")
def test_every_command_works_and_prints_what_is_shown(monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    Path("examples").symlink_to(ROOT / "examples")
    Path(".venv").symlink_to(sys.prefix)
    scripts = [(block, after) for block, after in pairwise([*BLOCKS, Block("", "")]) if block.language == "sh"]
    assert scripts
    for block, after in scripts:
        printed = "".join(map(output_of, block.text.replace("\\\n", "").splitlines()))
        if after.language == "text":
            assert without_figures(printed) == without_figures(after.text)


def test_every_python_block_works_and_prints_what_its_comments_say(capsys):
    Path("examples").symlink_to(ROOT / "examples")
    program = "\n".join(block.text for block in BLOCKS if block.language == "python")
    exec(program, {})
    printed = capsys.readouterr().out.splitlines()
    assert printed
    assert set(re.findall(r"^print\(.*\)  # (.*[^.\n])$", program, re.M)) <= set(printed)


def test_no_block_is_of_a_kind_that_is_not_run():
    assert {block.language for block in BLOCKS} <= {"sh", "python", "text"}
