"""Who does what to whom. "Who manages Bo?" is not answered by one whom Bo manages, however well the rest fits."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.question import Question
from kgnli.retrieval.text.analyser import Analyser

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


class VerbRule:
    def __init__(self, graph: QueryGraph, templates: Sequence[str], analyser: Analyser) -> None:
        self._analyser = analyser
        # By a verb's stem and the role of the name that a step starts at, the steps that start at the other end.
        self._reversed: dict[tuple[str, Role], list[int]] = {}
        for at, verb in enumerate(map(verb_of, templates)):
            if verb is None:
                continue
            (stem,) = analyser.stems([verb.text])
            for role in get_args(Role):
                steps = np.flatnonzero(graph.arc == 2 * at + (role == verb.role)).tolist()
                self._reversed.setdefault((stem, role), []).extend(steps)

    def against(self, question: Question) -> Iterator[tuple[int, list[int]]]:
        """Each mention, with the steps that would give it the other role than the question's verbs do."""
        words = ["" if token.text in "?." else token.text for token in question.tokens]
        for at, mention in enumerate(question.mentions if self._reversed else ()):
            verbs = verbs_beside(words, mention.tokens, self._analyser.stop_words)
            keys = zip(self._analyser.stems([verb.text for verb in verbs]), (verb.role for verb in verbs), strict=True)
            steps = [step for key in keys for step in self._reversed.get(key, ())]
            if steps:
                yield at, steps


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
