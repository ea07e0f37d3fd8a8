"""What every command does alike: how it parses, lays out --help and advises."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand

from kgnli.cli.option_groups import with_groups
from kgnli.io.flags import advising


class Command(TyperCommand):
    spread: tuple[str, ...] = ("--kg",)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Accepts `--kg a b` for `--kg a --kg b`, once any arguments that are needed have come first."""
        needs_argument = any(each.required and each.param_type_name == "argument" for each in self.params)
        if args and args[0].startswith("-") and needs_argument:
            return super().parse_args(ctx, args)
        parsed: list[str] = []
        for arg in args:
            if len(parsed) > 1 and parsed[-2] in self.spread and not arg.startswith("-"):
                parsed.append(parsed[-2])
            parsed.append(arg)
        return super().parse_args(ctx, parsed)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for each in self.get_params(ctx):
            record = each.get_help_record(ctx)
            if record:
                title = getattr(each, "rich_help_panel", None) or f"{each.param_type_name.capitalize()}s"
                sections[title].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)

    def invoke(self, ctx: Any) -> Any:
        with advising(flags={flag for each in self.params for flag in (*each.opts, *each.secondary_opts)}):
            return super().invoke(ctx)


class Commands(typer.Typer):
    """Its commands are `Command`s, and may take groups of options."""

    def command(self, name: str | None = None, **settings: Any) -> Callable[[Any], Any]:
        settings.setdefault("cls", Command)
        register = super().command(name, **settings)
        return lambda function: register(with_groups(function))
