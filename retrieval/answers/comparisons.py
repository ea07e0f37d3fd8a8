"""How a number is compared, where the words beside it leave no doubt. The model decides the rest."""

import re

from kgnli.retrieval.answers.question import Quantity, Question
from kgnli.retrieval.answers.roles import Role

_UP = "more|greater|higher|larger|bigger|above|over|after|later|longer|taller|heavier|exceed|exceeds|exceeding|>"
_DOWN = "less|fewer|lower|smaller|below|under|before|earlier|shorter|cheaper|lighter|<"
_BETWEEN = r"( [^ ]+){0,3} #"  # Words that may stand between a cue and the number, which is `#`.
_OR_EQUAL = r"not? ({1})( than)?|({0}) (than )?or equal|equal (to )?or ({0})"
_RULES = [
    (rf"(^| )(at least|or after|since|> =|{_OR_EQUAL.format(_UP, _DOWN)}){_BETWEEN}", Role.AT_LEAST),
    (rf"(^| )(at most|or before|up to|< =|{_OR_EQUAL.format(_DOWN, _UP)}){_BETWEEN}", Role.AT_MOST),
    (rf"# ([^ ]+ )?or ({_UP})\b(?! than|.* @)", Role.AT_LEAST),
    (rf"# ([^ ]+ )?or ({_DOWN})\b(?! than|.* @)", Role.AT_MOST),
    (rf"(^| )({_UP})( (?!{_DOWN})[^ ]+){{0,2}}( than( [^ ]+){{0,2}}| of)? #", Role.MORE),
    (rf"(^| )({_DOWN})( [^ ]+){{0,2}}( than( [^ ]+){{0,2}}| of)? #", Role.LESS),
]
_OF_A_RANGE = re.compile(
    r"\b(between|from|range)( [^ ]+){0,3} #( [^ ]+)? (and|to|until|through)( [^ ]+){0,2} @|# (to|through) @"
)
_ANY = (Role.EQUAL, Role.MORE, Role.LESS, Role.AT_LEAST, Role.AT_MOST)


def comparisons_for(question: Question, quantity: Quantity) -> tuple[Role, ...]:
    """It reads the words from the last number to the next, which is `@`."""
    at = question.quantities.index(quantity)
    words = [token.text for token in question.tokens]
    start = question.quantities[at - 1].tokens.stop if at else 0
    following = question.quantities[at + 1 :][:1]
    after = (
        [*words[quantity.tokens.stop : following[0].tokens.start], "@"] if following else words[quantity.tokens.stop :]
    )
    text = " ".join([*words[start : quantity.tokens.start], "#", *after])
    if _OF_A_RANGE.search(text) and second_of_range(question, quantity):
        return (Role.BETWEEN,)
    age = re.search(r"\b(older|younger) than( [^ ]+){0,2} #", text)
    if age and quantity.period is None:
        return (Role.MORE if age[1] == "older" else Role.LESS,)
    return next(((role,) for pattern, role in _RULES if re.search(pattern, text)), _ANY)


def second_of_range(question: Question, first: Quantity) -> list[Quantity]:
    """In `between 5 and 9`."""
    following = question.quantities[question.quantities.index(first) + 1 :][:1]
    return [each for each in following if (each.number is None) == (first.number is None)]
