"""The command that learns from examples."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.evaluate import TITLES, print_faults, with_interval
from kgnli.cli.frozen import Frozen, shared_with
from kgnli.cli.output import percent, print_json, print_table, say
from kgnli.io.errors import InputError


def fit(
    examples: Annotated[str, typer.Argument(help="A file of questions with `answers`, or with `gold` facts.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    model: Annotated[str | None, typer.Option(help="Fit this frozen model's --gate, and not a ranker.")] = None,
    *,
    as_json: opt.Json = False,
    frozen: Frozen,
    retrieval: opt.RetrievalBesideTable,
    table: opt.Table,
) -> None:
    """Learn from your examples which words call for which step, or how far to trust facts."""
    from kgnli.retrieval.inputs import read_pairs

    read = read_pairs(examples, **table)
    if frozen and not model:
        raise InputError("those flags are for a frozen model", "Name it with --model, or leave them out.")
    retriever = retrieval.open()
    if model:
        from kgnli.reader import Reader

        report = Reader(retriever, model, **frozen, **shared_with(retrieval, retriever)).fit(read, output)
    else:
        report = retriever.fit(read, output)
    if as_json:
        print_json({"output": str(output), **report})
        return
    if model:
        rows = ((name, percent(share)) for name, share in report["accuracy"].items())
        print_table(("facts' weighing", f"accuracy on the {report['used']:,} that it was fitted on"), rows)
        say(f"Wrote {output}. Use it with --gate {shlex.quote(str(output))}")
        return
    for method, part in report.items():
        _print_part(method, part)
    say(f"Wrote {output}, fitted on all the usable examples. Use it with --ranker {shlex.quote(str(output))}")


def _print_part(method: str, part: Mapping[str, Any]) -> None:
    say(f"{method}: {part['used']:,} of {part['examples']:,} examples can be used.")
    print_faults(part.get("faults", {}))
    missing = part.get("gold", {}).get("missing_from_kg")
    if missing:
        say(f'{missing:,} gold facts are not in the KG, such as "{part["gold"]["missing_examples"][0]}".')
    if "after" not in part:
        say("They are too few to hold any out, so there is no score.")
        return
    names = [name for name in part["after"]["intervals"] if name in part["after"]]
    rows = [(when, *(with_interval(part[when], name) for name in names)) for when in ("before", "after")]
    say()
    print_table((f"{part['held_out']:,} held out", *(TITLES.get(name, name) for name in names)), rows)
    say()
