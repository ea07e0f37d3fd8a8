"""A Python function as the model."""

import importlib
import runpy
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from functools import cache, reduce
from importlib.util import find_spec
from inspect import iscoroutinefunction, signature
from math import log
from numbers import Real
from pathlib import Path
from typing import Any, Self

from kgnli.io.errors import InputError, excerpt
from kgnli.io.hashes import hash_path, hash_value
from kgnli.io.stamps import Watch, read_unchanged
from kgnli.retrieval.facts import Fact
from kgnli.trials.models.base import FrozenModel, Prompt, Reply, choosing, rough_tokens
from kgnli.trials.prompts import Template
from kgnli.trials.questions import Question
from kgnli.trials.selection import FactRow

Function = Callable[[str, list[str], list[Fact]], str | Mapping[str, float] | None]
_VERSION = 2  # Raising it retires the cached replies of functions in files.
_LEAST = 1e-9
_REMEDY = "Write it as `def model(question, choices, facts)`, and return the answer as text."
_RECORD = Template("Facts:\n{facts}\n\n{question}\n\n{choices}")


class FunctionModel(FrozenModel):
    may_give_scores = True

    def __init__(self, function: Function, identity: object = None) -> None:
        if not callable(function) or iscoroutinefunction(function):
            raise InputError(f"the model {excerpt(function)} is no plain function", _REMEDY)
        try:
            signature(function).bind("", [], [])
        except (TypeError, ValueError):
            raise InputError("the model does not take three arguments", _REMEDY) from None
        self._function = function
        self.identity = identity

    @classmethod
    def named(cls, source: str, name: str) -> Self:
        """From a file or a module. Its replies are cached for as long as that file is unchanged."""
        is_file = source.endswith(".py")
        if is_file and not Path(source).is_file():
            raise InputError("no such file", "Give the model as FILE.py:FUNCTION.", file=source)
        # As `python FILE` and `python -m MODULE` would, so that it can import its neighbours.
        sys.path.append(str(Path(source).parent.absolute() if is_file else Path.cwd()))
        first, *rest = name.split(".")
        try:
            with redirect_stdout(sys.stderr):
                members, code = _run_file(Path(source)) if is_file else _import(source)
                function: Any = reduce(getattr, rest, members[first])
        except Exception as error:  # Whatever the user's code raises.
            cause = f"the function '{name}' cannot be loaded from {source} ({type(error).__name__}: {error})"
            raise InputError(
                cause, "Check its name, and that the file runs. A served model needs `endpoint`."
            ) from error
        return cls(function, code and [_VERSION, code, name])

    def prompt(self, question: Question, facts: Sequence[FactRow]) -> Prompt:
        """The text only records the arguments."""
        text = _RECORD.filled(question, facts)
        return Prompt(text, question, facts, rough_tokens(text))

    def key(self, prompt: Prompt) -> str:
        return hash_value([prompt.question.text, prompt.question.choices, prompt.facts])

    def replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        return list(map(self._reply, prompts))

    def _reply(self, prompt: Prompt) -> Reply:
        arguments = prompt.question.text, list(prompt.question.choices), list(map(Fact.from_row, prompt.facts))
        try:
            with redirect_stdout(sys.stderr):
                reply = self._function(*arguments)
        except Exception as error:  # Whatever the user's code raises.
            return Reply(error=f"{type(error).__name__}: {error}")
        if isinstance(reply, Mapping) and _are_probabilities(reply, prompt.question.choices):
            return choosing(prompt.question, [log(max(reply.get(each, 0), _LEAST)) for each in prompt.question.choices])
        if not isinstance(reply, str | None):
            return Reply(
                error=f"the function returned {excerpt(reply)}, which is no text, nor the choices' probabilities"
            )
        return Reply(reply or "")


def _are_probabilities(reply: Mapping[Any, Any], choices: Sequence[str]) -> bool:
    is_valid = all(key in choices and isinstance(each, Real) and 0 <= float(each) <= 1 for key, each in reply.items())
    return is_valid and any(reply.values())


def _run_file(path: Path) -> tuple[dict[str, Any], str | None]:
    """Its members, and the hash of the code that they came from."""
    return read_unchanged([path], lambda _: (runpy.run_path(str(path)), hash_path(path)))


@cache
def _import(name: str) -> tuple[dict[str, Any], str | None]:
    """No hash for a module that was imported before, as its file may have changed since."""
    spec = None if name in sys.modules else find_spec(name)
    if not (spec and spec.has_location and spec.origin):
        return vars(importlib.import_module(name)), None
    path = Path(spec.origin)
    watch = Watch([path])  # A module is imported once, so it cannot be read again.
    members = vars(importlib.import_module(name))
    code = hash_path(path)
    watch.check()
    return members, code
