"""The command that scores retrieval against gold facts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.command import Command
from kgnli.cli.output import print_json, print_table, say
from kgnli.retrieval.methods.registry import DEFAULT_METHOD, METHODS

Methods = Annotated[
    list[str] | None, typer.Option("--method", help=f"One or more of {', '.join(METHODS)}. [default: {DEFAULT_METHOD}]")
]


class ManyMethods(Command):
    spread = ("--kg", "--method")


def evaluate(
    gold: Annotated[str, typer.Argument(help="A file of pairs with a `gold` column: a list of sentences or triples.")],
    method: Methods = None,
    plot: Annotated[Path | None, typer.Option(help="Draw recall against k into this .png, .svg or .pdf file.")] = None,
    misses: Annotated[int, typer.Option(min=0, help="How many of each method's worst misses to list.")] = 3,
    *,
    as_json: opt.Json = False,
    retrieval: opt.RetrievalBesideTable,
    table: opt.Table,
) -> None:
    """Score retrieval methods against gold facts: recall, MRR and nDCG."""
    from kgnli.inputs import read_pairs
    from kgnli.inspection.recall_plot import check_plot, plot_recall
    from kgnli.pipeline.outputs import check_output

    if plot:
        check_plot(plot)
    pairs = read_pairs(gold, **table)
    pairs.check_gold(required=True)
    # All are made first, so that a wrong name is met before any is run.
    named = [{"method": name} for name in dict.fromkeys(method or ())]
    waiting = [retrieval.open(quiet=bool(at), **each) for at, each in enumerate(named or [{}])]
    if plot:
        check_output(plot, plot.suffix.lower(), [gold, *waiting[0].paths])
    methods = {}
    while waiting:
        found = waiting.pop(0).evaluate(pairs, misses)
        methods[found["method"]] = found
    result = {"k": found["k"], "gold": found["gold"], "methods": {}}
    for name, each in methods.items():
        result["methods"][name] = {key: each[key] for key in each if key not in ("method", "k", "gold")}
    (print_json if as_json else _print_result)(result)
    if plot:
        plot_recall({name: each["recall_by_k"] for name, each in methods.items()}, plot)


def _print_result(result: Mapping[str, Any]) -> None:
    k, gold, methods = result["k"], result["gold"], result["methods"]
    say("{pairs:,} pairs with {gold_facts:,} gold facts; {missing_from_kg:,} missing from the KG.".format(**gold))
    if gold["missing_from_kg"]:
        example, best = gold["missing_examples"][0], gold["best_possible_recall"]
        say(f'Those count as not found, so recall is at most {best:.3f}. One is "{example}".')
    if gold["pairs_without_gold"]:
        say(f"{gold['pairs_without_gold']:,} more pairs have no gold facts, and are left out.")
    say()
    titles = {name: name for name in next(iter(methods.values()))["intervals"]} | {"mrr": "MRR", "ndcg": "nDCG"}

    def cell(scores: Mapping[str, Any], name: str) -> str:
        brief = name.startswith("recall") and name != f"recall@{k}"
        return f"{scores[name]:.3f}" + ("" if brief else " [{:.3f}, {:.3f}]".format(*scores["intervals"][name]))

    rows = [
        (name, *(cell(each, key) for key in titles), f"{each['ms_per_pair']:.1f}") for name, each in methods.items()
    ]
    print_table(("method", *titles.values(), "ms/pair"), rows, right=("ms/pair",))
    say(f"In brackets, 95% bootstrap intervals. MRR and nDCG are cut at {k}.")
    for name, each in methods.items():
        if each["worst_misses"]:
            say()
            say(f"== Worst misses of {name}")
            print_table(("", "", ""), [row for miss in each["worst_misses"] for row in _miss_rows(miss)])


def _miss_rows(miss: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    return [
        (miss["id"], "text", " | ".join(filter(None, (miss["premise"], miss["hypothesis"])))),
        ("", "missed", "; ".join(miss["missed"])),
        ("", "got", "; ".join(miss["retrieved"]) or "nothing"),
    ]
