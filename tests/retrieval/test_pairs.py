import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgnli.io.errors import InputError
from kgnli.retrieval.inputs import read_pairs
from tests.helpers import write


def read(source, **options):
    return [row for batch in read_pairs(source, **options).batches(2) for row in batch.to_pylist()]


def column(source, name):
    return [row[name] for row in read(source)]


def test_unclosed_quotes_in_a_tsv_swallow_nothing():
    rows = [('"It began', "n/a", "entails"), ('"Whole."', 'it ended"', "neutral"), ("nan", "null", "-")]
    assert [tuple(row.values()) for row in read(write("p.tsv", "\n".join(map("\t".join, rows))))] == [
        ("0", '"It began', "n/a", "entailment"),
        ("1", '"Whole."', 'it ended"', "neutral"),
        ("2", "nan", "null", None),
    ]


def test_quotes_that_happen_to_pair_up_across_rows():
    assert column(write("p.tsv", '"one\th\tneutral\ntwo"\th\tneutral\n'), "premise") == ['"one', 'two"']


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_a_file_that_pandas_quoted(separator):
    texts = ['She said "hi".', "two\nlines", "a\tb, c; d"]
    pd.DataFrame({"premise": texts, "hypothesis": "h"}).to_csv("p.txt", sep=separator)
    assert column("p.txt", "premise") == texts


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["Entails", " NEUTRAL", "-", "", None], ["entailment", "neutral", None, None, None]),
        ([0, 1, 2, -1], ["0", "1", "2", None]),
        ([0.0, 2.0, -1.0], ["0", "2", None]),
        (["Ne\u0301gatif", "négatif"], ["négatif", "négatif"]),
        ([-1, -1], [None, None]),
        ([-1, 1], ["-1", "1"]),
    ],
)
def test_labels(given, expected):
    lines = [json.dumps({"premise": "p", "hypothesis": "h", "label": label}) for label in given]
    assert column(write("p.jsonl", "\n".join(lines)), "label") == expected


def test_ids_and_carried_columns():
    rows = [{"id": 7, "premise": "p", "hypothesis": "h", "knowledge": "k", "votes": [1], "genre": "x"}] * 2
    assert read(rows)[1] == {
        **{"id": "1", "premise": "p", "hypothesis": "h", "label": None},
        **{"source_id": "7", "source_knowledge": "k", "votes": "[1]", "genre": "x"},
    }
    assert column(write("p.csv", "pairID,sentence1,sentence2\n007,p,h\n7,p,h\n"), "id") == ["007", "7"]


def test_a_key_in_another_case_or_first_seen_late():
    rows = [{"premise": "p", "hypothesis": "h"}] * 200 + [{"Premise": "last", "hypothesis": "h", "Label": "neutral"}]
    assert read(rows)[-1] == {"id": "200", "premise": "last", "hypothesis": "h", "label": "neutral"}


