"""The command that tries a frozen model with and without facts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.option_groups import OptionGroup
from kgnli.cli.output import percent, print_json, print_table, say

if TYPE_CHECKING:
    from kgnli.trials.result import Trial


def _asking(
    limit: Annotated[int | None, typer.Option(metavar="N", help="Ask only the first N examples.")] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Ask only N examples, drawn by --seed.")] = None,
    prompt: Annotated[str | None, typer.Option(help="A template with {facts} and {question}, or its file.")] = None,
    label: Annotated[list[str] | None, typer.Option(metavar="OURS=ITS", help="The model's name for a label.")] = None,
    match: Annotated[str | None, typer.Option(help="For short answers: exact or contains. [default: exact]")] = None,
    scoring: Annotated[str | None, typer.Option(help="Score each choice's letter, or its text.")] = None,
    max_tokens: Annotated[int | None, typer.Option(help="The longest reply, with any thinking.")] = None,
    revision: Annotated[str | None, typer.Option(help="A Hugging Face model's commit.")] = None,
    cache: Annotated[bool | None, typer.Option(help="Keep the replies, and use those kept. [default: cache]")] = None,
) -> dict[str, Any]:
    options = opt.given(limit=limit, sample=sample, prompt=prompt, labels=opt.assignments(label, "--label"))
    return options | opt.given(match=match, scoring=scoring, max_tokens=max_tokens, revision=revision, cache=cache)


def _served(
    endpoint: Annotated[str | None, typer.Option(metavar="URL", help="An OpenAI-compatible API.")] = None,
    api_key_env: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The variable that holds its key. OpenAI alone gets OPENAI_API_KEY."),
    ] = None,
    concurrency: Annotated[int | None, typer.Option(help="Calls at a time. [default: 4]")] = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds to wait for a reply. [default: 300]")] = None,
    retries: Annotated[int | None, typer.Option(help="After a timeout, a 429 or a 5xx. [default: 4]")] = None,
    request: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=VALUE", help="A field of each request, as YAML; null drops it.")
    ] = None,
) -> dict[str, Any]:
    from kgnli.pipeline.paramsfile import parse_value

    fields = {name: parse_value(value) for name, value in opt.assignments(request, "--request").items()}
    options = opt.given(endpoint=endpoint, api_key_env=api_key_env, request=fields)
    return options | opt.given(concurrency=concurrency, timeout=timeout, retries=retries)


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
    asking: Annotated[dict[str, Any], OptionGroup(_asking, "Asking")],
    served: Annotated[dict[str, Any], OptionGroup(_served, "A served model")],
    retrieval: opt.RetrievalBesideTable,
    table: opt.Table,
) -> None:
    """Say whether a KG's facts help a model that is not trained here."""
    from kgnli.pipeline.outputs import check_output
    from kgnli.retrieval.inputs import read_pairs
    from kgnli.trials.api import retrieving
    from kgnli.trials.options import TrialOptions
    from kgnli.trials.plan import Plan

    shared: dict[str, Any] = {
        name: retrieval.params[name] for name in ("seed", "device", "precision") if name in retrieval.params
    }
    options = TrialOptions.parse({"model": model, **asking, **served, **shared})
    if output:
        inputs = (*retrieval.kgs, options.prompt_file or "")
        check_output(output, ".parquet", [examples, *(each for each in inputs if each and Path(each).exists())])
    pairs = read_pairs(examples, **table)
    retriever = retrieval.open()
    if "k" in retrieval.params:
        options = options.model_copy(update={"k": retriever.options.k * (1 + retriever.options.output.per_side)})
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
