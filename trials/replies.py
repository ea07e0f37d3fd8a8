"""Reading a model's reply as a choice or a short answer, and telling whether it is right."""

import re
from collections.abc import Sequence

import regex

from kgnli.kg.text import normal
from kgnli.trials.prompts import letters
from kgnli.trials.questions import Question

_THOUGHT = r"think(?:ing)?|thought|reasoning"
_THOUGHTS_START = re.compile(rf"(?i)<(?:{_THOUGHT})>|\[THINK\]")
# A chat template may have written the start itself, so the end can stand alone.
_THOUGHTS_END = re.compile(rf"(?i)</(?:{_THOUGHT})>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_SET_OFF = re.compile(r"\\boxed\{(?:\\text\w*\{)?([^{}]*)\}+|<answer>(.*?)</answer>", re.DOTALL)
_MARKUP = re.compile(r"[*`$]|(?<!\w)_+|_+(?!\w)|^#+ |\\[()\[\]]", re.MULTILINE)
_STATEMENT = re.compile(
    r"(?i)(?<!wrong )(?<!incorrect )\b(?:(?:answer|choice|option)\"?(?: (?:is|would be|must be)\b:?|:)"
    r"|(?:I|I'd|would|will) (?:choose|pick|select|go with)\b)\s*"
)
_PRAISED = re.compile(r"(?<![\w'])(\(?[A-Z]\)?) is (?:the )?(?:correct|right|best|answer)\b")
_CONCLUDING = re.compile(r"(?i)\b(?:final|correct|so|therefore|thus|hence|actually)\b[^.\n]*$")
_CLAUSE_END = re.compile(r"(?i),? (?:because|since)\b|, (?:as|but|not|while|whereas)\b|\n|(?<=\w\w)[.;!] ")
# "A dog" starts with no letter, but "A", "A.", "(A) dog", "A: dog", "A because" and "B fish" do.
_LETTER = re.compile(
    r"""(?i:(?:option|choice|answer|letter) )?["'(\[]?([A-Za-z]|\d+)"""
    r"""(?:["')\]]|[.:,;!](?!\w)|(?= *(?:\n|\Z| [-\u2013\u2014(]| (?:because|since|is|or|and)\b))|(?<=[B-HJ-Z]) )"""
)
_ANOTHER_LETTER = re.compile(r" *(?:,? ?or |,? ?and |, |/ ?)?\(?[A-Z](?:\)|[.,]|\Z| or | and )")
_REJECTED = re.compile(r" *is (?:wrong|incorrect|not)\b")
# As words, but -3 is not 3, nor is 1.5 the same as 1 5, nor C++ as C.
_TOKEN = regex.compile(r"(?:(?<![\p{L}\p{N}])-)?\d+(?:\.\d+)+|(?<![\p{L}\p{N}])-\d+|[\p{L}\p{M}\p{N}]+[+#]*")
_ARTICLES = ("a", "an", "the")


def read_reply(reply: str, question: Question) -> str | None:
    """The choice that it names, or its short answer. None if it has neither, or names several choices."""
    if reply in question.choices:
        return reply
    marked = _SET_OFF.sub(lambda found: f"\nFinal answer: {found[1] or found[2] or ''}\n", after_thoughts(reply))
    text = _MARKUP.sub("", marked).strip()
    if not question.choices:
        return _short_answer(text)
    named = _equal_to(text, question.choices) or _stated(text, question.choices)
    named = named or _at_start(text, question.choices) or _mentioned(text, question.choices)
    return named.pop() if len(named) == 1 else None


def after_thoughts(reply: str) -> str:
    """What a reasoning model says once it has done thinking. Nothing, if it has not."""
    return _THOUGHTS_START.split(_THOUGHTS_END.split(reply)[-1])[0]


def has_thought_marks(text: str) -> bool:
    return bool(_THOUGHTS_START.search(text) or _THOUGHTS_END.search(text))


def is_thinking(text: str) -> bool:
    return bool(_THOUGHTS_START.search(_THOUGHTS_END.split(text)[-1]))


def _short_answer(text: str) -> str | None:
    lines = (line.strip().removeprefix("- ") for line in _STATEMENT.split(text)[-1].splitlines())
    first = next((line for line in lines if line and not line.endswith(":")), "")
    return re.split(r",? because\b", first)[0] or None


def _equal_to(text: str, choices: Sequence[str]) -> set[str]:
    return {each for each in choices if _plain(each) == _plain(text)}


def _stated(text: str, choices: Sequence[str]) -> set[str]:
    """As in "the answer is B". Of several that differ, the last that draws a conclusion counts."""
    statements = [(found.start(), text[found.end() :]) for found in _STATEMENT.finditer(text)]
    statements += [(found.start(), found[1]) for found in _PRAISED.finditer(text)]
    named: set[str] = set()
    for start, rest in sorted(statements):
        own = _at_start(rest, choices) or _mentioned(_CLAUSE_END.split(rest)[0], choices)
        is_conclusion = own and _CONCLUDING.search(text, max(start - 80, 0), start)
        named = own if is_conclusion else named | own
    return named


def _at_start(text: str, choices: Sequence[str]) -> set[str]:
    by_letter = dict(zip(letters(choices), choices, strict=True))
    found = _LETTER.match(text)
    same = _equal_to(_CLAUSE_END.split(text)[0], choices)
    if not found or found[1].upper() not in by_letter or (same and text[0] != "("):
        return same
    rest = text[found.end() :]
    if _REJECTED.match(rest):
        return set()
    if _ANOTHER_LETTER.match(rest):
        return set(choices)
    choice = by_letter[found[1].upper()]
    spelled = _equal_to(_CLAUSE_END.split(rest)[0], choices)
    return {choice} if choice in spelled else {choice, *spelled}


def _mentioned(text: str, choices: Sequence[str]) -> set[str]:
    """In the first clause that has any, since what follows gives reasons against the others."""
    by_letter = dict(zip(letters(choices), choices, strict=True))
    for clause in _CLAUSE_END.split(text):
        named = {each for each in choices if contains(clause, [each]) and not contains(clause, [f"not {each}"])}
        longest = {each for each in named if not any(contains(other, [each]) for other in named - {each})}
        lettered = re.findall(r"(?<!not )(?:\((\w+)\)|\b[Oo]ption (\w+)\b|\b(?:is|be|it's) ([A-Z])\W*$)", clause)
        by_letters = {by_letter[letter] for letter in map("".join, lettered) if letter in by_letter}
        if (by_letters or longest) and not re.search(r"\b(?:wrong|incorrect|is not|isn't)\b", clause):
            return by_letters or longest
    return set()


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
