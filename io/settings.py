"""The base of every set of options, and readable errors for them."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import PydanticCustomError

from kgnli.io.errors import InputError, excerpt, suggest

Location = Sequence[str | int]
S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    """Frozen options in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(
        cls, values: Mapping[str, Any], file: object = None, line_of: Callable[[Location], int | None] = lambda _: None
    ) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as failure:
            # A mistyped key also makes the right one missing; the typo is the one to report.
            error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        location = [part for part in error["loc"] if part != "[key]"]
        name = ".".join(map(str, location))
        if error["type"] == "extra_forbidden":
            cause = f"unknown param {name}"
            remedy = error.get("ctx", {}).get("remedy") or _suggest_key(cls, location)
        elif error["type"] == "missing":
            cause = f"{name} is missing"
            remedy = "Add it."
        elif isinstance(inner := error.get("ctx", {}).get("error"), InputError):
            cause = f"{name}: {inner.cause}" if name else inner.cause
            remedy = inner.remedy
        else:
            cause = f"{name} is {excerpt(error['input'])}"
            remedy = f"{error['msg'].replace('Input', 'It', 1)}."
        raise InputError(cause, remedy, file=file, line=line_of(location))

    def part(self, kind: type[S]) -> S:
        """The options that a base class declares, without the rest."""
        return kind.model_validate({name: getattr(self, name) for name in kind.model_fields})


def one_of(name: str, known: Iterable[str], kind: str) -> str:
    """For validators: `name` if it is known, else an error that suggests what is."""
    if name not in known:
        raise InputError(f"unknown {kind} {excerpt(name)}", suggest(name, known))
    return name


def free_name(name: str, taken: Container[str]) -> str:
    """The name itself, or else with the first number that makes it new."""
    candidates = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def unknown_key(name: str, known: Iterable[str]) -> ValidationError:
    """For validators of options whose keys depend on their values: pydantic's own error, with the keys to suggest."""
    kind = PydanticCustomError("extra_forbidden", "Extra inputs are not permitted", {"remedy": suggest(name, known)})
    return ValidationError.from_exception_data("options", [{"type": kind, "loc": (name,), "input": name}])


def _suggest_key(model: type[BaseModel], location: Location) -> str:
    for part in location[:-1]:
        field = model.model_fields.get(str(part))
        if field:
            model = next(_models_in(field.annotation), model)
    return suggest(str(location[-1]), model.model_fields)


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
