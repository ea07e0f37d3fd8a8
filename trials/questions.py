"""Rows of examples as the questions of a trial."""

import heapq
from collections.abc import Sequence
from typing import Literal, NamedTuple

import pyarrow as pa

from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed
from kgnli.io.progress import log
from kgnli.io.settings import one_of
from kgnli.nli.controls import draw
from kgnli.retrieval.augmented.choices import CHOICES, has_choices
from kgnli.retrieval.augmented.schema import GOLD_ANSWERS
from kgnli.trials.options import TrialOptions

Task = Literal["pairs", "choices", "answers"]
NLI_LABELS = ("entailment", "neutral", "contradiction")
_MOST_LABELS = 200  # Beyond that, the labels are short answers.


class Question(NamedTuple):
    premise: str
    hypothesis: str
    row: int
    id: str
    task: Task
    choices: Sequence[str]  # For pairs, the labels.
    answers: Sequence[str]  # Each of them is right.

    @property
    def text(self) -> str:
        if self.task == "pairs":
            return f"Premise: {self.premise}\nHypothesis: {self.hypothesis}"
        return "\n".join(filter(None, (self.premise, self.hypothesis)))


def questions_in(rows: pa.Table, options: TrialOptions, classes: Sequence[str] = ()) -> list[Question]:
    """One for every row, with or without an answer. `classes` stand in for the file's labels."""
    premises, hypotheses, ids, labels = (rows[name].to_pylist() for name in ("premise", "hypothesis", "id", "label"))
    known = {label for label in labels if label is not None}
    for label in options.labels if known else ():
        one_of(label, sorted(known), "label")
    named = [[options.labels.get(label, label)] if label is not None else [] for label in labels]
    task: Task
    if has_choices(rows.schema):
        task = "choices"
        choices = rows[CHOICES].to_pylist()
        answers = rows[GOLD_ANSWERS].to_pylist() if GOLD_ANSWERS in rows.schema.names else [[]] * len(rows)
    elif classes or 0 < len(known) <= _MOST_LABELS:
        task = "pairs" if any(hypotheses) else "choices"
        choices = [list(classes) or _classes({name for names in named for name in names})] * len(rows)
        answers = named
    else:
        is_listed = GOLD_ANSWERS in rows.schema.names and pa.types.is_list(rows[GOLD_ANSWERS].type)
        task = "answers"
        choices = [[]] * len(rows)
        answers = rows[GOLD_ANSWERS].to_pylist() if is_listed else named
    return [
        Question(premises[row], hypotheses[row], row, ids[row], task, choices[row], answers[row] or [])
        for row in range(len(rows))
    ]


def chosen(questions: Sequence[Question], options: TrialOptions, origin: object) -> list[Question]:
    """Those to ask. A smaller sample is a subset of a larger, so its answers are used again."""
    answered = [each for each in questions if each.answers]
    if not answered:
        remedy = (
            "A trial needs a label, or the right answers. Name their column with the `columns` "
            f"option{bracketed('column')}."
        )
        raise InputError("no example has an answer", remedy, file=origin)
    left_out = len(questions) - len(answered)
    if left_out:
        log.warning("%s of %s examples have no answer, and are left out", f"{left_out:,}", f"{len(questions):,}")
    if options.sample:
        drawn = heapq.nsmallest(options.sample, answered, key=lambda each: draw(each, options.seed, "sample"))
        return sorted(drawn, key=lambda each: each.row)
    return answered[: options.limit]


def _classes(names: set[str]) -> list[str]:
    """A file with one class must not give the answer away."""
    if len(names) > 1:
        return [name for name in NLI_LABELS if name in names] + sorted(names.difference(NLI_LABELS))
    if names <= set(NLI_LABELS):
        return list(NLI_LABELS)
    raise InputError(f"every example has the label '{min(names)}'", "A trial needs two classes or more.")
