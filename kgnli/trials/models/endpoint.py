"""A model behind an OpenAI-compatible endpoint, asked through the official client."""

import os
from collections.abc import Sequence
from typing import Any

from kgnli.io.errors import InputError
from kgnli.trials.conditions import FactRow
from kgnli.trials.models.base import FrozenModel, Prompt, Reply, rough_tokens
from kgnli.trials.options import KEY_VARIABLE, TrialOptions
from kgnli.trials.prompts import INSTRUCTIONS, template_for
from kgnli.trials.questions import Question, Task

try:
    import openai
except ImportError:
    raise InputError("an endpoint needs the `openai` package", "Install it: pip install 'kgnli[openai]'.") from None

_MAX_TOKENS = 256
_REMEDIES = {
    401: f"Set {KEY_VARIABLE} to a key that it accepts.",
    403: f"Check that the key in {KEY_VARIABLE} may use this model.",
    404: "Check the model's name, and the URL, which mostly ends in /v1.",
}


class Endpoint(FrozenModel):
    def __init__(self, options: TrialOptions, task: Task) -> None:
        self._url, self.concurrency = options.endpoint, options.concurrency
        self._template = template_for(options, INSTRUCTIONS[task])
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} has characters that no key has", "Copy the key again.")
        # A local server needs no key, but the client insists on one.
        self._client = openai.OpenAI(
            base_url=self._url, api_key=self._key or "none", timeout=options.timeout, max_retries=options.retries
        )
        body = {"temperature": 0, "max_tokens": options.max_tokens or _MAX_TOKENS} | options.request
        self._model, self._body = options.model, {name: value for name, value in body.items() if value is not None}
        self.identity, self._was_reached = [self._url, self._model, self._body], False

    def prompt(self, question: Question, facts: Sequence[FactRow]) -> Prompt:
        return Prompt(text := self._template.filled(question, facts), question, facts, rough_tokens(text))

    def replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        return [self._reply(prompt.text) for prompt in prompts]

    def _reply(self, text: str) -> Reply:
        try:
            completion = self._client.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": text}], extra_body=self._body
            )
        except openai.APIStatusError as error:
            self._was_reached = True
            return self._refusal(error)
        except openai.APITimeoutError:
            return Reply(error="no reply within `timeout`")
        except openai.APIConnectionError:
            if self._was_reached:
                return Reply(error="the connection failed")
            remedy = "Check the URL, and that the server runs."
            raise InputError("the endpoint cannot be reached", remedy, file=self._url) from None
        except (openai.APIError, ValueError):
            return Reply(error="the reply is no chat completion")
        self._was_reached = True
        return self._content(completion)

    def _refusal(self, error: openai.APIStatusError) -> Reply:
        said = error.body.get("message", "") if isinstance(error.body, dict) else error.body or ""
        message = f"status {error.status_code}: {self._without_key(str(said))[:300]}".rstrip(": ")
        remedy = _REMEDIES.get(error.status_code)
        if error.status_code == 400 and error.param in self._body:  # Reasoning models refuse both of our defaults.
            remedy = f"Leave it out with the `request` option (--request {error.param}=null)."
        if remedy:
            raise InputError(f"the endpoint answered with {message}", remedy, file=self._url) from None
        return Reply(error=message)

    def _content(self, completion: Any) -> Reply:
        """The client checks no reply's shape."""
        try:
            choice = completion.choices[0]
            text = (choice.message.content or "").strip()
        except (AttributeError, LookupError, TypeError):
            return Reply(error="the reply is no chat completion")
        if text:
            return Reply(self._without_key(text))
        return Reply(error="the reply is empty" + ", as it used up `max_tokens`" * (choice.finish_reason == "length"))

    def _without_key(self, text: str) -> str:
        """Some servers quote the key back. A short one is a placeholder, and may be a word of the answer."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text
