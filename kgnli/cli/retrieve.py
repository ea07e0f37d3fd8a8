"""Commands that retrieve now, with or without a workspace."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_example, print_json, say
from kgnli.pipeline.workspace import Workspace

if TYPE_CHECKING:
    from kgnli.retriever import Retriever

Like = Annotated[str | None, typer.Option("--retrieval", help="Start from the KGs and params of this retrieval.")]


def augment(
    pairs: opt.Pairs,
    output: opt.Output,
    kg: opt.KGs = None,
    retrieval: Like = None,
    method: opt.Method = None,
    k: opt.K = None,
    hops: opt.Hops = None,
    encoder: opt.Encoder = None,
    reranker: opt.Reranker = None,
    precision: opt.Precision = None,
    device: opt.Device = None,
    lemmas: opt.Lemmas = None,
    seed: opt.Seed = None,
    language: opt.Language = None,
    encoding: opt.Encoding = None,
    kg_encoding: opt.KGEncoding = None,
    delimiter: opt.Delimiter = None,
    header: opt.Header = None,
    sheet: opt.Sheet = None,
    column: opt.Columns = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what encoding the facts would cost.")] = False,
    as_json: opt.Json = False,
) -> None:
    """Add facts to a file of pairs, in one step."""
    from kgnli.inputs import read_pairs
    from kgnli.retrieval.execution.writer import summary

    opt.check_output(output, pairs, *(kg or ()))
    read = read_pairs(pairs, **opt.table_options(encoding, delimiter, header, sheet, column))
    chosen = opt.given(method=method, k=k, hops=hops, lemmas=lemmas, seed=seed)
    chosen |= opt.given(encoder=encoder, reranker=reranker, precision=precision, device=device)
    chosen |= opt.given(workers=workers, scheduler=scheduler)
    retriever = make_retriever(kg, retrieval, chosen, opt.given(language=language, encoding=kg_encoding))
    if estimate:
        from kgnli.retrieval.index.estimate import Estimate

        report = retriever.estimate(read)
        text = str(Estimate(**report))
    else:
        metrics = retriever.write(read, output)
        report, text = {"output": str(output), **metrics}, f"Wrote {output}: {summary(metrics)}"
    if as_json:
        print_json(report)
    else:
        say(text)


def query(
    premise: str,
    hypothesis: Annotated[str, typer.Argument(show_default=False)] = "",
    kg: opt.KGs = None,
    retrieval: Like = None,
    method: opt.Method = None,
    k: opt.K = None,
    hops: opt.Hops = None,
    encoder: opt.Encoder = None,
    reranker: opt.Reranker = None,
    precision: opt.Precision = None,
    device: opt.Device = None,
    lemmas: opt.Lemmas = None,
    seed: opt.Seed = None,
    language: opt.Language = None,
    encoding: opt.Encoding = None,
    as_json: opt.Json = False,
) -> None:
    """Find facts for text typed now. In a workspace, its KGs are the default."""
    chosen = opt.given(method=method, k=k, hops=hops, lemmas=lemmas, seed=seed)
    chosen |= opt.given(encoder=encoder, reranker=reranker, precision=precision, device=device)
    retriever = make_retriever(kg, retrieval, chosen, opt.given(language=language, encoding=encoding))
    (print_json if as_json else print_example)(retriever.row(premise, hypothesis))


def make_retriever(
    kgs: list[str] | None, like: str | None, options: dict[str, Any], reading: dict[str, Any]
) -> "Retriever":
    from kgnli.graphs import KG
    from kgnli.retriever import Retriever

    if "hops" in options:
        options = {"method": "subgraph"} | options
    if like:
        owner = Workspace.current()
        retrieval = owner.params.entry("retrievals", like)
        kgs = kgs or retrieval.kgs
        options = retrieval.with_method(options.get("method")).with_models(owner.model) | options
    elif not kgs and (workspace := Workspace.find()):
        kgs = list(workspace.params.kgs)
    return Retriever([KG(source, **reading) for source in kgs or ()], **options)
