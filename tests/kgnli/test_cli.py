import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kgnli
from kgnli.kg.fact_ids import fact_id
from tests.helpers import SAMPLE, run, write

KGNLI = Path(sys.executable).with_name("kgnli")
RULES = ("--method", "heuristic")


@pytest.fixture
def files():
    write("a.tsv", "dog\tIsA\tanimal\n[red]x\tIsA\ty\n")
    write("b.csv", "subject,predicate,object\ndog,Drinks,water\n")
    write("pairs.tsv", "[bold]A dog\x1b[2J drinks water.\tAn animal.\tentails\nNothing\tat all\tneutral\n")


@pytest.fixture
def workspace(cli, files):
    assert cli("init", ".", "--preset", "empty").status == 0


@pytest.mark.usefixtures("files")
class TestWithoutAWorkspace:
    def test_augment_and_show(self, cli):
        report = cli("augment", "pairs.tsv", "--kg", "a.tsv", "b.csv", *RULES, "-o", "out.parquet", "--json").json
        assert (report["share_with_facts"], report["facts_per_pair"]) == (0.5, 1.0)
        assert report["relations"] == {"Drinks": 0.5, "IsA": 0.5}
        shown = cli("show", "out.parquet", "0").out
        assert "[bold]A dog[1,2] [2J drinks water[1]." in shown
        assert 'joins "dog" in the premise to "animal" in the hypothesis' in shown
        assert [fact["kg"] for fact in cli("show", "out.parquet", "0", "--json").json["knowledge"]] == ["b", "a"]
        assert "No facts were found." in cli("show", "out.parquet").out

    def test_query_prints_the_parquets_fields(self, cli):
        (fact,) = cli("query", "--kg", "a.tsv", "A Dog", "an animal", *RULES, "--json").json["knowledge"]
        assert fact == {
            **{"kg": "a", "triple_id": 1, "head": "dog", "relation": "IsA", "tail": "animal"},
            **{"head_id": "dog", "tail_id": "animal", "weight": 1.0, "sentence": "dog is an animal"},
            **{"side": "premise", "score": None, "reason": 'joins "dog" in the premise to "animal" in the hypothesis'},
            "spans": [
                {"side": "premise", "start": 2, "end": 5, "role": "head", "whole": True},
                {"side": "hypothesis", "start": 3, "end": 9, "role": "tail", "whole": True},
            ],
            **{"relevance": None, "fact_id": fact_id("dog", "isa", "animal"), "attributes": []},
            **{"head_name": "dog", "tail_name": "animal"},
        }

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            (("gone.tsv", "--kg", "a.tsv"), "gone.tsv: no such file"),
            (("pairs.tsv", "--kg", "gone.tsv"), "gone.tsv: no such file"),
            (("a.tsv", "--kg", "a.tsv"), "a.tsv, line 1: no column for the premise"),
            (("pairs.tsv",), "no KG was given"),
            (("pairs.tsv", "--kg", "a.tsv", "-k", "0"), "k is 0"),
            (("pairs.tsv", "--kg", "a.tsv", "--precision", "int8"), "precision is 'int8'"),
            (("pairs.tsv", "--kg", "a.tsv", "--method", "contextual", "--encoder", "."), "has no config.json"),
            (("out.parquet", "--kg", "a.tsv"), "would overwrite an input"),
        ],
    )
    def test_bad_input_exits_2_and_keeps_the_earlier_output(self, cli, arguments, message):
        pd.DataFrame({"knowledge": ["earlier"]}).to_parquet(earlier := Path("out.parquet"))
        failed = cli("augment", arguments[0], *RULES, *arguments[1:], "-o", earlier)
        assert (failed.status, failed.out, pd.read_parquet(earlier)["knowledge"][0]) == (2, "", "earlier")
        assert message in failed.err

    def test_workspace_commands_say_that_there_is_none(self, cli):
        assert "kgnli init" in cli("kg", "list").err

    def test_the_api_takes_frames_and_options(self):
        retriever = kgnli.Retriever(
            kgnli.KG("a.tsv", name="mine", templates={"IsA": "a {head} is an {tail}"}), "heuristic"
        )
        frame = pd.DataFrame({"left": ["dog", None], "right": ["animal", "n/a"], "label": [2, None]})
        result = retriever.augment(frame, columns={"premise": "left", "hypothesis": "right"})
        assert result[["premise", "hypothesis"]].to_numpy().tolist() == [["dog", "animal"], ["", "n/a"]]
        assert [(fact["kg"], fact["sentence"]) for fact in result["knowledge"][0]] == [("mine", "a dog is an animal")]
        with pytest.raises(kgnli.InputError, match="Did you mean 'lemmas'"):
            kgnli.Retriever("a.tsv", lemma=True)


