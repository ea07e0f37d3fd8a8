"""A Hugging Face classifier. The facts go before the premise."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from kgnli.embeddings.text.hub import Pinned
from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed
from kgnli.io.hashes import hash_value
from kgnli.trials.models.base import Prompt, Reply, choosing
from kgnli.trials.models.local import LocalModel
from kgnli.trials.options import TrialOptions
from kgnli.trials.prompts import sentences, template_for
from kgnli.trials.questions import Question, Task
from kgnli.trials.selection import FactRow

_ENTAILMENT = "entailment"


class Classifier(LocalModel):
    """It names one of its labels. An NLI model also picks, among other choices, the one that is most entailed."""

    auto_class = transformers.AutoModelForSequenceClassification

    def __init__(self, options: TrialOptions, task: Task, model: Pinned, config: Any) -> None:
        if task == "answers":
            cause = f"{model.name} is a classifier, and these questions have no choices"
            raise InputError(cause, "Use a seq2seq or causal model, or an endpoint.")
        super().__init__(options, task, model, config)
        self._labels = [str(config.id2label[at]).lower() for at in range(config.num_labels)]
        self._template = options.prompt and template_for(options, "")

    def prompt(self, question: Question, facts: Sequence[FactRow]) -> Prompt:
        """Its text is the first of the two that the model reads."""
        second = max(self._second_texts(question), key=len)

        def write(kept: Sequence[FactRow]) -> tuple[str, int]:
            own = question.premise if question.task == "pairs" else question.text
            text = self._template.filled(question, kept) if self._template else " ".join([*sentences(kept), own])
            return text, self.length(*filter(None, (text, second)))

        prompt = self.fitted(question, facts, write, self.limit)
        return prompt._replace(tokens=prompt.tokens * len(self._second_texts(question)))

    def shown(self, prompt: Prompt) -> str:
        """Each of its inputs on a line."""
        seconds = self._second_texts(prompt.question)
        between = f" {self.tokenizer.sep_token or '|'} "
        return "\n".join(between.join(filter(None, (prompt.text, second))) for second in seconds)

    def key(self, prompt: Prompt) -> str:
        return hash_value([prompt.text, prompt.question.hypothesis, prompt.question.choices])

    def replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        seconds = [self._second_texts(prompt.question) for prompt in prompts]
        texts = [
            (prompt.text, second) if second else prompt.text
            for prompt, own in zip(prompts, seconds, strict=True)
            for second in own
        ]
        # A classifier that is built on a causal model may have no padding.
        groups = [texts] if self.tokenizer.pad_token and self.config.pad_token_id is not None else [[t] for t in texts]
        logits = torch.cat([self._logits(group) for group in groups]).split(list(map(len, seconds)))
        return [
            choosing(prompt.question, self._scores(prompt.question, own))
            for prompt, own in zip(prompts, logits, strict=True)
        ]

    def _logits(self, texts: Sequence[Any]) -> torch.Tensor:
        padded = {"padding": len(texts) > 1, "return_tensors": "pt"}
        inputs = self.tokenizer(texts, truncation=True, max_length=self.limit, **padded).to(self.device)
        with torch.inference_mode():
            logits: torch.Tensor = self.network(**inputs).logits.float().cpu()
        return logits

    def _second_texts(self, question: Question) -> Sequence[str]:
        if self._names(question):
            return [question.hypothesis]
        if question.task == "choices" and _ENTAILMENT in self._labels:
            return question.choices
        cause = f"the model's labels are {', '.join(self._labels)}, and the examples' are {', '.join(question.choices)}"
        raise InputError(
            cause, f"Give each label the model's name for it, with the `labels` option{bracketed('label', 'OURS=ITS')}."
        )

    def _names(self, question: Question) -> dict[int, str]:
        """For each of its labels that has one, the examples' name. Where they have two, all but entailment are one."""
        choices = {choice.lower(): choice for choice in question.choices}
        if question.task == "pairs" and len(choices) == 2 and _ENTAILMENT in {*choices} & {*self._labels}:
            other = next(choice for name, choice in choices.items() if name != _ENTAILMENT)
            return {at: choices[label] if label == _ENTAILMENT else other for at, label in enumerate(self._labels)}
        names = {at: choices[label] for at, label in enumerate(self._labels) if label in choices}
        return names if len(set(names.values())) == len(choices) else {}

    def _scores(self, question: Question, logits: torch.Tensor) -> list[float]:
        """Of the choices. One that stands for several labels has the best of theirs."""
        names = self._names(question)
        if names:
            return [max(float(logits[0, at]) for at in names if names[at] == choice) for choice in question.choices]
        return list(logits.log_softmax(dim=-1)[:, self._labels.index(_ENTAILMENT)].tolist())