@pytest.mark.parametrize(
    ("name", "text"), [("q.txt", "Why, then?\n\nHow?\n"), ("q.csv", 'question\n"Why, then?"\nHow?\n')]
)
def test_single_texts(name, text):
    assert [(row["premise"], row["hypothesis"]) for row in read(write(name, text))] == [
        ("Why, then?", ""),
        ("How?", ""),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p\th\tneutral\np\tneutral\n", "line 2: expected 3 columns, found 2"),
        ("left\tright\tkind\np\th\tneutral\n", "line 1: .*`columns` option"),
        ("premise,hypotesis\np,h\n", "no column for the hypothesis.*hypotesis"),
        ("premise,hypothesis\n", "no pairs"),
        ('{"premise": "p", "hypothesis": "h"}\n{"premise": "p"}\n', "line 2: 'hypothesis' is missing"),
        ('{"premise": "p", "hypothesis": "h"}\n{"premise": \n', "line 2: not valid JSON"),
        ('{"premise": ["p"], "hypothesis": "h"}\n', "line 1: 'premise' is"),
        ('{"premise": "\\ud83d", "hypothesis": "h"}\n', "half of a character"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(write("pairs", text))


@pytest.mark.parametrize(
    ("file", "count", "unlabelled"),
    [
        ("scitail/scitail_1.0_dev.tsv.gz", 1304, 0),
        ("scitail/scitail_1.0_dev.txt.gz", 1304, 0),
        ("scitail/scitail_1.0_test.tsv.gz", 2126, 0),
        ("scitail/train-partial.tsv.gz", 9331, 0),
        ("snli/snli_1.0_dev.jsonl.gz", 10_000, 158),
        ("snli/snli_1.0_dev_head10.txt", 10, 0),
        ("breaking-nli/dataset.jsonl.gz", 8193, 0),
    ],
)
def test_real_files(real_data, file, count, unlabelled):
    pairs = read_pairs(real_data / file)
    assert (pairs.count, pairs.count - sum(pairs.labels.values())) == (count, unlabelled)
    assert set(pairs.labels) <= {"entailment", "neutral", "contradiction"}


def test_snlis_two_formats_agree(real_data):
    text, lines = (read(real_data / "snli" / name) for name in ("snli_1.0_dev_head10.txt", "snli_1.0_dev.jsonl.gz"))
    assert [list(row.values())[:4] for row in text] == [list(row.values())[:4] for row in lines[:10]]


AS_PUBLISHED = {
    "mnli.tsv": "index\tpromptID\tpairID\tgenre\tsentence1_parse\tsentence1\tsentence2\tlabel1\tgold_label\n"
    "0\t7\t7e\tfiction\t( A )\tA dog.\tn/a\tneutral\tentailment\n",
    "qnli.tsv": "index\tquestion\tsentence\tlabel\n0\tA dog.\tn/a\tentailment\n",
    "sick.txt": "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n"
    "1\tA dog.\tn/a\t4\tENTAILMENT\n",
    "hub.csv": ",hypothesis,premise,label\n0,n/a,A dog.,entailment\n",
}


@pytest.mark.parametrize("name", AS_PUBLISHED)
def test_the_usual_data_sets_need_no_options(name):
    (row,) = next(read_pairs(write(name, AS_PUBLISHED[name])).batches(9)).to_pylist()
    assert (row["premise"], row["hypothesis"], row["label"]) == ("A dog.", "n/a", "entailment")


@pytest.mark.parametrize(
    "header",
    [
        "premise,hypo,label",
        "context,question,label",
        "evidence,claim,verdict",
        "passage,question,answer",
        "premise,hypothesis,gold",
        "question1,question2,is_duplicate",
        "#1 String,#2 String,Quality",
    ],
)
def test_no_text_or_label_is_lost(header):
    (row,) = read(write("p.csv", f"{header}\nA dog runs.,An animal moves.,True\n"))
    assert (row["premise"], row["hypothesis"], row["label"]) == ("A dog runs.", "An animal moves.", "true")


def test_a_column_with_no_role_is_named(caplog):
    write("p.csv", "text,reply,outcome\nA dog runs.,An animal moves along.,yes\n")
    assert read("p.csv")[0]["hypothesis"] == ""
    assert "--column hypothesis=reply" in caplog.text
    assert "--column label=outcome" in caplog.text
    write("p.csv", "premise,reply\nA dog runs.,An animal moves along.\n")
    with pytest.raises(InputError, match=r"--column hypothesis=reply.*--column hypothesis=none"):
        read("p.csv")
    assert read("p.csv", columns={"hypothesis": "none"})[0]["reply"] == "An animal moves along."


def test_class_labels_get_their_names():
    features = {"label": {"_type": "ClassLabel", "names": ["entailment", "neutral"]}}
    table = pa.table({"premise": ["p"] * 3, "hypothesis": ["h"] * 3, "label": [1, 0, -1]})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(metadata), "p.parquet")
    assert column("p.parquet", "label") == ["neutral", "entailment", None]


def test_glues_rows_end_in_the_gold_label_however_many_annotators():
    votes = [
        "neutral\tneutral\tentailment",
        "neutral\tcontradiction",
        "neutral\t" * 4 + "entailment",
        "neutral\tneutral\t",
    ]
    text = "sentence1\tsentence2\tlabel1\tlabel2\tgold_label\n" + "".join(f"p\th\t{row}\n" for row in votes)
    assert column(write("p.tsv", text), "label") == ["entailment", "contradiction", "entailment", None]


KEYED = [{"label": "A", "text": "salt"}, {"label": "B", "text": "sand"}]
QUESTIONS = {
    "AI2": {"question": {"stem": "Which?", "choices": KEYED}, "answerKey": "B"},
    "hub": {"question_stem": "Which?", "choices": {"text": ["salt", "sand"], "label": ["A", "B"]}, "answerKey": "B"},
    "from 0": {"question": "Which?", "choices": ["salt", "sand"], "answer": 1},
    "from 1": {"question": "Which?", "option1": "salt", "option2": "sand", "answer": 2},
    "by text": {"question": "Which?", "options": {"A": "salt", "B": "sand"}, "answer": "Sand"},
    "printed by Python": {"question": "Which?", "choices": "['salt', 'sand']", "label": "b"},
    "printed by NumPy": {"question": "Which?", "choices": "['salt' 'sand']", "label": "b"},
}


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_choices_in_any_layout(question):
    (row,) = read(write("q.jsonl", json.dumps(question)))
    found = [row[name] for name in ("premise", "hypothesis", "label", "choices", "answers")]
    assert found == ["Which?", "", "b", ["salt", "sand"], ["sand"]]


def test_an_answer_that_is_no_choice():
    rows = [QUESTIONS["AI2"], QUESTIONS["AI2"] | {"answerKey": "E"}]
    with pytest.raises(InputError, match="line 2: the answer 'E' is none of the choices"):
        read(write("q.jsonl", "\n".join(map(json.dumps, rows))))


def test_short_answers_and_their_chains_are_kept():
    question = {"question": "Who wrote Emma?", "answers": ["Jane Austen"], "chains": [[["Emma", "by", "Jane Austen"]]]}
    (row,) = read(write("q.json", json.dumps([question], indent=1)))
    assert (row["answers"], json.loads(row["gold_chains"])) == (["Jane Austen"], question["chains"])
    assert column(write("q.csv", "question,answer\nWho?,Jane Austen\n"), "answers") == [["Jane Austen"]]
