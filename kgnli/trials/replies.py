"""Reading a model's reply as a choice or a short answer, and telling whether it is right."""

import re
from collections.abc import Sequence

import regex

from kgnli.kg.text import normal
from kgnli.trials.prompts import letters
from kgnli.trials.questions import Question

_THOUGHTS = re.compile(r"<think>.*?(</think>|\Z)", re.DOTALL)
_LEAD_IN = re.compile(r"(?is)(?:.*\b(?:answer|choice|option)(?: is:?|:)|answer|choice|option)\s+")
# "A dog" starts with no letter, but "A", "A.", "(A) dog" and "A: dog" do.
_LETTER = re.compile(r"\(?([A-Za-z]|\d+)(?:\)|[.:,](?!\w)|[ ]*(?:\n|\Z| -| \())")
_ANOTHER_LETTER = re.compile(r"\s*(?:or |and |, )?\(?[A-Z](?:\)|[.,]|\Z| or | and )")
# As words, but -3 is not 3, nor is 1.5 the same as 1 5, nor C++ as C.
_TOKEN = regex.compile(r"(?:(?<![\p{L}\p{N}])-)?\d+(?:\.\d+)+|(?<![\p{L}\p{N}])-\d+|[\p{L}\p{M}\p{N}]+[+#]*")
_ARTICLES = ("a", "an", "the")


def read_reply(reply: str, question: Question) -> str | None:
    """The choice that it names, or its short answer. None if it has neither, or names several choices."""
    if reply in question.choices:
        return reply
    whole = _THOUGHTS.sub("", reply).replace("**", "").strip()
    text = whole[found.end() :] if (found := _LEAD_IN.match(whole)) else whole
    if not question.choices:
        return text.partition("\n")[0].strip() or None
    for version in (whole, text):
        if len(same := {each for each in question.choices if _plain(each) == _plain(version)}) == 1:
            return same.pop()
    by_letter = dict(zip(letters(question.choices), question.choices, strict=True))
    for version in (text, whole):
        if (found := _LETTER.match(version)) and found[1].upper() in by_letter:
            rest, choice = _plain(version[found.end() :]), by_letter[found[1].upper()]
            names_another = rest != _plain(choice) and rest in map(_plain, question.choices)
            return None if names_another or _ANOTHER_LETTER.match(version, found.end()) else choice
    named = {each for each in question.choices if contains(text, [each]) and not contains(text, [f"not {each}"])}
    longest = {each for each in named if not any(contains(other, [each]) for other in named - {each})}
    longest = longest or {choice for letter, choice in by_letter.items() if f"({letter})" in text}
    return longest.pop() if len(longest) == 1 else None


def is_right(prediction: str, question: Question, match: str) -> bool:
    """A short answer is compared without case, punctuation and articles. Of a list, the first item counts."""
    if question.choices:
        return prediction in question.answers
    if match == "contains":
        return contains(prediction, question.answers)
    first = re.split(r"[,;]\s", prediction)[0]
    return not {_plain(prediction), _plain(first)}.isdisjoint(map(_plain, question.answers))


def contains(text: str, answers: Sequence[str]) -> bool:
    return any(f" {_plain(answer)} " in f" {_plain(text)} " for answer in answers if answer.strip())


def _plain(text: str) -> str:
    words = _TOKEN.findall(normal(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)))
    return " ".join([word for word in words if word not in _ARTICLES] or words) or text.strip()
