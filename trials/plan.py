"""A trial that is ready to run: every prompt is written, and no call has been made."""

from typing import Any, NamedTuple

import pyarrow as pa

from kgnli.io.progress import log
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.schema import Output
from kgnli.trials.asking import Estimate
from kgnli.trials.conditions import UNGATED, Retrieve, with_controls, with_gold
from kgnli.trials.models.base import FrozenModel
from kgnli.trials.models.choosing import open_model
from kgnli.trials.models.function import Function
from kgnli.trials.options import TrialOptions
from kgnli.trials.outcomes import Asked, Outcome
from kgnli.trials.questions import Task, chosen, questions_in
from kgnli.trials.replies import is_right
from kgnli.trials.result import FAILED, RIGHT, SCHEMA, UNREADABLE, WRONG, Trial
from kgnli.trials.selection import Shown


class Examples(NamedTuple):
    """Where a trial's examples and their facts come from."""

    rows: pa.Table
    origin: object
    retrieve: Retrieve
    graphs: GraphUnion
    retrieval: dict[str, Any]  # The augmented parquet's metadata.


def shown_to(model: FrozenModel, task: Task, retrieval: dict[str, Any], options: TrialOptions) -> Shown:
    output = Output(**retrieval["output"])
    k = retrieval["params"]["k"] * (1 + output.per_side)
    usual = min(model.usual_k(task) or k, k)
    if not options.k and usual < k:
        log.info("Such a model is shown only the best %d of the facts. For more, give the trial a `k`", usual)
    return Shown(
        options.k or usual, retrieval["params"]["min_relevance"] if options.gate and output.relevance else None
    )


def check_facts(retrieval: dict[str, Any], options: TrialOptions) -> None:
    output = Output(**retrieval["output"])
    options.check_facts(retrieval["method"], output, retrieval["params"]["k"] * (1 + output.per_side))


class Plan:
    def __init__(self, examples: Examples, options: TrialOptions, function: Function | None = None) -> None:
        check_facts(examples.retrieval, options)
        everyone = questions_in(examples.rows, options)
        asked = chosen(everyone, options, examples.origin)
        model = open_model(options, asked[0], function)
        shown = shown_to(model, asked[0].task, examples.retrieval, options)
        cases = [
            *with_gold(asked, examples.rows, examples.graphs, shown.k, examples.origin),
            *with_controls(asked, everyone, examples.retrieve, shown, options.seed),
        ]
        cases.sort(key=lambda case: (case.question.row, case.condition == "gold"))
        self._asked = Asked(model, cases, options)
        self._match = options.match
        self._shown = shown
        self._about = {
            "model": options.model,
            "task": asked[0].task,
            "k": shown.k,
            "options": options.applicable(),
            "retrieval": examples.retrieval,
        }

    def estimate(self) -> Estimate:
        return self._asked.estimate()

    def run(self, **about: Any) -> Trial:
        outcomes = self._asked.outcomes()
        has_gate = self._shown.min_relevance is not None or any(each.opinions for each in outcomes)
        rows = [self._row(each) for each in outcomes if has_gate or each.condition != UNGATED]
        return Trial(pa.Table.from_pylist(rows, SCHEMA), about | self._about)

    def _row(self, found: Outcome) -> dict[str, Any]:
        if found.reply.text is None:
            outcome = FAILED
        elif found.prediction is None:
            outcome = UNREADABLE
        else:
            outcome = RIGHT if is_right(found.prediction, found.prompt.question, self._match) else WRONG
        return found.row() | {"outcome": outcome, "correct": None if outcome == FAILED else outcome == RIGHT}
