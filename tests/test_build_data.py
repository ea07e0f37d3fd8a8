"""The command that builds the test data, against small files that have the layout of the official downloads."""

import gzip
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from benchmarks import build_data
from benchmarks.build_data_parts import DOWNLOADS, PARTS
from kgnli import Retriever
from kgnli.retrieval.inputs import read_pairs
from tests.helpers import write
from tests.real_data import folder_of

SPLITS = ("train", "dev", "test")
PAIR = json.dumps({"sentence1": "A dog.", "sentence2": "An animal.", "gold_label": "entailment"}) + "\n"
CHOICES = [{"text": "rain", "label": "A"}, {"text": "light", "label": "B"}]
QUESTION = {"id": "7-1", "question": {"stem": "The sun gives", "choices": CHOICES}, "answerKey": "B"}
BOOK = "OpenBookQA-V1-Sep2018/Data"
ARCHIVES = {
    "scitail": {f"SciTailV1.1/tsv_format/scitail_1.0_{split}.tsv": 'A "dog.\tA pet.\tentails\n' * 2 for split in SPLITS}
    | {"SciTailV1.1/snli_format/scitail_1.0_dev.txt": PAIR},
    "snli": {f"snli_1.0/snli_1.0_{split}.jsonl": PAIR for split in SPLITS}
    | {"snli_1.0/snli_1.0_dev.txt": "gold_label\tsentence1\tsentence2\n" + "neutral\tA dog.\tA pet.\n" * 20}
    | {"__MACOSX/snli_1.0/._snli_1.0_dev.jsonl": "\0"},
    "glove": {"glove.6B.50d.txt": "dog 1 2\n", "glove.6B.100d.txt": "dog 1 2 3 4\n"},
    "breaking-nli": {"data/dataset.jsonl": PAIR},
    "openbookqa": {f"{BOOK}/Main/openbook.txt": '"the sun is a source of light"\n"a bee is an insect"\n'}
    | {f"{BOOK}/Main/{split}.jsonl": json.dumps(QUESTION) for split in SPLITS}
    | {
        f"{BOOK}/Additional/{split}_complete.jsonl": json.dumps(QUESTION | {"fact1": "the sun is a source of light"})
        for split in SPLITS
    },
}
EDGES = [
    *(("/r/RelatedTo", "/c/en/dog", f"/c/en/thing_{number}") for number in range(320)),
    ("/r/CapableOf", "/c/en/dog/n", "/c/en/bark"),
    ("/r/CapableOf", "/c/fr/chien", "/c/en/bark"),
]


@pytest.fixture
def served(server, monkeypatch):
    folder, url = server
    for name, members in ARCHIVES.items():
        with zipfile.ZipFile(folder / name, "w") as archive:
            for member, text in members.items():
                archive.writestr(member, text)
    with tarfile.open(folder / "wn18rr", "w:gz") as archive:
        for split in ("train", "valid", "test"):
            archive.add(write(f"{split}.txt", "001\t_hypernym\t002\n"), f"{split}.txt")
    dump = "".join(f"/a/[{'/,'.join(edge)}/]\t" + "\t".join(edge) + "\t{}\n" for edge in EDGES)
    write(folder / "conceptnet", gzip.compress(dump.encode()))
    write(folder / "commonsenseqa", json.dumps(QUESTION))
    write(folder / "med", "sentence1\tsentence2\tgold_label\nA dog.\tA pet.\tentailment\n")
    for name in DOWNLOADS:
        monkeypatch.setitem(DOWNLOADS, name, (f"{url}/{name}", None))
    return folder


def test_it_builds_files_that_kgnli_reads_and_says_which_differ(served, capsys):
    assert build_data.main(["data"]) == 0
    differs, _, absent = capsys.readouterr().out.partition("cannot be built")
    assert "assertions-en-subset.csv.gz: Other English edges" in differs
    assert "scitail_1.0_dev" not in differs
    assert "metaqa/" in absent
    assert [file for file in PARTS if not Path("data", file).stat().st_size] == []
    assert read_pairs("data/scitail/train-partial.tsv.gz").count == 2
    assert read_pairs("data/snli/snli_1.0_dev_head10.txt").count == 10
    assert Retriever("data/gold/openbookqa/facts.txt", "bm25").evaluate("data/gold/openbookqa/dev.jsonl")["mrr"] == 1
    assert json.loads(Path("data/gold/openbookqa/dev.jsonl").read_text())["hypothesis"] == "light"
    edges = gzip.decompress(Path("data/conceptnet/assertions-en-subset.csv.gz").read_bytes()).decode()
    assert (edges.count("\t/r/CapableOf"), "/c/fr/" in edges) == (1, False)
    assert 10 <= edges.count("\t/r/RelatedTo") <= 40


def test_tests_skip_the_files_that_differ_or_are_absent(served):
    build_data.main(["data"])
    data = folder_of(Path("data"))
    assert read_pairs(data / "snli" / "snli_1.0_dev.jsonl.gz").count == 1
    for file in ("metaqa/kb.tsv.gz", "scitail/train-partial.tsv.gz"):
        with pytest.raises(pytest.skip.Exception, match=file):
            data / file


def test_a_failed_download_stops_no_other_and_is_alone_fetched_again(served, capsys):
    med = (served / "med").rename("med")
    assert build_data.main(["data"]) == 1
    assert "med/MED.tsv.gz" in capsys.readouterr().out.partition("These failed")[2]
    assert Path("data/wn18rr/test.tsv.gz").exists()
    for file in served.iterdir():
        file.unlink()
    med.rename(served / "med")
    assert build_data.main(["data"]) == 0


def test_a_folder_of_other_files_is_refused(served):
    mine = write("data/med/MED.tsv.gz", "mine")
    with pytest.raises(SystemExit, match="2"):
        build_data.main(["data"])
    assert mine.read_text() == "mine"


def test_it_makes_the_files_that_the_real_folder_has(real_data):
    assert [file for file in PARTS if not Path(real_data, file).is_file()] == []
