"""The manual's examples. Most name a reader's own files, so those are checked as far as they can be without them."""

import ast
import re
import shlex
from pathlib import Path

import pytest
import typer
from ruamel.yaml import YAML

import kgnli
from kgnli.cli.app import app
from kgnli.pipeline.params import Params
from tests.examples.blocks import blocks_in
from tests.helpers import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))


def commands_in(page):
    scripts = (block.text.replace("\\\n", "") for block in blocks_in(page) if block.language == "sh")
    lines = (part.strip() for script in scripts for part in re.split(r"\n|&&", script))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("kgnli ")]


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= 15_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_flag_and_name_exists(page):
    for words in commands_in(page):
        command = typer.main.get_command(app)
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= flags
    for block in blocks_in(page):
        if block.language == "python":
            nodes = (each for each in ast.walk(ast.parse(block.text)) if isinstance(each, ast.Attribute))
            assert {each.attr for each in nodes if getattr(each.value, "id", "") == "kgnli"} <= set(kgnli.__all__)


def test_the_commands_on_the_bundled_files_run(cli):
    Path("examples").symlink_to(ROOT / "examples")
    commands = [words for page in PAGES for words in commands_in(page) if "examples/ships.csv" in words]
    assert commands
    for words in commands:
        done = cli(*words)
        assert done.status == 0, done.err


def test_the_params_are_valid():
    (block,) = (each for each in blocks_in(ROOT / "docs/params.md") if each.language == "yaml")
    assert list(Params.parse(YAML(typ="safe").load(block.text)).runs) == ["exbert"]
