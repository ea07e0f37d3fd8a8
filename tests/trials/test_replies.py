import pytest

from kgnli.trials.questions import Question
from kgnli.trials.replies import is_right, read_reply

CHOICES = ["a dog", "deep sea fish", "fish", "C"]


def question(choices=(), answers=()):
    return Question("?", "", 0, "0", "choices" if choices else "answers", choices, answers)


@pytest.mark.parametrize(
    ("choice", "replies"),
    [
        ("a dog", ["A", "a", "(A)", "A. a dog", "A dog", "Dog!", "The answer is (A).", "**A**", "It must be a dog."]),
        (
            "deep sea fish",
            ["B) deep ones", "Answer: B", "They are deep sea fish", "<think>A?</think>\nB", "B\nAs it is deep."],
        ),
        ("fish", ["A fish", "I think fish", "Option (C) fish"]),
        ("C", ["C", "D"]),
        (
            None,
            [
                "",
                "E",
                "A cat",
                "I do not know",
                "a dog or fish",
                "(A) or (B)",
                "A, B",
                "B) fish",
                "not a dog",
                "<think>A",
            ],
        ),
    ],
)
def test_reading_a_choice(choice, replies):
    assert {reply: read_reply(reply, question(CHOICES)) for reply in replies} == dict.fromkeys(replies, choice)


@pytest.mark.parametrize(
    ("reply", "answer", "exact", "contained"),
    [
        ("the matrix.", "The Matrix", True, True),
        ("Answer: Paris, Rome", "Paris", True, True),
        ("Rome, Paris", "Paris", False, True),
        ("I, Robot", "I, Robot", True, True),
        ("It is Paris.", "Paris", False, True),
        ("1,000", "1000", True, True),
        ("19655", "1965", False, False),
        ("-3", "3", False, False),
        ("1.5", "5", False, False),
        ("C++", "C", False, False),
    ],
)
def test_scoring_a_short_answer(reply, answer, exact, contained):
    asked = question(answers=["other", answer])
    assert [is_right(read_reply(reply, asked), asked, match) for match in ("exact", "contains")] == [exact, contained]
