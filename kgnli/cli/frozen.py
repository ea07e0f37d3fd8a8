"""The options of a frozen model, for the commands that ask one."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.option_groups import OptionGroup
from kgnli.cli.retriever_spec import RetrieverSpec

if TYPE_CHECKING:
    from kgnli.retriever import Retriever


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
    gate: Annotated[
        str | None, typer.Option(metavar="DIR|off", help="A fitted gate, or off to trust all facts.")
    ] = None,
) -> dict[str, Any]:
    options = opt.given(limit=limit, sample=sample, prompt=prompt, labels=opt.assignments(label, "--label"))
    options |= opt.given(gate=False if gate == "off" else gate)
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


def _frozen(
    asking: Annotated[dict[str, Any], OptionGroup(_asking, "Asking")],
    served: Annotated[dict[str, Any], OptionGroup(_served, "A served model")],
) -> dict[str, Any]:
    return asking | served


Frozen = Annotated[dict[str, Any], OptionGroup(_frozen)]


def shared_with(retrieval: RetrieverSpec, retriever: "Retriever | None" = None) -> dict[str, Any]:
    """The flags that serve both the retrieval and the model. `k` needs the open retriever."""
    shared = {name: value for name, value in retrieval.params.items() if name in ("seed", "device", "precision")}
    if retriever and "k" in retrieval.params:
        shared["k"] = retriever.options.k * (1 + retriever.options.output.per_side)
    return shared
