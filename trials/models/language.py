"""Hugging Face seq2seq and causal models. Choices are scored by likelihood, and short answers are generated."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from inspect import signature
from itertools import takewhile
from typing import Any, ClassVar

import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from kgnli.embeddings.text.hub import Pinned
from kgnli.io.errors import InputError
from kgnli.trials.models.base import Prompt, Reply, choosing, cut_off
from kgnli.trials.models.local import LocalModel
from kgnli.trials.options import TrialOptions
from kgnli.trials.prompts import COMPLETIONS, INSTRUCTIONS, letters, template_for
from kgnli.trials.questions import Question, Task
from kgnli.trials.replies import after_thoughts, has_thought_marks, is_thinking
from kgnli.trials.selection import FactRow

_MAX_TOKENS = 64
_MAX_TOKENS_TO_CHAT = 256
_MAX_TOKENS_TO_THINK = 4096
_PLACEHOLDER = "@message@"

Prefixes = Sequence[Sequence[int]]  # Of one prompt's choices: all their tokens but the last.


class LanguageModel(LocalModel):
    scoring: ClassVar[str]
    templates: ClassVar[dict[Task, str]]

    def __init__(self, options: TrialOptions, task: Task, model: Pinned, config: Any) -> None:
        super().__init__(options, task, model, config)
        self._given_max_tokens = options.max_tokens
        self._template = template_for(options, self.default_template(options, task))
        lists_choices = "choices" in self._template.fields
        if options.scoring == "letter" and task != "answers" and not lists_choices:
            raise InputError("letters are scored, but the prompt lists no choices", "Add {choices} to it.")
        self._by_letter = lists_choices and (options.scoring or self.scoring) == "letter"

    def default_template(self, options: TrialOptions, task: Task) -> str:
        return (INSTRUCTIONS if options.scoring == "letter" else self.templates)[task]

    def prompt(self, question: Question, facts: Sequence[FactRow]) -> Prompt:
        def write(kept: Sequence[FactRow]) -> tuple[str, int]:
            return (text := self._template.filled(question, kept)), self.length(text)

        return self.fitted(question, facts, write, self.room(question))

    def replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        with torch.inference_mode():
            if not prompts[0].question.choices:
                return self._generated(prompts)
            scored = zip(prompts, self.likelihoods(prompts), strict=True)
            return [choosing(prompt.question, scores.tolist()) for prompt, scores in scored]

    def targets(self, question: Question) -> Sequence[str]:
        return letters(question.choices) if self._by_letter else question.choices

    def likelihoods(self, prompts: Sequence[Prompt]) -> list[Tensor]:
        """Each choice's mean log-probability for a token. A prompt is read once for all its choices."""
        targets = list(map(self.target_ids, prompts))
        # Choices of one token, such as letters, need one row between them.
        prefixes = [list(dict.fromkeys(tuple(target[:-1]) for target in own)) for own in targets]
        found = []
        for own, starts, logits in zip(
            targets, prefixes, self.next_tokens(list(map(self.prompt_ids, prompts)), prefixes), strict=True
        ):
            predicted = logits.float().log_softmax(dim=-1)
            rows = (predicted[starts.index(tuple(target[:-1])), range(len(target)), target] for target in own)
            found.append(torch.stack([row.mean() for row in rows]))
        return found

    def prompt_ids(self, prompt: Prompt) -> Tensor:
        ids = self.tokenizer(prompt.text, truncation=True, max_length=self.room(prompt.question))["input_ids"]
        return torch.tensor(ids, device=self.device)

    def padded(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """On the right, where no earlier position can see it."""
        return pad_sequence([torch.tensor(row, device=self.device) for row in rows], batch_first=True)

    @abstractmethod
    def room(self, question: Question) -> int:
        """The most tokens that the prompt may have."""

    @abstractmethod
    def target_ids(self, prompt: Prompt) -> list[list[int]]: ...

    @abstractmethod
    def next_tokens(self, prompts: list[Tensor], prefixes: Sequence[Prefixes]) -> Iterable[Tensor]:
        """For each prompt its logits from the reply's first token on, as (prefixes, positions, vocabulary)."""

    @cached_property
    def lead(self) -> str:
        """What a chat template has already written of the reply, such as the start of its thoughts."""
        return ""

    @property
    def stops_at_a_line(self) -> bool:
        """A model that only continues text would go on to invent the next question."""
        return False

    @cached_property
    def max_tokens(self) -> int:
        """Of a reply. No more than half of what the model reads is set aside for it, unless the user says so."""
        usual = _MAX_TOKENS_TO_CHAT if self.tokenizer.chat_template else _MAX_TOKENS
        if self._thinks:
            usual = _MAX_TOKENS_TO_THINK
        return self._given_max_tokens or min(usual, self.limit // 2)

    @cached_property
    def _thinks(self) -> bool:
        marks = " ".join([str(self.tokenizer.chat_template), *self.tokenizer.get_added_vocab()])
        return has_thought_marks(marks)

    def _generated(self, prompts: Sequence[Prompt]) -> list[Reply]:
        is_causal = not self.config.is_encoder_decoder
        rows = list(map(self.prompt_ids, prompts))
        filler = self.tokenizer.pad_token_id or self.tokenizer.eos_token_id or 0
        side = "left" if is_causal else "right"
        ids = pad_sequence(rows, batch_first=True, padding_value=filler, padding_side=side)
        mask = pad_sequence(list(map(torch.ones_like, rows)), batch_first=True, padding_side=side)
        start = ids.shape[1] if is_causal else 1  # A decoder's first token is given to it, and may be one that ends.

        def has_a_line(written: Tensor, scores: object, **_: object) -> Tensor:
            return torch.tensor([self._has_a_line(row) for row in written[:, start:].tolist()], device=written.device)

        output = self.network.generate(
            input_ids=ids,
            attention_mask=mask,
            max_new_tokens=self.max_tokens,
            pad_token_id=filler,
            eos_token_id=self._ends or None,
            stopping_criteria=[has_a_line] if self.stops_at_a_line else [],
        )
        return [self._reply(row) for row in output[:, start:].tolist()]

    @cached_property
    def _ends(self) -> list[int]:
        own = self.network.generation_config.eos_token_id
        return sorted({*(own if isinstance(own, list) else [own]), self.tokenizer.eos_token_id} - {None})

    def _reply(self, ids: list[int]) -> Reply:
        if self.stops_at_a_line and self._has_a_line(ids):
            return Reply(after_thoughts(self._text(ids)).strip().partition("\n")[0])
        written = list(takewhile(lambda token: token not in self._ends, ids))
        return Reply(self._text(written).strip()) if len(written) < len(ids) else cut_off(self.max_tokens)

    def _has_a_line(self, ids: list[int]) -> bool:
        return "\n" in after_thoughts(self._text(ids)).lstrip()

    def _text(self, ids: list[int]) -> str:
        return self.lead + str(self.tokenizer.decode([token for token in ids if token not in self._unseen]))

    @cached_property
    def _unseen(self) -> set[int]:
        """The special tokens, but for those that mark thoughts."""
        added = self.tokenizer.added_tokens_decoder.items()
        return {number for number, token in added if token.special and not has_thought_marks(token.content)}


class Seq2Seq(LanguageModel):
    auto_class = transformers.AutoModelForSeq2SeqLM
    scoring = "letter"
    templates = INSTRUCTIONS

    def usual_k(self, task: Task) -> int | None:
        """Flan-T5 chooses best with one fact, and with ten no better than with none (`benchmarks/trials.py`)."""
        return 1 if task == "choices" else None

    def room(self, question: Question) -> int:
        return self.limit

    def target_ids(self, prompt: Prompt) -> list[list[int]]:
        ids = self.tokenizer(list(self.targets(prompt.question)), add_special_tokens=not self._by_letter)["input_ids"]
        return [each[: self.limit] for each in ids]

    def next_tokens(self, prompts: list[Tensor], prefixes: Sequence[Prefixes]) -> Iterable[Tensor]:
        mask = pad_sequence(list(map(torch.ones_like, prompts)), batch_first=True)
        counts = list(map(len, prefixes))
        states = self.network.get_encoder()(input_ids=pad_sequence(prompts, batch_first=True), attention_mask=mask)[0]
        start = self.network.generation_config.decoder_start_token_id
        ids = self.padded([[start, *prefix] for own in prefixes for prefix in own])
        owners = [at for at, count in enumerate(counts) for _ in range(count)]
        inputs = {"encoder_outputs": (states[owners],), "attention_mask": mask[owners], "decoder_input_ids": ids}
        logits: Iterable[Tensor] = self.network(**inputs, use_cache=False).logits.split(counts)
        return logits


class Causal(LanguageModel):
    auto_class = transformers.AutoModelForCausalLM
    scoring = "text"
    templates = COMPLETIONS

    def default_template(self, options: TrialOptions, task: Task) -> str:
        if task == "answers" and self.tokenizer.chat_template:
            return INSTRUCTIONS[task]
        return super().default_template(options, task) + "\nAnswer:" * (options.scoring == "letter")

    @cached_property
    def lead(self) -> str:
        return "<think>" if self._chat and is_thinking(self.tokenizer.decode(self._chat[1])) else ""

    @property
    def stops_at_a_line(self) -> bool:
        return not self._chat

    def prompt_ids(self, prompt: Prompt) -> Tensor:
        """A chat model that is to write gets its template. Without that, it often ends its turn at once."""
        if prompt.question.choices or not self._chat:
            return super().prompt_ids(prompt)
        own = self.tokenizer(prompt.text, add_special_tokens=False, verbose=False)["input_ids"]
        return torch.tensor(self._chat[0] + own[-self.room(prompt.question) :] + self._chat[1], device=self.device)

    def shown(self, prompt: Prompt) -> str:
        if prompt.question.choices or not self._chat:
            return prompt.text
        before, after = map(self.tokenizer.decode, self._chat)
        return f"{before}{prompt.text}{after}"

    @cached_property
    def _chat(self) -> list[list[int]]:
        """The tokens before and after a user's message. Only among these are special tokens read as such."""
        if not self.tokenizer.chat_template:
            return []
        message = {"role": "user", "content": _PLACEHOLDER}
        text = self.tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True)
        parts = text.split(_PLACEHOLDER)
        return list(self.tokenizer(parts, add_special_tokens=False, split_special_tokens=False)["input_ids"])

    def room(self, question: Question) -> int:
        longest = max((self.length(f" {each}") + 1 for each in self.targets(question)), default=self.max_tokens)
        longest += 0 if question.choices else sum(map(len, self._chat))
        if longest >= self.limit:
            cause = f"a reply to the example {question.id} would fill all {self.limit:,} tokens that the model reads"
            raise InputError(cause, "Shorten its choices, lower `max_tokens`, or use another model.")
        return self.limit - longest

    def target_ids(self, prompt: Prompt) -> list[list[int]]:
        """Cut from the whole text, as a word may be other tokens at the start of one."""
        texts = [f"{prompt.text} {each}" for each in self.targets(prompt.question)]
        length = self.length(prompt.text)
        return [ids[length:] or ids[-1:] for ids in self.tokenizer(texts, verbose=False)["input_ids"]]

    def next_tokens(self, prompts: list[Tensor], prefixes: Sequence[Prefixes]) -> Iterable[Tensor]:
        return map(self._continued, prompts, prefixes)

    def _continued(self, prompt: Tensor, prefixes: Prefixes) -> Tensor:
        shared = prompt[None, :-1]
        last = self.padded([[int(prompt[-1]), *prefix] for prefix in prefixes])
        read = self.network.base_model(input_ids=shared, use_cache=True) if shared.numel() else None
        name = (
            "cache" if "cache" in signature(self.network.forward).parameters else "past_key_values"
        )  # Its older name.
        cache = getattr(read, name, None)
        if isinstance(cache, transformers.Cache):
            cache.reorder_cache(last.new_zeros(len(last)))
            inputs = {"input_ids": last, name: cache}
        else:  # A model without attention keeps no such cache.
            inputs = {"input_ids": torch.cat((shared.expand(len(last), -1), last), dim=1)}
        logits: Tensor = self.network(**inputs).logits[:, -last.shape[1] :]
        return logits
