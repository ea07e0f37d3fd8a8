"""A trial that is ready to run: every prompt is written, and no call has been made."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pyarrow as pa

from kgnli.io.progress import log
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.schema import Output
from kgnli.trials.asking import Asking, Estimate
from kgnli.trials.cache import open_cache
from kgnli.trials.conditions import Retrieve, with_controls, with_gold
from kgnli.trials.models.base import Prompt, Reply
from kgnli.trials.models.choosing import open_model
from kgnli.trials.models.function import Function
from kgnli.trials.options import TrialOptions
from kgnli.trials.questions import chosen, questions_in
from kgnli.trials.replies import is_right, read_reply
from kgnli.trials.result import FAILED, RIGHT, SCHEMA, UNREADABLE, WRONG, Trial


class Examples(NamedTuple):
    """Where a trial's examples and their facts come from."""

    rows: pa.Table
    origin: object
    retrieve: Retrieve
    graphs: GraphUnion
    retrieval: dict[str, Any]  # The augmented parquet's metadata.


class Plan:
    def __init__(self, examples: Examples, options: TrialOptions, function: Function | None = None) -> None:
        retrieval = examples.retrieval
        self._options = options
        output = Output(**retrieval["output"])
        k = retrieval["params"]["k"]
        k *= 1 + output.per_side
        options.check_facts(retrieval["method"], output, k)
        everyone = questions_in(examples.rows, options)
        asked = chosen(everyone, options, examples.origin)
        self._model = open_model(options, asked[0], function)
        if not options.k and (usual := self._model.usual_k(asked[0].task) or k) < k:
            log.info("Such a model is shown only the best %d of the facts. For more, give the trial a `k`", k := usual)
        cases = [
            *with_gold(asked, examples.rows, examples.graphs, options.k or k, examples.origin),
            *with_controls(asked, everyone, examples.retrieve, options.k or k, options.seed),
        ]
        cases.sort(key=lambda case: (case.question.row, case.condition == "gold"))
        self._conditions = [case.condition for case in cases]
        self._prompts = [self._model.prompt(case.question, case.facts) for case in cases]
        self._about = {
            "model": options.model,
            "task": asked[0].task,
            "k": options.k or k,
            "options": options.applicable(),
            "retrieval": retrieval,
        }

    def estimate(self) -> Estimate:
        with self._asking() as asking:
            return asking.estimate

    def run(self, **about: Any) -> Trial:
        with self._asking() as asking:
            log.info("%s", asking.estimate)
            rows = list(map(self._row, self._conditions, self._prompts, asking.replies()))
        return Trial(pa.Table.from_pylist(rows, SCHEMA), about | self._about)

    @contextmanager
    def _asking(self) -> Iterator[Asking]:
        name = self._options.cache
        with open_cache([self._model.identity, name] if name and self._model.identity else None) as cache:
            yield Asking(self._model, self._prompts, cache)

    def _row(self, condition: str, prompt: Prompt, reply: Reply) -> dict[str, Any]:
        question = prompt.question
        prediction = None
        outcome = FAILED
        if reply.text is not None:
            outcome = UNREADABLE
            prediction = read_reply(reply.text, question)
            if prediction is not None:
                outcome = RIGHT if is_right(prediction, question, self._options.match) else WRONG
        return question._asdict() | {
            "condition": condition,
            "question": question.text,
            "facts": prompt.facts,
            "prompt": prompt.text,
            "reply": reply.text,
            "prediction": prediction,
            "outcome": outcome,
            "correct": None if outcome == FAILED else outcome == RIGHT,
            "error": reply.error,
            "truncated": prompt.truncated,
        }
