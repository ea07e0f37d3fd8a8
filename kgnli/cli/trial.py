"""The command that tries a frozen model with and without facts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.frozen import Frozen, shared_with
from kgnli.cli.output import percent, print_json, print_table, say

if TYPE_CHECKING:
    from kgnli.trials.result import Trial


def trial(
    examples: Annotated[str, typer.Argument(help="A file of labelled pairs, or of questions with their answers.")],
    model: Annotated[
        str, typer.Option(help="A Hugging Face name or folder, FILE.py:FUNCTION, or the name of --endpoint's model.")
    ],
    *,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="A parquet file for every prompt.")] = None,
    show: Annotated[int, typer.Option(min=0, help="How many fixed and broken examples to print.")] = 3,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only count the calls and tokens.")] = False,
    as_json: opt.Json = False,
    frozen: Frozen,
    retrieval: opt.RetrievalBesideTable,
    table: opt.Table,
) -> None:
    """Say whether a KG's facts help a model that is not trained here."""
    from kgnli.pipeline.outputs import check_output
    from kgnli.retrieval.inputs import read_pairs
    from kgnli.trials.api import retrieving
    from kgnli.trials.options import TrialOptions
    from kgnli.trials.plan import Plan

    options = TrialOptions.parse({"model": model, **frozen, **shared_with(retrieval)})
    if output:
        inputs = (*retrieval.kgs, options.prompt_file or "")
        check_output(output, ".parquet", [examples, *(each for each in inputs if each and Path(each).exists())])
    pairs = read_pairs(examples, **table)
    retriever = retrieval.open()
    options = options.model_copy(update=shared_with(retrieval, retriever))
    plan = Plan(retrieving(pairs, retriever), options)
    if estimate:
        print_json(plan.estimate()._asdict()) if as_json else say(str(plan.estimate()))
        return
    result = plan.run()
    if output:
        result.write(output)
    if as_json:
        changes = {name: [_change(result, key) for key in getattr(result, name)[:show]] for name in ("fixed", "broken")}
        print_json(result.summary() | {"shown": changes} | ({"output": str(output)} if output else {}))
        return
    _print(result, show)
    if output:
        say(f"Wrote {output}")


def _print(result: "Trial", show: int) -> None:
    summary = result.summary()
    counts = [name for name in ("unreadable", "failed", "truncated") if any(summary[name].values())]
    rows = [
        (name, percent(share), *(summary[each][name] for each in counts)) for name, share in result.accuracy.items()
    ]
    print_table(("facts", f"accuracy on {summary['scored']:,}", *counts), rows, right=counts)
    say()
    for sentence in (result.verdict, *result.notes):
        say(sentence)
    for title, ids in (("fixed", result.fixed), ("broke", result.broken)):
        say()
        say(f"The facts {title} {len(ids):,}" + (", such as:" if ids[:show] else "."))
        for change in (_change(result, key) for key in ids[:show]):
            say(f"  {change['id']}: {change['question']}")
            say(f"    {change['control']} -> {change['retrieved']} (right: {' | '.join(change['answers'][:3])})")
            for fact in change["facts"][:3]:
                say(f"    - {fact}")


def _change(result: "Trial", example_id: str) -> dict[str, Any]:
    rows = result.example(example_id)
    own = rows["retrieved"]
    return {name: own[name] for name in ("id", "question", "answers")} | {
        "retrieved": own["prediction"] or "(unreadable)",
        "control": rows[result.control]["prediction"] or "(unreadable)",
        "facts": [fact["sentence"] for fact in own["facts"]],
    }
