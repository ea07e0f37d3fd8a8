"""Groups of options, and the flags that messages advise."""

import re
import shlex

import pytest

from tests.helpers import edit, write

BM25 = ("--method", "bm25")
PAIRS = "premise\thypothesis\tgold\na dog\tan animal\t" + '["dog is an animal", ["dog", "IsA", "animal"]]\n'
READS_A_KG = {
    "query": ("query", "a dog", *BM25, "--kg"),
    "augment": ("augment", "pairs.tsv", "-o", "out.parquet", *BM25, "--kg"),
    "kg stats": ("kg", "stats"),
    "kg add": ("kg", "add", "mine"),
}
# A KG that is refused, the flag that its message advises, and the arguments that put it right.
REFUSED = {
    "encoding": ("head,relation,tail\ndog,IsA,animal\ncafé,IsA,place\n".encode("cp1252"), ["cp1252"]),
    "column": (b"head,relation,zzz,yyy\ndog,IsA,animal,x\n", ["tail=zzz"]),
}


@pytest.fixture(autouse=True)
def _files(cli):
    cli("init", ".", "--preset", "empty")
    write("pairs.tsv", PAIRS)
    write("pets.tsv", "dog\tIsA\tanimal\ndog\tHasA\ttail\ncat\tIsA\tanimal\n")


@pytest.mark.parametrize("command", READS_A_KG)
@pytest.mark.parametrize("option", REFUSED)
def test_the_flag_advised_for_a_kg_puts_it_right(cli, command, option):
    content, values = REFUSED[option]
    arguments = (*READS_A_KG[command], write("kg.csv", content))
    refused = cli(*arguments)
    (flag,) = {found for found in re.findall(r"--[a-z-]+", refused.err) if found.endswith(option)}
    assert (refused.status, flag) == (2, f"--kg-{option}" if "pairs.tsv" in arguments else f"--{option}")
    mended = cli(*arguments, *(each for value in values for each in (flag, value)))
    assert mended.status == 0, mended.err


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("augment odd.csv --kg pets.tsv --method bm25 -o out.parquet", "--encoding"),
        ("kg stats pets.tsv --data odd.csv", "--data-encoding"),
        ("data add mine --dev odd.csv", "--encoding"),
    ],
)
def test_the_flag_advised_for_pairs_puts_them_right(cli, command, flag):
    write("odd.csv", "premise,hypothesis\na café,a place\n".encode("cp1252"))
    assert f"({flag})" in cli(*shlex.split(command)).err
    assert cli(*shlex.split(command), flag, "cp1252").status == 0


def test_a_command_without_the_flag_advises_only_the_param(cli):
    write("kg.csv", REFUSED["encoding"][0])
    edit(lambda params: params.update(kgs={"mine": {"source": "kg.csv"}}))
    message = cli("check").err
    assert ("`encoding`" in message, "--" in message) == (True, False)


@pytest.mark.parametrize("command", ["query", "augment", "kg stats"])
def test_one_line_says_how_the_kg_was_read(cli, command):
    done = cli(*READS_A_KG[command], "pets.tsv", "--json")
    (line,) = [line for line in done.err.splitlines() if "Read as" in line]
    assert line.startswith("pets: Read as table")
    assert line.endswith("Facts: 3, such as ('dog', 'HasA', 'tail').")
    assert done.json


def test_set_gives_any_other_param(cli):
    asked = ("query", "a dog", "--kg", "pets.tsv", *BM25, "--json")
    assert len(cli(*asked).json["knowledge"]) == 2
    assert cli(*asked, "--set", "stop_words=[a, dog]").json["knowledge"] == []
    assert "Did you mean 'stop_words'" in cli(*asked, "--set", "stopwords=none").err
    assert "given two values" in cli(*asked, "-k", "1", "--set", "k=2").err


def test_a_retrieval_lends_only_what_was_set(cli):
    cli("kg", "add", "pets", "pets.tsv")
    cli("data", "add", "mine", "--dev", "pairs.tsv", "--no-retrieval")
    cli("retrieval", "add", "r", "--data", "mine", "--kg", "pets", *BM25, "--set", "k=1")
    done = cli("query", "a dog", "--retrieval", "r", "--json")
    assert len(done.json["knowledge"]) == 1
    assert all(line.startswith("pets: ") for line in done.err.splitlines())
