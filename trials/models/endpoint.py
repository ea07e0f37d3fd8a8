"""A model behind an OpenAI-compatible endpoint, asked through the official client."""

import os
import re
import time
from collections.abc import Sequence
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed
from kgnli.io.hashes import hash_value
from kgnli.trials.models.base import FrozenModel, Prompt, Reply, cut_off, rough_tokens
from kgnli.trials.options import TrialOptions
from kgnli.trials.prompts import INSTRUCTIONS, template_for
from kgnli.trials.questions import Question, Task
from kgnli.trials.replies import after_thoughts
from kgnli.trials.selection import FactRow

try:
    import openai
except ImportError:
    raise InputError("an endpoint needs the `openai` package", "Install it: pip install 'kgnli[openai]'.") from None

_VERSION = 2  # Of the way in which replies are made here. Raising it retires the cached ones.
_MAX_TOKENS = 256
_MAX_TOKENS_TO_THINK = 16_384
_LIMITS = ("max_tokens", "max_completion_tokens")
_JUST_NOW_SECONDS = 60


class Endpoint(FrozenModel):
    can_be_swapped = True

    def __init__(self, options: TrialOptions, task: Task) -> None:
        self._options = options
        self.concurrency = options.concurrency
        self._template = template_for(options, INSTRUCTIONS[task])
        self._key = _key_of(options)
        sent_key = self._key or "none"  # A local server needs no key, but the client insists on one.
        self._client = openai.OpenAI(
            base_url=options.endpoint,
            api_key=sent_key,
            default_headers=None if options.is_openai else _without_openais_headers(sent_key),
            timeout=options.timeout,
            max_retries=options.retries,
        )
        self.identity = [_VERSION, options.endpoint, options.model, options.max_tokens, options.request]
        # These follow what the model turns out to need.
        self._limit = options.max_tokens or _MAX_TOKENS
        self._limit_field = _LIMITS[options.is_openai]
        self._defaults: dict[str, Any] = {"temperature": 0}
        self._was_reached = False

    def prompt(self, question: Question, facts: Sequence[FactRow]) -> Prompt:
        text = self._template.filled(question, facts)
        return Prompt(text, question, facts, rough_tokens(text))

    def replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        return [self._with_room(prompt.text) for prompt in prompts]

    def listing(self) -> str | None:
        """llama.cpp gives its file's size there, vLLM its path, and Ollama when it was made."""
        try:
            listed = self._client.with_options(max_retries=0, timeout=10).models.list().data
            (entry,) = (each.to_dict(warnings=False) for each in listed if each.id == self._options.model)
        except (openai.APIError, AttributeError, TypeError, ValueError):  # It need have no such list.
            return None
        created = entry.get("created")
        if isinstance(created, int | float) and abs(time.time() - created) < _JUST_NOW_SECONDS:
            del entry["created"]  # Some servers give the time of the request.
        return hash_value([entry.get(name) for name in ("created", "meta", "root", "digest")])

    def _with_room(self, text: str) -> Reply:
        """A reasoning model uses up a short limit before it answers. Unless the user set that, it gets a long one."""
        limit = self._limit
        reply = self._reply(text, limit)
        is_ours = not self._options.max_tokens and self._options.request.keys().isdisjoint(_LIMITS)
        if reply != cut_off(limit) or not is_ours or limit == _MAX_TOKENS_TO_THINK:
            return reply
        longer = self._reply(text, _MAX_TOKENS_TO_THINK)
        if longer.text is not None:
            self._limit = _MAX_TOKENS_TO_THINK
        elif longer != cut_off(_MAX_TOKENS_TO_THINK):  # As where the model's context is shorter.
            return Reply(error=f"{reply.error}, but {_MAX_TOKENS_TO_THINK:,} failed with: {longer.error}")
        return longer

    def _body(self, limit: int) -> dict[str, Any]:
        given = self._options.request
        limited = {self._limit_field: limit} if given.keys().isdisjoint(_LIMITS) else {}
        return {name: value for name, value in (self._defaults | limited | given).items() if value is not None}

    def _reply(self, text: str, limit: int) -> Reply:
        body = self._body(limit)
        try:
            completion = self._client.chat.completions.create(
                model=self._options.model, messages=[{"role": "user", "content": text}], extra_body=body
            )
        except openai.APIStatusError as error:
            self._was_reached = True
            if error.status_code == 400 and "output limit was reached" in _message(error):  # OpenAI's words.
                return cut_off(limit)
            self._adapt_to(error)
            return self._reply(text, limit) if self._body(limit) != body else self._refusal(error, body)
        except openai.APITimeoutError:
            return Reply(error="no reply within `timeout`")
        except openai.APIConnectionError:
            if self._was_reached:
                return Reply(error="the connection failed")
            remedy = "Check the URL, and that the server runs."
            raise InputError("the endpoint cannot be reached", remedy, file=self._options.endpoint) from None
        except (openai.APIError, ValueError):
            return Reply(error="the reply is no chat completion")
        self._was_reached = True
        return self._content(completion, next((body[name] for name in _LIMITS if name in body), limit))

    def _adapt_to(self, error: openai.APIStatusError) -> None:
        """Reasoning models refuse both of our defaults."""
        if error.status_code != 400:
            return
        said = f"{error.param} {_message(error)}".lower()
        is_unsupported = bool(re.search(r"unsupported|not support", said))
        if "max_tokens" in said and is_unsupported:
            self._limit_field = "max_completion_tokens"
        if error.param == "temperature" or ("temperature" in said and is_unsupported):
            self._defaults = {}

    def _refusal(self, error: openai.APIStatusError, body: dict[str, Any]) -> Reply:
        message = f"status {error.status_code}: {self._without_key(_message(error))[:300]}".rstrip(": ")
        variable = self._options.key_variable
        remedy = None
        if error.status_code in (401, 403) and variable:
            remedy = f"Set {variable} to a key that may use this model."
        elif error.status_code in (401, 403):
            remedy = (
                "Put its key in an environment variable, and name that with "
                f"`api_key_env`{bracketed('api-key-env', 'NAME')}."
            )
        elif error.status_code == 404:
            remedy = "Check the model's name, and the URL, which mostly ends in /v1."
        elif error.status_code == 400 and error.param in body and body[str(error.param)] != _MAX_TOKENS_TO_THINK:
            remedy = f"Leave it out with the `request` option{bracketed('request', f'{error.param}=null')}."
        if remedy:
            raise InputError(f"the endpoint answered with {message}", remedy, file=self._options.endpoint) from None
        return Reply(error=message)

    def _content(self, completion: Any, limit: int) -> Reply:
        """The client checks no reply's shape."""
        try:
            choice = completion.choices[0]
            text = (choice.message.content or "").strip()
        except (AttributeError, LookupError, TypeError):
            return Reply(error="the reply is no chat completion")
        if choice.finish_reason == "length":
            return cut_off(limit)
        if choice.finish_reason == "content_filter":
            return Reply(error="the server's content filter stopped the reply")
        if not after_thoughts(text).strip():
            return Reply(error="the reply is empty")
        # OpenAI names a dated model, and its fingerprint changes from call to call.
        fingerprint = None if self._options.is_openai else completion.system_fingerprint
        return Reply(self._without_key(text), signature=hash_value([completion.model, fingerprint]))

    def _without_key(self, text: str) -> str:
        """Some servers quote the key back. A short one is a placeholder, and may be a word of the answer."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _key_of(options: TrialOptions) -> str:
    variable = options.key_variable
    key = os.environ.get(variable, "").strip() if variable else ""
    if options.api_key_env and not key:
        raise InputError("the variable that `api_key_env` names is not set", "Set it to the endpoint's key.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} has characters that no key has", "Copy the key again.")
    return key


def _without_openais_headers(key: str) -> dict[str, Any]:
    """The client takes these from OpenAI's environment variables, and would send them to any host."""
    custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    omitted = ("OpenAI-Organization", "OpenAI-Project", *(name for name in custom if name.lower() != "authorization"))
    return dict.fromkeys(filter(None, omitted), openai.Omit()) | {"Authorization": f"Bearer {key}"}


def _message(error: openai.APIStatusError) -> str:
    return str(error.body.get("message", "") if isinstance(error.body, dict) else error.body or "")
