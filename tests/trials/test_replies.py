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
    "reply",
    [
        "**B**",
        "*B*",
        "`B`",
        "**B**\n\nA is wrong, as is option C.",
        "**Answer:** B",
        "### Answer\n\n**B) iron**",
        "B iron",
        "The answer is (B), because A is a liquid.",
        "The answer is B because option A is a liquid.",
        "The correct answer is **B. iron**. Option A, water, is a liquid.",
        "The answer is iron, because water is a liquid.",
        "Iron, not water.",
        "It is iron, since water is a liquid.",
        "A is a liquid, and (C) is a plant. So the answer is B.",
        "A) water: no\nB) iron: yes\nC) wood: no\n\nAnswer: B",
        "A is wrong. B is correct.",
        "Option B is the best answer, as A is a liquid.",
        "The answer is A. Wait, that is a liquid. Final answer: B",
        "I would choose B.",
        "I think it is B.",
        "$\\boxed{\\text{B}}$",
        '{"answer": "B"}',
        "<answer>B</answer>",
        "Perhaps the answer is A, or wood.\n</think>\n\nB",
        "[THINK]The answer is A?[/THINK]B",
    ],
)
def test_reading_a_chat_reply(reply):
    assert read_reply(reply, question(["water", "iron", "wood"])) == "iron"


@pytest.mark.parametrize(
    "reply",
    ["The answer is A or B.", "The answer is not B.", "Either water or iron.", "The answer is A. The answer is B."],
)
def test_a_reply_that_does_not_decide(reply):
    assert read_reply(reply, question(["water", "iron", "wood"])) is None


@pytest.mark.parametrize(
    ("reply", "answer", "exact", "contained"),
    [
        ("the matrix.", "The Matrix", True, True),
        ("Answer: Paris, Rome", "Paris", True, True),
        ("Rome, Paris", "Paris", False, True),
        ("I, Robot", "I, Robot", True, True),
        ("It is Paris.", "Paris", False, True),
        ("Rome?\nNo.\n</think>\n\nParis", "Paris", True, True),
        ("From the facts:\n\n**Paris**", "Paris", True, True),
        ("The answer is Paris because Rome is not.", "Paris", True, True),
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
