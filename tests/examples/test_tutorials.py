"""Each tutorial, as written. The tests hold what its comments claim."""

import re
import runpy
from pathlib import Path

import pytest

from tests.helpers import ROOT, run

EXAMPLES = ROOT / "examples"


def printed_by(name, capsys):
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return capsys.readouterr().out


@pytest.mark.usefixtures("no_git_author")
def test_vary_an_experiment():
    done = run(EXAMPLES / "vary_an_experiment.sh")
    assert "retrieve@facts" in done.stages
    assert (done.out.count("Running stage 'retrieve@facts'"), done.out.count("Running stage 'ingest@ships'")) == (2, 1)
    baseline, varied = re.findall(r"^\|.*?(main|more-facts)\W*\| *([\d.]+) *\| *(\d+) *\|$", done.out, re.M)
    assert (baseline[::2], varied[::2]) == (("main", "1"), ("more-facts", "5"))
    assert float(baseline[1]) < float(varied[1])
    assert "Ada Salk was born in Porto" in done.out.rpartition("[more-facts]")[2]


def test_ask_your_graph(capsys):
    printed = printed_by("ask_your_graph.py", capsys)
    assert "Answer: Porto" in printed
    assert re.search(r"^\[\w+\] Ada Salk was born in Porto$", printed, re.M)
    before, after = map(int, re.findall(r"fitting: (\d+)%", printed))
    assert before < after


def test_does_it_help(capsys):
    assert "Verdict: The facts help" in printed_by("does_it_help.py", capsys)


def test_embed_a_graph(capsys):
    printed = printed_by("embed_a_graph.py", capsys)
    assert [int(number) % 12 for number in re.findall(r"Like Worker 0: Worker (\d+)", printed)] == [0, 0, 0]
    assert "Predicted: Worker 0 is based in Bergen" in printed
    assert Path("firm/space.png").read_bytes().startswith(b"\x89PNG")


def test_each_script_is_listed_and_tested():
    for script in (*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.sh")):
        assert f"]({script.name})" in (EXAMPLES / "README.md").read_text()
        assert f"test_{script.stem}" in globals()
