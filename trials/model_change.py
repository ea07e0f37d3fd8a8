"""Whether cached replies are those of the model that answers now. A server may put any model behind a name."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from kgnli.io.errors import InputError
from kgnli.trials.cache import ReplyCache
from kgnli.trials.models.base import FrozenModel, Prompt, Reply

LISTING = "listing"
SIGNATURE = "signature"
_FEWEST_CHECKS = 3
_MOST_CHECKS = 8
_REPLIES_FOR_A_CHECK = 20

Cached = Sequence[tuple[Prompt, str]]


def has_changed(model: FrozenModel, cache: ReplyCache, listing: str | None, cached: Cached) -> bool:
    """By what the server says of its model, and by asking a few of the cached prompts again."""
    listings = cache.said(LISTING)
    if listing and listings and listing not in listings:
        return True
    checks = [(prompt, text, _ask(model, prompt)) for prompt, text in _sample(cached)]
    answered = [(prompt, text, reply) for prompt, text, reply in checks if reply.text is not None]
    if checks and not answered:
        cause = f"the model failed when it was asked to confirm the cached replies: {checks[0][2].error}"
        raise InputError(cause, "Mend that, and run the trial again. Cached replies are kept.")
    signatures = {reply.signature for *_, reply in answered if reply.signature}
    known = cache.said(SIGNATURE)
    if signatures and known and signatures.isdisjoint(known):
        return True
    # A model that samples gives another reply each time. Another model gives the same other reply twice.
    return any(reply.text != text and _ask(model, prompt).text == reply.text for prompt, text, reply in answered)


def _sample(cached: Cached) -> Cached:
    """With replies that differ, and from all over the trial."""
    count = min(max(len(cached) // _REPLIES_FOR_A_CHECK, _FEWEST_CHECKS), _MOST_CHECKS)
    by_reply: dict[tuple[str, bool], list[tuple[Prompt, str]]] = {}
    for prompt, text in cached[:: len(cached) // 100 + 1]:
        by_reply.setdefault((text, bool(prompt.facts)), []).append((prompt, text))
    return list(filter(None, chain.from_iterable(zip_longest(*by_reply.values()))))[:count]


def _ask(model: FrozenModel, prompt: Prompt) -> Reply:
    return model.replies([prompt])[0]
