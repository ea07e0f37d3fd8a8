import json

import pandas as pd
import pyarrow.parquet as pq
import pytest

import kgnli
from kgnli import Fact, InputError, Retriever
from kgnli.trials.result import Trial
from tests.helpers import write
from tests.trials.conftest import COLOURS, THINGS, reader

READER = (
    "def answer(question, choices, facts):\n    print('thinking')\n    return facts[0].tail if facts else choices[0]\n"
)


def test_a_function_that_ignores_its_facts_gains_exactly_nothing(questions, retriever):
    result = kgnli.trial(questions, retriever, lambda question, choices, facts: choices[0])
    assert result.accuracy == {"retrieved": 0.25, "none": 0.25, "shuffled": 0.25}
    assert (result.gain, result.interval, result.fixed, result.broken) == (0, (0, 0), [], [])
    assert result.verdict.startswith("The facts make no difference")


@pytest.mark.parametrize("examples", ["questions", "short_questions"])
def test_a_function_that_only_reads_its_facts_is_helped(examples, retriever, request):
    result = kgnli.trial(request.getfixturevalue(examples), retriever, reader)
    assert result.accuracy["retrieved"] == 1
    assert result.gain == 1 - result.accuracy["shuffled"] > result.interval[0] > 0
    assert result.verdict.startswith("The facts help")
    assert result.unreadable == {"retrieved": 0, "none": 20, "shuffled": 0}
    assert "20 of 60 replies gave no answer" in result.notes[0]
    assert len(result.frame) == 60


def test_facts_that_mislead_hurt(questions, retriever):
    def misled(question, choices, facts):
        return "purple" if facts else THINGS[question.split()[-1][:-1]]

    result = kgnli.trial(questions, retriever, misled)
    assert (result.direction, result.control, result.gain, result.broken) == ("hurts", "none", -1, list(THINGS))


def test_a_handful_of_examples_gives_no_verdict(short_questions, retriever):
    result = kgnli.trial(short_questions, retriever, reader, limit=3)
    assert result.direction == "cannot tell"
    assert "too few" in result.verdict


def test_the_function_gets_plain_arguments_and_never_its_own_facts_as_the_control(questions, retriever):
    calls = []
    frame = kgnli.trial(pd.DataFrame(questions), retriever, lambda *arguments: calls.append(arguments)).frame
    question, choices, facts = calls[0]
    assert (question, choices, type(facts), type(facts[0])) == (questions[0]["question"], COLOURS, list, Fact)
    for row in frame[frame.condition == "shuffled"].itertuples():
        assert [fact["head"] in THINGS and fact["head"] != row.id for fact in row.facts] == [True]


def test_no_prompt_depends_on_which_choice_is_right(questions, kg):
    wrong = [each | {"answer": "red"} for each in questions]
    ours, theirs = (kgnli.trial(each, Retriever(kg, "bm25", k=4), reader).frame for each in (questions, wrong))
    assert ours.prompt.tolist() == theirs.prompt.tolist()


def test_augment_retrieves_for_each_choice(questions, retriever):
    questions[1]["choices"] = ["zorkfx", questions[1]["answer"]]
    frame = retriever.augment(questions)
    for row in frame.itertuples():
        assert [[fact["sentence"] for fact in facts] for facts in (row.knowledge, *row.choice_facts)] == [
            [fact.sentence for fact in retriever.query(row.premise, choice)] for choice in ("", *row.choices)
        ]


def test_pairs_have_their_labels_as_choices(retriever):
    pairs = [
        (f"The {thing} is here.", "It is red.", "entailment" if colour == "red" else "neutral")
        for thing, colour in THINGS.items()
    ]

    def judge(question, choices, facts):
        assert choices == ["entailment", "neutral"]
        assert question.endswith("\nHypothesis: It is red.")
        return "Entailment." if facts and facts[0].tail == "red" else "B"

    assert kgnli.trial(pairs, retriever, judge).accuracy["retrieved"] == 1


def test_gold_facts_and_chains_are_a_ceiling(short_questions, kg):
    other = Retriever(write("other.tsv", "colour\tIsA\tproperty\nzorkba\tlooks\tred"), "bm25")
    triples = [[thing, "looks", colour] for thing, colour in THINGS.items()]
    for column, wrap in (("gold", lambda triple: [triple]), ("chains", lambda triple: [[triple]])):
        examples = [each | {column: wrap(triple)} for each, triple in zip(short_questions, triples, strict=True)]
        result = kgnli.trial(examples, other, reader)
        assert result.accuracy["gold"] == 1 > result.accuracy["retrieved"]
        assert [result.example(key)["gold"]["facts"][0]["kg"] for key in "01"] == ["other", ""]


