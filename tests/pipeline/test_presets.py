"""The presets, against a loopback server."""

import bz2
import gzip
import json
import re
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from kgnli import Classifier
from kgnli.io.hashes import hash_path
from kgnli.pipeline.grid import cells_of
from kgnli.pipeline.workspace import Workspace
from tests.helpers import SAMPLE, edit, repro, write


def serve_stand_ins(folder):
    """Small files with the layout of the official downloads."""
    write(folder / "conceptnet", gzip.compress((SAMPLE / "everyday.csv").read_bytes()))
    resource = "http://dbpedia.org/resource"
    write(
        folder / "dbpedia",
        bz2.compress(f"<{resource}/Dog> <http://dbpedia.org/ontology/kingdom> <{resource}/Animal> .\n".encode()),
    )
    pd.DataFrame([[1.0, 2.0], [2.0, 1.0]], pd.Index(["/c/en/dog", "/c/en/cat"], object)).to_hdf(
        folder / "ppmi", key="mat"
    )
    with tarfile.open(folder / "wordnet", "w:gz") as wordnet:
        synsets = "00000001 05 n 01 dog 0 001 @ 00000002 n 0000 | a pet\n00000002 03 n 01 animal 0 000 | a being\n"
        for part in ("noun", "verb", "adj", "adv"):
            wordnet.add(write(f"data.{part}", synsets * (part == "noun")), f"WordNet-3.0/dict/data.{part}")
    with (
        zipfile.ZipFile(folder / "aristo", "w") as aristo,
        zipfile.ZipFile(folder / "scitail", "w") as scitail,
        zipfile.ZipFile(folder / "snli", "w") as snli,
        zipfile.ZipFile(folder / "glove", "w") as glove,
    ):
        glove.writestr("glove.840B.300d.txt", "dog 1 2\nanimal 2 1\n")
        aristo.write(SAMPLE / "science.tsv", "some-folder/COMBINED-KB.tsv")
        aristo.writestr("some-folder/other.tsv", "not\tthis")
        for split in ("train", "dev", "test"):
            pair = {"sentence1": f"A dog in {split}.", "sentence2": "An animal.", "gold_label": "entailment"}
            scitail.writestr(
                f"SciTailV1.1/tsv_format/scitail_1.0_{split}.tsv",
                f"A dog in {split}.\tAn animal.\tentails\n" + "A cat.\tA dog.\tneutral\n" * (split == "train"),
            )
            scitail.writestr(f"SciTailV1.1/dgem_format/scitail_1.0_structure_{split}.tsv", "not\tthis")
            snli.writestr(f"snli_1.0/snli_1.0_{split}.jsonl", json.dumps(pair))
            snli.writestr(f"__MACOSX/snli_1.0/._snli_1.0_{split}.jsonl", "\0")


@pytest.fixture
def init(server, tiny_encoder, cli):
    folder, url = server
    serve_stand_ins(folder)

    def to_loopback(params):
        for name, download in params["downloads"].items():
            download["url"] = f"{url}/{name}"
            if "sha256" in download:
                download["sha256"] = hash_path(folder / name)
        for each in [*params["retrievals"].values(), *params["runs"].values()]:
            if "encoder" in each or "dataset" in each:
                each["encoder"] = tiny_encoder

    def made(preset):
        assert re.search(r"498 MB.*\n.*Projected", cli("init", ".", "--preset", preset).out)
        edit(to_loopback)

    return made


@pytest.mark.parametrize(("preset", "retrieval"), [("scitail",) * 2, ("snli",) * 2, ("thesis", "snli")])
def test_presets_download_and_retrieve(init, preset, retrieval):
    init(preset)
    done = repro(f"retrieve@{retrieval}_rules")
    assert "download@conceptnet" in done.stages
    assert ("No checksum was known" in done.err) == (preset != "snli")
    (row,) = pd.read_parquet(f"out/retrieve/{retrieval}_rules/test.parquet").to_dict("records")
    assert (row["premise"], row["label"], row["knowledge"][0]["sentence"]) == (
        "A dog in test.",
        "entailment",
        "dog is a animal" if preset == "thesis" else "dog is an animal",  # The thesis keeps its own wording.
    )
    assert repro(f"retrieve@{retrieval}_rules").stages == set()


@pytest.mark.parametrize(("preset", "command"), [("sample", "dvc repro"), ("study", "kgnli study knowledge")])
def test_init_names_the_command_that_runs_the_preset(cli, preset, command):
    assert cli("init", "new", "--preset", preset).out.endswith(f"Next: cd new && {command}\n")


def test_the_study_preset_has_every_cell(cli):
    assert cli("init", ".", "--preset", "study").status == 0
    cells = cells_of(Workspace(Path()).params, "knowledge")
    assert len(cells) == 7 * 9 + 2 + 2 * 3 + 2 + 3 + 12 + 2  # The last two are the rule.
    assert {cell.run.model for cell in cells if cell.tests} == {
        "aligned_esim",
        "aligned_bert",
        "biecam",
        "exbert",
        "rule",
    }


def test_the_conseqnet_preset_trains_and_predicts(init, cli):
    init("conseqnet")
    assert cli("check").status == 0
    runs = ("conseqnet", "match_lstm_wordnet")

    def shorten(params):
        params["runs"] = {name: dict(params["runs"][name], epochs=1, hidden=4) for name in runs}
        params["retrievals"] = {"concepts": params["retrievals"]["concepts"]}

    edit(shorten)
    assert {"ingest@dbpedia", "ingest@wordnet", "report"} <= repro().stages
    assert 0 < json.loads(Path("metrics/embed/concepts.json").read_text())["share_with_vector"] < 1
    assert re.search(r"Published dev.*Published test.*89\.6\s*<td>85\.2", Path("out/report.html").read_text(), re.S)
    for name in runs:
        predicted = Classifier.load(name).predict([("A dog in test.", "An animal.")])["probabilities"][0]
        stored = dict(pd.read_parquet(f"out/train/{name}/test.parquet")["probabilities"][0])
        assert predicted == pytest.approx(stored, abs=0.02)

    edit(lambda params: params["kgs"].update(wordnet={"source": str(SAMPLE / "everyday.csv")}))
    assert repro().stages == {"check", "fingerprint", "plan", "ingest@wordnet", "train@match_lstm_wordnet", "report"}
