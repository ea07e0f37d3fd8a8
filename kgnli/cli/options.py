"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from kgnli.io.errors import InputError
from kgnli.retrieval.methods.registry import DEFAULT_METHOD, METHODS

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Pairs = Annotated[str, typer.Argument(help="A file of pairs, or ARCHIVE::MEMBER.")]
Output = Annotated[Path, typer.Option("-o", "--output", help="The parquet file to write.")]
Replace = Annotated[bool, typer.Option("--replace", help="Replace the entry of this name.")]
KGs = Annotated[list[str] | None, typer.Option("--kg", help="One or more KG files, or names of the workspace's KGs.")]
Method = Annotated[str | None, typer.Option(help=f"{', '.join(METHODS)}. [default: {DEFAULT_METHOD}]")]
K = Annotated[
    int | None, typer.Option("-k", "--k", help="The most facts for a pair (heuristic: a side). [default: 10]")
]
Hops = Annotated[str | None, typer.Option(help="subgraph's kind: concepts, one_hop or two_hop. [default: concepts]")]
Encoder = Annotated[str | None, typer.Option(help="A Hugging Face model's name or folder. [default: MiniLM]")]
Reranker = Annotated[str | None, typer.Option(help="A cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2.")]
Precision = Annotated[str | None, typer.Option(help="auto, float32 or bfloat16. [default: auto]")]
Device = Annotated[str | None, typer.Option(help="auto, cpu or cuda. [default: auto]")]
Workers = Annotated[int | None, typer.Option(help="Share the work among this many local Dask workers.")]
Scheduler = Annotated[str | None, typer.Option(help="Use the workers of this Dask scheduler, as tcp://HOST:PORT.")]
Lemmas = Annotated[bool | None, typer.Option("--lemmas/--no-lemmas", help="Let words match their lemmas too.")]
Seed = Annotated[int | None, typer.Option(help="For the heuristic's random choices. [default: 0]")]
Language = Annotated[str | None, typer.Option(help="The KG's language, and so its stop words. [default: en]")]
Encoding = Annotated[str | None, typer.Option(help="The text's encoding, such as cp1252. [default: utf-8]")]
KGEncoding = Annotated[str | None, typer.Option(help="The KGs' encoding; --encoding is the pairs'.")]
Delimiter = Annotated[str | None, typer.Option(help="The character between cells, or `tab`.")]
Header = Annotated[bool | None, typer.Option("--header/--no-header", help="Whether the table has a header.")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet.")]
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="ROLE=NAME", help="A role's column, by name or number from 1.")
]


def group(description: str, no_args_is_help: bool = True) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=no_args_is_help,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set. The others keep the defaults of the params' schema."""
    return {name: value for name, value in options.items() if value not in (None, {})}


def check_output(output: Path, *sources: str) -> None:
    from kgnli.io.sources import split_member

    if output.resolve() in [Path(split_member(source)[0]).resolve() for source in sources]:
        raise InputError("the output would overwrite an input", "Choose another name for it.", file=output)


def assignments(items: list[str] | None, option: str) -> dict[str, str]:
    parts = [item.partition("=") for item in items or ()]
    for key, equals, _ in parts:
        if not equals:
            raise InputError(f"{option} {key} has no '='", f"Write it as {option} KEY=VALUE.")
    return {key.strip(): value for key, _, value in parts}


def table_options(
    encoding: str | None, delimiter: str | None, header: bool | None, sheet: str | None, columns: list[str] | None
) -> dict[str, Any]:
    roles = {role: int(name) if name.isdecimal() else name for role, name in assignments(columns, "--column").items()}
    return given(encoding=encoding, delimiter=delimiter, header=header, sheet=sheet, columns=roles)


class ManyKGs(TyperCommand):
    """Accepts `--kg a b` for `--kg a --kg b`, once the arguments have come first."""

    spread: tuple[str, ...] = ("--kg",)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parsed: list[str] = []
        for arg in args:
            if len(parsed) > 1 and parsed[-2] in self.spread and not (arg.startswith("-") or args[0].startswith("-")):
                parsed.append(parsed[-2])
            parsed.append(arg)
        return super().parse_args(ctx, parsed)
