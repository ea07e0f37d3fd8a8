"""The command that compares two retrievals."""

import shlex
import textwrap
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import percent, print_json, print_table, say
from kgnli.cli.show import Target, find_example, target_files
from kgnli.io.errors import InputError


def diff(
    a: Target,
    b: Target,
    example: Annotated[
        str | None, typer.Argument(metavar="[[SPLIT/]ID]", help="A pair of A, for both its lists; or only a split.")
    ] = None,
    count: Annotated[int, typer.Option("-n", "--count", min=1, help="How many of the most changed pairs.")] = 5,
    as_json: opt.Json = False,
) -> None:
    """Compare two retrievals: their overlap, the pairs that changed most, or both lists for one pair."""
    from kgnli.inspection.diff import compare, find_same_pair

    first = target_files(a)
    second = target_files(b)
    split = (example or "").rstrip("/")
    if example is None or (split and split in first):
        if split:
            first = {split: first[split]}
            second = {split: second[split]} if split in second else second
        found = {"a": a, "b": b, **compare(first, second, count)}
        (print_json if as_json else _print_summary)(found)
        return
    _, row = find_example(first, example, a)
    other = find_same_pair(second, row)
    if not other:
        raise InputError(
            f"there is no pair with the text of '{example}'", "Compare retrievals of one data set.", file=b
        )
    found = {key: row[key] for key in ("id", "premise", "hypothesis", "label")}
    found |= {"a": {"name": a, "knowledge": row["knowledge"]}, "b": {"name": b, "knowledge": other["knowledge"]}}
    (print_json if as_json else _print_pair)(found)


def _print_summary(found: Mapping[str, Any]) -> None:
    pairs = found["pairs"]
    say(f"{pairs:,} pairs, of which {found['unchanged_pairs']:,} have the same facts in both.")
    for side, alone in found["unmatched_pairs"].items():
        if alone:
            say(f"{alone:,} more pairs are only in {found[side]}, and are left out.")
    say(f"Overlap: {percent(found['overlap'])} ({found['shared']:,} facts are in both lists of their pair).")
    say()
    header = ("pairs with facts", "distinct facts per pair", "facts only here")
    rows = [
        (
            f"{side.upper()}: {found[side]}",
            percent(found["share_with_facts"][side]),
            f"{(found['shared'] + found[f'only_{side}']) / pairs:.2f}",
            f"{found[f'only_{side}']:,}",
        )
        for side in "ab"
    ]
    print_table(("", *header), rows, right=header)
    changed = found["changed_most"]
    if changed:
        addresses = [f"{row['split']}/{row['id']}" if row["split"] else row["id"] for row in changed]
        texts = [textwrap.shorten(f"{row['premise']} | {row['hypothesis']}", 90, placeholder="…") for row in changed]
        counts = ([row[key] for row in changed] for key in ("shared", "only_a", "only_b"))
        say()
        header = ("both", "only A", "only B")
        print_table(("changed most", *header, "pair"), zip(addresses, *counts, texts, strict=True), right=header)
        say()
        say(f"For both lists: {shlex.join(['kgnli', 'diff', found['a'], found['b'], addresses[0]])}")


def _print_pair(found: Mapping[str, Any]) -> None:
    from kgnli.cli.example import print_facts
    from kgnli.inspection.diff import fact_key

    print_table(("", ""), [(name, found[name]) for name in ("premise", "hypothesis", "label") if found[name]])
    for side, other in ("ab", "ba"):
        facts = found[side]["knowledge"]
        theirs = set(map(fact_key, found[other]["knowledge"]))
        say()
        say(f"== {found[side]['name']}")
        print_facts(facts, {"in": ["both" if fact_key(fact) in theirs else f"only {side.upper()}" for fact in facts]})
