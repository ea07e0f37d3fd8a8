"""Words whose logic leaves no doubt. Only the part that they call for explains them, whatever the model says."""

import re
from collections.abc import Iterator

import numpy as np

from kgnli.retrieval.answers.comparisons import comparisons_for
from kgnli.retrieval.answers.moves import Moves
from kgnli.retrieval.answers.question import Question
from kgnli.retrieval.answers.roles import Role

_HIGH = (Role.GREATEST, Role.MOST, Role.MAXIMUM)
_LOW = (Role.LEAST, Role.FEWEST, Role.MINIMUM)
_NEGATIONS = "not|never|without|except|excluding|neither"
_COMPARATIVE = r"(more|less|fewer|equal|after|before|above|below|over|under|\w{3,}er)\b"
# Each matches from the start of its word. An order asks for no extreme, and "or more" for no union.
_CUES = {
    rf"({_NEGATIONS})\b(?! {_COMPARATIVE} than| only)": (Role.NOT,),
    rf"(?<=(have|with) )no\b(?! {_COMPARATIVE} than)": (Role.NOT,),
    rf"or\b(?! {_COMPARATIVE}| not\b)": (Role.OR,),
    r"(?<!(..at|from|..to) )(highest|largest|greatest|biggest|longest|tallest|maximum|most)\b(?! to\b)": _HIGH,
    r"(?<!(..at|from|..to) )(lowest|smallest|fewest|shortest|minimum|least)\b(?! to\b)": _LOW,
}
_ORDER = re.compile(r"\b(order|ordered|sort|sorted)\b")
_TURNS_THE_SCALE = re.compile(r"\b(rank|position|recent|recently|place)")


def cues_in(question: Question, moves: Moves, schema_words: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each such token, with the moves that explain it. `schema_words` marks the tokens that name a relation."""
    words = [token.text for token in question.tokens]
    text = " ".join(words)
    starts = np.cumsum([0, *(len(word) + 1 for word in words)]).tolist()
    for pattern, roles in _CUES.items():
        if roles in (_HIGH, _LOW) and _ORDER.search(text):
            continue
        either_way = roles in (_HIGH, _LOW) and _TURNS_THE_SCALE.search(text)
        for match in re.finditer(rf"(?<!\S){pattern}", text):
            at = starts.index(match.start())
            if not schema_words[at]:
                yield at, np.isin(moves.role, _HIGH + _LOW if either_way else roles) | _takes(question, moves, at)
    for quantity in question.quantities:
        at = quantity.tokens.start
        is_compared = len(comparisons_for(question, quantity)) == 1
        if (words[at][0].isdecimal() or (is_compared and words[at] not in ("one", "once"))) and not schema_words[at]:
            yield at, _takes(question, moves, at)


def first_negation(question: Question) -> int:
    """Its token, or 0."""
    return next((at for at, token in enumerate(question.tokens) if re.fullmatch(f"{_NEGATIONS}|no", token.text)), 0)


def misread_names(question: Question) -> list[int]:
    """The mentions that are only a number in a comparison, such as a text "2010" in "before 2010"."""
    compared = [each.tokens for each in question.quantities if len(comparisons_for(question, each)) == 1]
    return [
        at
        for at, mention in enumerate(question.mentions)
        if any(mention.tokens == own or (mention.how != "exact" and own.start in mention.tokens) for own in compared)
    ]


def _takes(question: Question, moves: Moves, token: int) -> np.ndarray:
    """Whether each move's name or number has the token."""
    anchors = [at for at, tokens in enumerate(question.anchors) if token in tokens]
    return np.asarray(np.isin(moves.parts[:, :, 2], anchors).any(axis=1))
