"""What the Hugging Face models share: loading, and fitting a prompt to their length."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch
import transformers

from kgnli.embeddings.hardware import resolve_device, resolve_precision
from kgnli.embeddings.text.hub import Pinned, loading
from kgnli.embeddings.text.network import usable_positions
from kgnli.trials.models.base import FrozenModel, Prompt
from kgnli.trials.options import TrialOptions
from kgnli.trials.questions import Question, Task
from kgnli.trials.selection import FactRow

_VERSION = 4  # Of the way in which replies are made here. Raising it retires the cached ones.
_TOKENS = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id", "forced_bos_token_id")
_LONGEST = 100_000  # A tokenizer with no limit claims 10^30 tokens.


class LocalModel(FrozenModel):
    batch_size = 8
    may_give_scores = True

    def __init__(self, options: TrialOptions, task: Task, model: Pinned, config: Any) -> None:
        self._model = model
        self.config = config
        self.device = resolve_device(options.device)
        self._precision = resolve_precision(options.precision, self.device)
        with loading(model):
            # So "</s>" in a fact is text, and ends nothing.
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                model.name, revision=model.hub_revision, split_special_tokens=True, truncation_side="left"
            )
            with torch.device("meta"):
                positions = usable_positions(self.auto_class.from_config(copy.deepcopy(config)))
        self.limit: int = min(self.tokenizer.model_max_length, positions or _LONGEST, _LONGEST)
        self.identity = [_VERSION, model.revision, self._precision, options.scoring, options.max_tokens]

    @property
    @abstractmethod
    def auto_class(self) -> Any: ...

    @cached_property
    def network(self) -> Any:
        """Loaded only once a reply is not in the cache."""
        with loading(self._model):
            network = self.auto_class.from_pretrained(
                self._model.name, revision=self._model.hub_revision, dtype=getattr(torch, self._precision)
            )
        if network.can_generate():
            # Its makers' penalties and lengths would apply to every reply, which would then not be the greedy one.
            own = network.generation_config
            network.generation_config = transformers.GenerationConfig(**{name: getattr(own, name) for name in _TOKENS})
        return network.eval().to(self.device)

    def length(self, *texts: str) -> int:
        return len(self.tokenizer(*texts, verbose=False)["input_ids"])

    def fitted(
        self,
        question: Question,
        facts: Sequence[FactRow],
        write: Callable[[Sequence[FactRow]], tuple[str, int]],
        room: int,
    ) -> Prompt:
        """The last facts are dropped until it fits. `write` gives the text for some facts, and its tokens."""
        kept = facts
        text, tokens = write(facts)
        while tokens > room and kept:
            kept = kept[:-1]
            text, tokens = write(kept)
        return Prompt(text, question, kept, min(tokens, room), tokens > room or len(kept) < len(facts))
