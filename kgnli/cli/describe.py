"""The command that shows how a KG was read."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, print_table, read_as, say


def describe(
    source: Annotated[str, typer.Argument(help="A file, a folder, a database's URL, or a KG's name in the workspace.")],
    *,
    as_json: opt.Json = False,
    reading: opt.Reading,
) -> None:
    """Each type and relation of a KG, and all that was left out. It needs no workspace."""
    from kgnli.graphs import KG, locate
    from kgnli.kg import statistics

    found = [statistics.describe(each.open()) for each in locate(KG(source, **reading))]
    if as_json:
        print_json(found[0] if len(found) == 1 else found)
        return
    for each in found:
        _print(each)


def _print(found: Mapping[str, Any]) -> None:
    say(f"{found['name']}: {read_as(found['format'], found['notes'])}")
    say(f"{found['facts']:,} facts, {found['entities']:,} entities and {found['values']:,} values.")
    if found["types"]:
        say()
        rows = [(name, f"{each['count']:,}", each["name_column"] or "") for name, each in found["types"].items()]
        print_table(("type", "count", "named by"), rows, right=("count",))
    if found["schema"]:
        say()
        relations = [
            (name, f"{found['relations'][name]:,}", _few(each["domain"]), _few(each["range"]), _brief(each["sentence"]))
            for name, each in found["schema"].items()
        ]
        print_table(("relation", "facts", "from", "to", "such as"), relations, right=("facts",))
    if found["found_keys"]:
        say()
        say("Foreign keys that were not declared, and were found from names and values:")
        for key in found["found_keys"]:
            say(f"  {key}")
    say()
    left_out = found["dropped"] | found["unread"]
    if left_out:
        print_table(
            ("left out", "count"), [(cause, f"{count:,}") for cause, count in left_out.items()], right=("count",)
        )
    else:
        say("Nothing was left out.")


def _few(types: list[str]) -> str:
    return ", ".join(types[:3]) + ", …" * (len(types) > 3)


def _brief(sentence: str) -> str:
    return sentence if len(sentence) <= 160 else f"{sentence[:159]}…"
