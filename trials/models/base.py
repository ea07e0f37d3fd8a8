"""What a trial asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from kgnli.io.hashes import hash_value
from kgnli.trials.questions import Question, Task
from kgnli.trials.selection import FactRow


class Prompt(NamedTuple):
    text: str
    question: Question
    facts: Sequence[FactRow]  # Those that fitted.
    tokens: int
    truncated: bool = False


class Reply(NamedTuple):
    text: str | None = None
    error: str | None = None
    signature: str | None = None  # What a server says of the model that replied.
    scores: Sequence[float] | None = None  # The choices' log probabilities, if the model gives them.


def choosing(question: Question, logits: Sequence[float]) -> Reply:
    """From a score for each choice."""
    return Reply(question.choices[int(np.argmax(logits))], scores=log_softmax(logits).tolist())


def cut_off(limit: int) -> Reply:
    """What was written so far may not be the answer, so it is no reply."""
    return Reply(error=f"the reply was cut off at {limit:,} tokens; `max_tokens` allows more")


class FrozenModel(ABC):
    batch_size = 1
    concurrency = 1
    may_give_scores = False
    identity: object = None  # All that its replies depend on, besides the prompt. With None they are not cached.
    can_be_swapped = False  # Whether another model may come to have that identity, as behind a server's name.

    @abstractmethod
    def prompt(self, question: Question, facts: Sequence[FactRow]) -> Prompt: ...

    @abstractmethod
    def replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        """A failure of one call is a reply with an error. One that every call would meet is an InputError."""

    def shown(self, prompt: Prompt) -> str:
        """All that it reads, for the record."""
        return prompt.text

    def listing(self) -> str | None:
        """What a server's list of models says of it now."""
        return None

    def usual_k(self, task: Task) -> int | None:
        """How many facts it is shown unless `k` says, if that is fewer than all."""
        return None

    def key(self, prompt: Prompt) -> str:
        """The same for prompts that must get the same reply."""
        return hash_value([prompt.text, prompt.question.choices])


def rough_tokens(text: str) -> int:
    """For a model whose tokenizer we do not have."""
    return len(text.encode()) // 4 + 1
