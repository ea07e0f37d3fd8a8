"""Who does what to whom. "Who manages Bo?" is not answered by one whom Bo manages, however well the rest fits."""

import re
from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

Role = Literal["subject", "object"]

_ACTIVE = re.compile(r"\{head\} (?:is |\w+ly )?(\w+(?:s|ed|ing)) \{tail\}")
_PASSIVE = re.compile(r"\{head\} (?:is|was) (?:\w+ly )?(\w+) by \{tail\}")
# A graph states these one way, and they hold both ways.
_MUTUAL = re.compile(
    r"adjoin|befriend|bind|border|contradict|dat(e|ing)|divorc|equal|know|marr|match|meet|overlap|resembl|touch"
)
_DO = ("do", "does", "did", "has", "have", "had", "can", "could", "will", "would")
_BE = ("is", "are", "was", "were")


class Verb(NamedTuple):
    text: str
    role: Role  # Of a relation's head, or of a name in a question.


def verb_of(template: str) -> Verb | None:
    """If a relation's sentence is no more than a verb between its ends."""
    active = _ACTIVE.fullmatch(template)
    passive = _PASSIVE.fullmatch(template)
    found = active or passive
    if not found or _MUTUAL.match(found[1]):
        return None
    return Verb(found[1], "subject" if active else "object")


def verbs_beside(tokens: Sequence[str], name: range, stop_words: Container[str]) -> list[Verb]:
    """The words next to a name that, if they are verbs, leave no doubt of its role."""
    before = ["", "", *tokens[: name.start]]
    if before[-1] in ("the", "a", "an"):
        before = ["", *before[:-1]]
    after = [*tokens[name.stop :], "", ""]
    if after[0] == "s":  # The verb is about something of the name's.
        return []
    found = []
    is_whole_phrase = not after[0] or after[0] in stop_words  # In "by the Alien director", the name only describes.
    if is_whole_phrase and before[-1] == "by":
        found.append(Verb(before[-2], "subject"))
    elif (
        is_whole_phrase and before[-1].endswith(("s", "ed", "ing")) and before[-2] not in ("the", "a", "an", "s", *_DO)
    ):
        found.append(Verb(before[-1], "object"))
    if before[-1] in _DO or (before[-1] in _BE and after[0].endswith("ing")):
        found.append(Verb(after[0], "subject"))
    elif before[-1] in _BE and after[0].endswith(("ed", "en")):
        found.append(Verb(after[0], "object"))
    return found