def test_a_failed_call_takes_its_example_out_of_every_figure(questions, retriever):
    def fragile(question, choices, facts):
        return 1 / 0 if "zorkba" in question and not facts else reader(question, choices, facts)

    result = kgnli.trial(questions, retriever, fragile)
    assert (result.failed["none"], result.summary()["scored"], result.accuracy["retrieved"]) == (1, 19, 1)
    assert "ZeroDivisionError" in result.notes[0]
    assert result.example("zorkba")["none"]["correct"] is None


def test_a_stopped_trial_resumes_and_a_longer_one_repeats_no_call(questions, retriever, fresh_cache):
    calls, stop_at = [], [7]

    def paid(question, choices, facts):
        if len(calls) in stop_at:
            stop_at.clear()
            raise KeyboardInterrupt
        calls.append((question, *(fact.sentence for fact in facts)))
        return "red"

    with pytest.raises(KeyboardInterrupt):
        kgnli.trial(questions, retriever, paid, cache="v1", sample=5)
    kgnli.trial(questions, retriever, paid, cache="v1", sample=5)
    assert len(calls) == 15
    kgnli.trial(questions, retriever, paid, cache="v1")
    assert len(calls) == len(set(calls)) == 60
    kgnli.trial(questions, retriever, paid, limit=1)
    assert len(calls) == 63


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda question: "", {}, "three arguments"),
        (lambda *_: 3, {}, "failed 12 times in a row.*returned 3"),
        (lambda question, choices, facts: facts[0].tail, {}, "every example has a failed call.*IndexError"),
        (reader, {"limt": 3}, "Did you mean 'limit'"),
        (reader, {"limit": 0}, "limit is 0"),
        (reader, {"limit": 2, "sample": 2}, "Give one of them"),
        (reader, {"k": 5}, "only 1 are retrieved"),
        (reader, {"timeout": 5}, "only to an `endpoint`"),
        ("absent.py:answer", {}, "no such file"),
        ("json:absent", {}, "cannot be loaded"),
        ("m", {"endpoint": "127.0.0.1:1"}, "is no URL"),
        ("m", {"endpoint": "http://me:secret@127.0.0.1/v1"}, "--api-key-env"),
    ],
)
def test_refusals(questions, retriever, model, options, message):
    with pytest.raises(InputError, match=message):
        kgnli.trial(questions, retriever, model, **options)


def test_examples_need_answers(retriever):
    with pytest.raises(InputError, match="no example has an answer"):
        kgnli.trial([{"question": "Why?"}], retriever, reader)


def test_the_command_prints_writes_and_estimates(cli, file, kg, fresh_cache):
    write("mine.py", READER)
    command = "trial", file, "--kg", kg, "--method", "bm25", "-k", 1, "--model", "mine.py:answer"
    assert cli(*command, "--estimate", "--json").json["calls"] == 60
    summary = cli(*command, "--json", "-o", "trial.parquet").json
    assert (summary["accuracy"]["retrieved"], summary["direction"]) == (1, "helps")
    assert summary["shown"]["fixed"][0]["id"] == summary["fixed"][0]
    assert json.loads(json.dumps(Trial.load("trial.parquet").summary())).items() <= summary.items()
    assert "zorkba looks red." in pq.read_table("trial.parquet")["prompt"][0].as_py()
    again = cli(*command)
    assert summary["verdict"] in again.out
    assert "0 calls" in again.err
    write("mine.py", READER + "\n")
    assert cli(*command, "--estimate", "--json").json["cached"] == 0
    assert cli(*command, "-o", file).status == 2


def test_a_damaged_or_later_file_is_refused(questions, retriever):
    table = kgnli.trial(questions, retriever, reader).table
    pq.write_table(table.replace_schema_metadata({"kgnli_trial": '{"format_version": 99}'}), "later.parquet")
    with pytest.raises(InputError, match="Upgrade kgnli"):
        Trial.load("later.parquet")
    with pytest.raises(InputError, match="damaged"):
        Trial.load(write("damaged.parquet", "PAR1"))
