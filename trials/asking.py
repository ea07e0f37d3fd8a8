"""Getting a reply to each prompt: from the cache, or else from the model, once for prompts that are the same."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from kgnli.io.errors import InputError
from kgnli.io.progress import log, progress
from kgnli.trials.cache import ReplyCache
from kgnli.trials.model_change import LISTING, SIGNATURE, has_changed
from kgnli.trials.models.base import FrozenModel, Prompt, Reply

_FAILURES_IN_A_ROW = 12


class Estimate(NamedTuple):
    examples: int
    calls: int  # Still to be made.
    cached: int
    prompt_tokens: int

    def __str__(self) -> str:
        text = f"{self.examples:,} examples: {self.calls:,} calls with about {self.prompt_tokens:,} tokens of prompts"
        return text + f"; {self.cached:,} more replies are in the cache" * bool(self.cached)


class Asking:
    def __init__(self, model: FrozenModel, prompts: Sequence[Prompt], cache: ReplyCache) -> None:
        self._model = model
        self._cache = cache
        self._keys = list(map(model.key, prompts))
        self._prompts = distinct = dict(zip(self._keys, prompts, strict=True))
        self._replies = {key: reply for key in distinct if (reply := cache.get(key))}
        self._waiting = {key: prompt for key, prompt in distinct.items() if key not in self._replies}
        tokens = sum(prompt.tokens for prompt in self._waiting.values())
        self.estimate = Estimate(
            len({each.question.row for each in prompts}), len(self._waiting), len(self._replies), tokens
        )

    def replies(self) -> list[Reply]:
        """In the order of the prompts. Failures are not cached, so the next trial asks those again."""
        if self._model.can_be_swapped:
            self._drop_another_models_replies()
        keys = list(self._waiting)
        size = self._model.batch_size
        in_a_row = 0
        if size > 1:  # Prompts of like length need little padding, and the longest shows at once if memory is short.
            keys.sort(key=lambda key: -self._waiting[key].tokens)
        batches = (keys[start : start + size] for start in range(0, len(keys), size))
        with progress("Asking", len(keys), "calls") as bar, _mapping(self._model.concurrency) as each_of:
            for replies in each_of(self._ask, batches):
                self._replies |= replies
                bar.update(len(replies))
                for reply in replies.values():
                    in_a_row = in_a_row + 1 if reply.error else 0
                    if in_a_row == _FAILURES_IN_A_ROW:
                        cause = f"the model failed {in_a_row} times in a row, last with: {reply.error}"
                        raise InputError(cause, "Mend that, and run the trial again. Cached replies are kept.")
        return [self._replies[key] for key in self._keys]

    def _drop_another_models_replies(self) -> None:
        listing = self._model.listing()
        cached = [(self._prompts[key], reply.text or "") for key, reply in self._replies.items()]
        if has_changed(self._model, self._cache, listing, cached):
            log.warning("The model behind this name has changed, so all %s calls are made", f"{len(self._prompts):,}")
            self._cache.clear()
            self._replies = {}
            self._waiting = dict(self._prompts)
        self._cache.note(LISTING, [listing])

    def _ask(self, keys: Sequence[str]) -> Mapping[str, Reply]:
        replies = self._model.replies([self._waiting[key] for key in keys])
        found = {key: _storable(reply) for key, reply in zip(keys, replies, strict=True)}
        self._cache.put(found)
        self._cache.note(SIGNATURE, {reply.signature for reply in found.values()})
        return found


def _storable(reply: Reply) -> Reply:
    """JSON can carry half of a surrogate pair, which UTF-8 cannot."""
    text, error, signature = (each and each.encode(errors="replace").decode() for each in reply[:3])
    return Reply(text, error, signature, reply.scores)


@contextmanager
def _mapping(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """After an error or Ctrl-C no call is begun, and those under way end in the cache, as they are paid for."""
    if threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
