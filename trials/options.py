"""A trial's options, and a trial as a run in params.yaml. `docs/trials.md` explains each."""

import os
import re
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from kgnli.embeddings.hardware import Device, Precision
from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed
from kgnli.nli.options import Count, Positive, RunOptions
from kgnli.nli.params import RunParams
from kgnli.retrieval.augmented.schema import Output

OPENAI_KEY = "OPENAI_API_KEY"
_FUNCTION = re.compile(r"(.+\.py|[A-Za-z_][\w.]*):([A-Za-z_][\w.]*)")
_OF_ENDPOINTS = ("api_key_env", "concurrency", "timeout", "retries", "request")
_OF_LOCAL_MODELS = ("revision", "scoring")


class TrialOptions(RunOptions):
    kind: Literal["trial"] = "trial"
    model: str = Field(min_length=1)
    limit: Count | None = None
    sample: Count | None = None
    k: Count | None = None
    prompt: str | None = Field(default=None, min_length=1)
    labels: dict[str, str] = Field(default_factory=dict)
    match: Literal["exact", "contains"] = "exact"
    max_tokens: Count | None = None
    cache: bool | str = True
    gate: bool | str = True  # Or the folder of a fitted one.

    revision: str | None = None
    scoring: Literal["letter", "text"] | None = None
    device: Device = "auto"
    precision: Precision = "auto"

    endpoint: str | None = None
    api_key_env: str | None = None
    concurrency: int = Field(default=4, ge=1, le=256)
    timeout: Positive = 300
    retries: int = Field(default=4, ge=0)
    request: dict[str, Any] = Field(default_factory=dict)

    @property
    def function(self) -> tuple[str, str] | None:
        """The file or module and the name in it, if `model` is a Python function."""
        found = None if self.endpoint else _FUNCTION.fullmatch(self.model)
        return (found[1], found[2]) if found else None

    @property
    def is_openai(self) -> bool:
        """Whether the endpoint is OpenAI's own, or one of its regions."""
        parts = urlsplit(self.endpoint or "")
        return parts.scheme == "https" and bool(re.fullmatch(r"([a-z]+\.)?api\.openai\.com", parts.hostname or ""))

    @property
    def key_variable(self) -> str | None:
        """The environment variable whose key the endpoint may be sent."""
        return self.api_key_env or (OPENAI_KEY if self.is_openai else None)

    @property
    def is_local_model(self) -> bool:
        return not (self.endpoint or self.function)

    @property
    def prompt_file(self) -> str | None:
        """A template has fields, so anything without a brace is the name of a file."""
        return self.prompt if self.prompt and "{" not in self.prompt else None

    def seen_from(self, root: Path) -> Self:
        """For use outside the folder that its paths start at."""
        source = self.function[0] if self.function else self.model
        own = {"prompt": self.prompt_file, "gate": self.gate, "model": (root / source).exists() and self.model}
        return self.model_copy(update={key: str(root / path) for key, path in own.items() if isinstance(path, str)})

    def applicable(self) -> dict[str, Any]:
        idle = (() if self.endpoint else _OF_ENDPOINTS) + (() if self.is_local_model else _OF_LOCAL_MODELS)
        return self.model_dump(exclude=set(idle))

    def check_facts(self, method: str, output: Output, k: int) -> None:
        if output.graphs:
            raise InputError(f"a trial cannot use the graphs of `{method}`", "Use a method that gives a ranked list.")
        if self.k and self.k > k:
            raise InputError(f"the trial takes {self.k} facts, but only {k} are retrieved", "Raise the retrieval's k.")

    @field_validator("labels", mode="before")
    @classmethod
    def _as_read(cls, labels: Any) -> Any:
        """YAML makes numbers of some keys, and a file's labels are read in lower case."""
        return {str(key).lower(): name for key, name in labels.items()} if isinstance(labels, dict) else labels

    @field_validator("api_key_env")
    @classmethod
    def _no_key(cls, name: str | None) -> str | None:
        """It is stored with the results, so a key that was given by mistake is refused, and not repeated."""
        if name is not None and not (re.fullmatch(r"[A-Z_][A-Z\d_]*", name) or name in os.environ):
            raise InputError(
                "this is not the name of an environment variable", "Give a name such as MY_KEY, not the key."
            )
        return name

    @field_validator("endpoint")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            cause = "the URL has a password or a query, which would be stored with the results"
            raise InputError(
                cause, f"Leave it out, and name the key's variable with `api_key_env`{bracketed('api-key-env')}."
            )
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise InputError(f"{url!r} is no URL", "Write it as http://127.0.0.1:8080/v1.")
        return url.rstrip("/").removesuffix("/chat/completions")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.limit and self.sample:
            raise InputError("`limit` and `sample` both choose the examples", "Give one of them.")
        for name in sorted(self.model_fields_set - set(self.applicable())):
            owner = "an `endpoint`" if name in _OF_ENDPOINTS else "a Hugging Face model"
            raise InputError(f"`{name}` applies only to {owner}", "Remove it.")
        if self.function and (self.prompt or self.max_tokens):
            raise InputError("a function gets no prompt", "Remove `prompt` and `max_tokens`.")
        return self


class TrialRunOptions(TrialOptions):
    split: Literal["train", "dev", "test"] | None = None
    max_failed: float = Field(default=0, ge=0, le=1)  # The share of calls that may fail in a finished stage.


class TrialParams(RunParams):
    options: TrialRunOptions

    @classmethod
    def options_class(cls, values: dict[str, Any]) -> type[RunOptions]:
        return TrialRunOptions

    @property
    def is_trial(self) -> bool:
        return True

    @property
    def device(self) -> Device:
        return self.options.device

    @property
    def encoder(self) -> str:
        return self.options.model if self.options.is_local_model else ""

    @property
    def revision(self) -> str | None:
        return self.options.revision

    @property
    def needs_training_split(self) -> bool:
        return False

    @property
    def files(self) -> list[str]:
        source = (self.options.function or ("",))[0]
        paths = (self.options.prompt_file, source.endswith(".py") and source, self.options.gate)
        return [path for path in paths if isinstance(path, str)]
