"""Options that commands take as a group, in one parameter.

A group is a function whose parameters are Typer options, or other groups. A command's parameter that is annotated
with an `OptionGroup` stands for all of them, and receives what the function returns.
"""

import inspect
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Annotated, Any, get_args


@dataclass(frozen=True)
class OptionGroup:
    gather: Callable[..., Any]
    title: str | None = None  # The heading in --help.
    prefix: str = ""  # With `kg`, --sheet is spelled --kg-sheet.

    @cached_property
    def options(self) -> list[inspect.Parameter]:
        found = []
        for parameter in _parameters(self.gather):
            inner = _group_of(parameter)
            if inner:
                found += inner.options
                continue
            kind, option = get_args(parameter.annotation)
            option = copy(option)
            option.rich_help_panel = self.title
            found.append(parameter.replace(name=self._name(parameter), annotation=Annotated[kind, option]))
        return found

    def value(self, values: dict[str, Any]) -> Any:
        arguments = {}
        for parameter in _parameters(self.gather):
            inner = _group_of(parameter)
            arguments[parameter.name] = (
                inner.value(values) if inner else values.get(self._name(parameter), parameter.default)
            )
        return self.gather(**arguments)

    def _name(self, parameter: inspect.Parameter) -> str:
        return f"{self.prefix}_{parameter.name}" if self.prefix else parameter.name


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command as Typer needs it, with every option a parameter. Its own options replace a group's of that name."""
    parameters = _parameters(command)
    groups = {each.name: group for each in parameters if (group := _group_of(each))}
    if not groups:
        return command
    own = {each.name: each for each in parameters if each.name not in groups}
    shared = {each.name: each for group in groups.values() for each in group.options if each.name not in own}

    @wraps(command)
    def run(**values: Any) -> Any:
        arguments = {name: values.pop(name) for name in own}
        return command(**arguments, **{name: group.value(values) for name, group in groups.items()})

    listed = [each.replace(kind=each.KEYWORD_ONLY) for each in (own | shared).values()]
    run.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in listed}
    return run


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _group_of(parameter: inspect.Parameter) -> OptionGroup | None:
    return next((each for each in get_args(parameter.annotation) if isinstance(each, OptionGroup)), None)