@pytest.mark.usefixtures("workspace")
class TestEditingAWorkspace:
    def test_adding_previews_and_pairs_up(self, cli):
        assert "dog drinks water" in cli("kg", "add", "b", "b.csv").out
        assert "Added the retrieval 'mine_b'" in cli("data", "add", "mine", "--test", "pairs.tsv").out
        assert "Added the retrieval 'mine_a'" in cli("kg", "add", "a", "a.tsv").out
        assert [entry["name"] for entry in cli("retrieval", "list", "--json").json] == ["mine_b", "mine_a"]
        assert Path("params.yaml").read_text().startswith("# An empty workspace")
        assert "has not been run" in cli("show", "mine_a").err
        assert [fact["kg"] for fact in cli("query", "dog water", "animal", *RULES, "--json").json["knowledge"]] == [
            "b",
            "a",
        ]

    def test_paths_are_stored_as_the_workspace_sees_them(self, cli, monkeypatch):
        monkeypatch.chdir(write("notes/x", "").parent)
        cli("kg", "add", "inside", "../a.tsv")
        cli("kg", "add", "outside", SAMPLE / "science.tsv")
        assert [kg["source"] for kg in cli("kg", "list", "--json").json] == [
            "a.tsv",
            str(SAMPLE.resolve() / "science.tsv"),
        ]

    def test_a_url_becomes_a_download(self, cli, server):
        write(server[0] / "kg.tsv", "cat\tIsA\tpet\n")
        assert "cat is a pet" in cli("kg", "add", "web", f"{server[1]}/kg.tsv").out
        assert cli("kg", "list", "--json").json[0]["source"] == "downloads/web"

    def test_refusals_leave_the_file_alone(self, cli):
        cli("kg", "add", "a", "a.tsv")
        cli("data", "add", "d", "--dev", "pairs.tsv")
        before = Path("params.yaml").read_text()
        for arguments, message in [
            (("kg", "add", "a", "b.csv"), "--replace"),
            (("kg", "add", "1st", "b.csv"), "cannot be a name"),
            (("kg", "add", "c", "gone.csv"), "no such file"),
            (("data", "add", "e"), "at least one of train, dev and test"),
            (("retrieval", "add", "r", "--data", "d", "--kg", "z"), "there is no KG 'z'"),
            (("kg", "remove", "a"), "used by retrieval 'd_a'"),
            (("init", "."), "already holds params.yaml"),
        ]:
            failed = cli(*arguments)
            assert (failed.status, message in failed.err) == (2, True), failed.err
        assert Path("params.yaml").read_text() == before
        assert "Removed the retrieval 'd_a'" in cli("kg", "remove", "a", "--force").out


def test_the_command_line_imports_nothing_heavy():
    probe = "import sys, kgnli.cli.app, kgnli.retrieval.augmented.reader; print(HEAVY & set(sys.modules))"
    assert run(sys.executable, "-c", f"HEAVY = {{'torch', 'pandas', 'pydantic', 'dvc'}}; {probe}").out == "set()\n"


@pytest.mark.parametrize("command", ["query dog", "augment pairs.tsv -o out.parquet"])
def test_retrieving_from_text_files_does_not_wait_for_pandas(command):
    write("kg.tsv", "dog\tIsA\tanimal\n")
    write("pairs.tsv", "premise\thypothesis\nA dog.\tAn animal.\n")
    done = run(sys.executable, "-X", "importtime", KGNLI, *command.split(), "--kg", "kg.tsv", "--method", "bm25")
    assert done.status == 0, done.err
    assert "pyarrow.compute" in done.err
    assert "pandas.core" not in done.err


def test_a_command_reads_a_parquets_times_in_nanoseconds():
    seen = pa.array([1_700_000_000_000_000_001], pa.timestamp("ns"))
    pq.write_table(pa.table({"head": ["dog"], "relation": ["IsA"], "tail": ["animal"], "seen": seen}), "kg.parquet")
    (fact,) = run(KGNLI, "query", "dog", "--kg", "kg.parquet", "--method", "bm25", "--json").json["knowledge"]
    assert fact["attributes"][0]["value"].endswith("20.000000001")
