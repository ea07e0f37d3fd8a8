"""From cases to what the model makes of each, through its gate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from kgnli.io.progress import log
from kgnli.trials.asking import Asking, Estimate
from kgnli.trials.cache import open_cache
from kgnli.trials.conditions import NONE, UNGATED, Case
from kgnli.trials.gate import Gate, Opinions
from kgnli.trials.models.base import FrozenModel, Prompt, Reply
from kgnli.trials.options import TrialOptions
from kgnli.trials.replies import read_reply


class Outcome(NamedTuple):
    condition: str
    prompt: Prompt
    reply: Reply
    prediction: str | None
    opinions: Opinions | None = None  # If the gate weighed two,
    weight: float | None = None  # and what it gave the one with facts.

    def row(self) -> dict[str, Any]:
        return self.prompt.question._asdict() | {
            "condition": self.condition,
            "question": self.prompt.question.text,
            "facts": self.prompt.facts,
            "prompt": self.prompt.text,
            "reply": self.reply.text,
            "prediction": self.prediction,
            "weight": self.weight,
            "error": self.reply.error,
            "truncated": self.prompt.truncated,
        }


class Asked:
    """Cases with their prompts. The gate needs a question's case with no facts too."""

    def __init__(self, model: FrozenModel, cases: Sequence[Case], options: TrialOptions) -> None:
        self._model = model
        self._options = options
        self._gate = (
            Gate.read(Path(options.gate)) if isinstance(options.gate, str) else Gate() if options.gate else None
        )
        self._cases = cases
        self._prompts = [model.prompt(case.question, case.facts) for case in cases]

    def estimate(self) -> Estimate:
        with self._asking() as asking:
            return asking.estimate

    def outcomes(self) -> list[Outcome]:
        with self._asking() as asking:
            log.info("%s", asking.estimate)
            found = list(zip(self._cases, self._prompts, asking.replies(), strict=True))
        without = {case.question.row: reply for case, _, reply in found if case.condition == NONE}
        return [self._outcome(case, prompt, reply, without.get(case.question.row)) for case, prompt, reply in found]

    @contextmanager
    def _asking(self) -> Iterator[Asking]:
        name = self._options.cache
        with open_cache([self._model.identity, name] if name and self._model.identity else None) as cache:
            yield Asking(self._model, self._prompts, cache)

    def _outcome(self, case: Case, prompt: Prompt, reply: Reply, without: Reply | None) -> Outcome:
        question = case.question
        prompt = prompt._replace(text=self._model.shown(prompt))
        if self._gate and prompt.facts and case.condition != UNGATED and reply.scores and without and without.scores:
            relevance = max(1 if fact["relevance"] is None else fact["relevance"] for fact in prompt.facts)
            opinions = Opinions(without.scores, reply.scores, relevance)
            prediction = question.choices[int(self._gate.weighed(opinions).argmax())]
            return Outcome(case.condition, prompt, reply, prediction, opinions, self._gate.weight(opinions))
        return Outcome(case.condition, prompt, reply, None if reply.text is None else read_reply(reply.text, question))
