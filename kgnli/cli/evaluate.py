"""The command that scores retrieval against gold facts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.command import Command
from kgnli.cli.output import print_json, print_table, say
from kgnli.io.errors import InputError
from kgnli.retrieval.methods.registry import DEFAULT_METHOD, METHODS

Methods = Annotated[
    list[str] | None, typer.Option("--method", help=f"One or more of {', '.join(METHODS)}. [default: {DEFAULT_METHOD}]")
]
TITLES = {"mrr": "MRR", "ndcg": "nDCG", "whole_chain": "whole chain", "first_chain": "first chain"}


class ManyMethods(Command):
    spread = ("--kg", "--method")


def evaluate(
    gold: Annotated[str, typer.Argument(help="A file of questions or pairs with `gold` facts, `answers` or `chains`.")],
    method: Methods = None,
    plot: Annotated[Path | None, typer.Option(help="Draw recall against k into this .png, .svg or .pdf file.")] = None,
    misses: Annotated[int, typer.Option(min=0, help="How many of each method's worst misses to list.")] = 3,
    *,
    as_json: opt.Json = False,
    retrieval: opt.RetrievalBesideTable,
    table: opt.Table,
) -> None:
    """Score retrieval methods against gold facts, answers or chains."""
    from kgnli.inspection.recall_plot import check_plot, plot_recall
    from kgnli.pipeline.outputs import check_output
    from kgnli.retrieval.augmented.schema import GOLD
    from kgnli.retrieval.evaluation.answers import has_answers
    from kgnli.retrieval.inputs import read_pairs

    if plot:
        check_plot(plot)
    pairs = read_pairs(gold, **table)
    pairs.check_gold(required=not has_answers(pairs.schema))
    if plot and GOLD not in pairs.schema.names:
        raise InputError("a plot of recall needs gold facts", "Add a `gold` column, or leave --plot out.", file=gold)
    # All are made first, so that a wrong name is met before any is run.
    named = [{"method": name} for name in dict.fromkeys(method or ())]
    waiting = [retrieval.open(quiet=bool(at), **each) for at, each in enumerate(named or [{}])]
    if plot:
        check_output(plot, plot.suffix.lower(), [gold, *waiting[0].paths])
    methods = {}
    while waiting:
        found = waiting.pop(0).evaluate(pairs, misses)
        methods[found["method"]] = found
    result: dict[str, Any] = {key: found[key] for key in ("k", "gold", "answers") if key in found} | {"methods": {}}
    for name, each in methods.items():
        result["methods"][name] = {key: each[key] for key in each if key not in ("method", "k", "gold", "answers")}
    (print_json if as_json else _print_result)(result)
    if plot:
        plot_recall({name: each["recall_by_k"] for name, each in methods.items()}, plot)


def with_interval(scores: Mapping[str, Any], name: str) -> str:
    return "{:.3f} [{:.3f}, {:.3f}]".format(scores[name], *scores["intervals"][name])


def print_faults(faults: Mapping[str, Any]) -> None:
    for cause, fault in faults.items():
        say(f"For {fault['count']:,}, {cause}:")
        for each in fault["examples"]:
            say(f"  {each['id']}: {each['question']} ({', '.join(each['answers'])})")


def _print_gold(gold: Mapping[str, Any]) -> None:
    say("{pairs:,} pairs with {gold_facts:,} gold facts; {missing_from_kg:,} missing from the KG.".format(**gold))
    if gold["missing_from_kg"]:
        example = gold["missing_examples"][0]
        best = gold["best_possible_recall"]
        say(f'Those count as not found, so recall is at most {best:.3f}. One is "{example}".')
    if gold["pairs_without_gold"]:
        say(f"{gold['pairs_without_gold']:,} more pairs have no gold facts, and are left out.")


def _print_result(result: Mapping[str, Any]) -> None:
    k = result["k"]
    methods = result["methods"]
    answers = result.get("answers")
    if "gold" in result:
        _print_gold(result["gold"])
    if answers:
        left_out = f"; {answers['without_answers']:,} more have none, and are left out" * bool(
            answers["without_answers"]
        )
        say(f"{answers['questions']:,} questions with answers{left_out}.")
        print_faults(answers["faults"])
    say()
    names = list(dict.fromkeys(name for each in methods.values() for name in each["intervals"]))

    def cell(scores: Mapping[str, Any], name: str) -> str:
        if name not in scores:
            return "-"
        is_brief = name == "unanswered" or (name.startswith("recall") and name != f"recall@{k}")
        return f"{scores[name]:.3f}" if is_brief else with_interval(scores, name)

    rows = [(name, *(cell(each, key) for key in names), f"{each['ms_per_pair']:.1f}") for name, each in methods.items()]
    print_table(("method", *(TITLES.get(name, name) for name in names), "ms/pair"), rows, right=("ms/pair",))
    say("In brackets, 95% bootstrap intervals." + f" MRR and nDCG are cut at {k}." * ("gold" in result))
    if answers:
        say(f"Whole chain: the {k} facts hold a chain to an answer. First chain: the best one ends in an answer.")
    for name, each in methods.items():
        if "by_kind" in each:
            _print_kinds(name, each)
        if each.get("worst_misses"):
            say()
            say(f"== Worst misses of {name}")
            print_table(("", "", ""), [row for miss in each["worst_misses"] for row in _miss_rows(miss)])


def _print_kinds(method: str, scores: Mapping[str, Any]) -> None:
    from kgnli.retrieval.evaluation.answers import OUTCOMES, SURE

    say()
    say(f"== Answers of {method}. One is right only if the whole set is.")
    kinds = scores["by_kind"] | {f"(confidence of {SURE} or more)": scores["confident"]}
    rows = [
        (kind, f"{each['questions']:,}", *(f"{each[name]:.3f}" for name in OUTCOMES)) for kind, each in kinds.items()
    ]
    print_table(("kind", "questions", *OUTCOMES), rows, right=("questions", *OUTCOMES))


def _miss_rows(miss: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    return [
        (miss["id"], "text", " | ".join(filter(None, (miss["premise"], miss["hypothesis"])))),
        ("", "missed", "; ".join(miss["missed"])),
        ("", "got", "; ".join(miss["retrieved"]) or "nothing"),
    ]
