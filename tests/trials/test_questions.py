"""Questions in their published layouts reach a trial with their choices and right answers."""

import json

import pytest

from kgnli.retrieval.inputs import read_pairs
from kgnli.trials.api import retrieving
from kgnli.trials.options import TrialOptions
from kgnli.trials.questions import questions_in
from tests.helpers import write

LAYOUTS = {
    "ai2.jsonl": {
        "question": {"stem": "What barks?", "choices": [{"label": "A", "text": "cat"}, {"label": "B", "text": "dog"}]},
        "answerKey": "B",
    },
    "hub.jsonl": {
        "question_stem": "What barks?",
        "choices": {"text": ["cat", "dog"], "label": ["A", "B"]},
        "answerKey": "B",
    },
    "mmlu.jsonl": {"question": "What barks?", "choices": ["cat", "dog"], "answer": 1},
    "columns.csv": "question,A,B,answer\nWhat barks?,cat,dog,B\n",
    "out of order.csv": "question,B,A,answer\nWhat barks?,dog,cat,B\n",
    "named.csv": "question,option_b,answer,option_a\nWhat barks?,dog,b,cat\n",
    "numbered.csv": "question,choice2,choice1,answer\nWhat barks?,dog,cat,2\n",
    "from zero.csv": "question,ending1,ending0,label\nWhat barks?,dog,cat,1\n",
    "a gap.csv": "question,A,B,C,answer\nWhat barks?,cat,,dog,C\n",
    "a numbered gap.csv": "question,option1,option2,option3,answer\nWhat barks?,,cat,dog,3\n",
    "keyed.jsonl": {"question": "What barks?", "choices": {"B": "dog", "A": "cat"}, "answer": "B"},
    "printed.csv": "question,choices,answer\nWhat barks?,['cat' 'dog'],dog\n",
}


def read(path, retriever):
    return questions_in(retrieving(read_pairs(path), retriever).rows, TrialOptions(model="m"))


@pytest.mark.parametrize(("name", "content"), LAYOUTS.items(), ids=LAYOUTS)
def test_layouts(name, content, retriever):
    (question,) = read(write(name, content if isinstance(content, str) else json.dumps(content)), retriever)
    assert (question.task, question.text, question.choices, question.answers) == (
        "choices",
        "What barks?",
        ["cat", "dog"],
        ["dog"],
    )


@pytest.mark.parametrize(
    ("name", "count", "choices"),
    [("choices/openbookqa-dev", 500, {4}), ("choices/commonsenseqa-dev", 1221, {5}), ("metaqa/2hop-dev", 500, {0})],
)
def test_published_files(real_data, retriever, name, count, choices):
    questions = read(real_data / f"{name}.jsonl.gz", retriever)
    assert (len(questions), {len(each.choices) for each in questions}) == (count, choices)
    assert all(each.answers and (not each.choices or each.answers[0] in each.choices) for each in questions)


@pytest.mark.parametrize("suffixes", ["jihgfedcba", [str(number) for number in range(10, 0, -1)]])
def test_ten_choices_in_columns(suffixes, retriever):
    row = {"question": "Which?", "answer": suffixes[0]} | {f"option_{each}": f"is {each}" for each in suffixes}
    (question,) = read(write("ten.jsonl", json.dumps(row)), retriever)
    assert (question.choices, question.answers) == ([f"is {each}" for each in suffixes[::-1]], [f"is {suffixes[0]}"])
