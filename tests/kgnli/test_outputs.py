"""No command writes over what a user would miss."""

from pathlib import Path

import pandas as pd
import pytest

from kgnli import InputError, Retriever
from kgnli.pipeline.scaffold import create
from tests.helpers import write


@pytest.fixture(autouse=True)
def _workspace():
    create(Path(), "sample")
    write("pairs.csv", 'premise,gold\na dog,"[""dog is an animal""]"\n')
    write("folder/part.csv", "dog,IsA,animal\n")
    write("notes.svg", "<svg>mine</svg>")
    pd.DataFrame({"mine": [1]}).to_parquet("mine.parquet")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.parts[0] != ".kgnli"}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (("--kg", "everyday"), "data/everyday.csv"),
        (("--retrieval", "sample_rules"), "data/everyday.csv"),
        (("--kg", "folder"), "folder/part.csv"),
        (("--kg", "folder"), "folder/new.parquet"),
        (("--kg", "folder"), "data/../pairs.csv"),
        (("--kg", "folder"), "data/dev.jsonl"),
        (("--kg", "folder"), "params.yaml"),
        (("--kg", "folder"), "out/retrieve/sample/dev.parquet"),
        (("--kg", "folder"), "notes.svg"),
        (("--kg", "folder"), "mine.parquet"),
    ],
)
def test_augment_leaves_it_untouched(cli, source, target):
    before = files()
    assert cli("augment", "pairs.csv", *source, "--method", "bm25", "-o", target).status == 2
    assert files() == before


def test_pictures_and_the_api_do_too_but_an_earlier_output_is_replaced(cli):
    commands = (
        ("augment", "pairs.csv", "--kg", "folder", "--method", "bm25", "-o", "facts.parquet"),
        ("evaluate", "pairs.csv", "--kg", "folder", "--method", "bm25", "--plot", "recall.svg"),
        ("show", "facts.parquet", "0", "--graph", "graph.graphml"),
    )
    assert [cli(*command).status for command in commands * 2] == [0] * 6
    before = files()
    assert [cli(*command[:-1], "notes.svg").status for command in commands] == [2] * 3
    with pytest.raises(InputError, match="belongs to the workspace"):
        Retriever("folder", "bm25").write(["a dog"], "dvc.yaml")
    assert files() == before
