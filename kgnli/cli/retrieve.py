"""Commands that retrieve now, with or without a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, say


def augment(
    pairs: opt.Pairs,
    output: opt.Output,
    *,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what time and disk it would take.")] = False,
    as_json: opt.Json = False,
    retrieval: opt.RetrievalBesideTable,
    table: opt.Table,
    scale: opt.Scale,
) -> None:
    """Add facts to a file of pairs, in one step."""
    from kgnli.io.arrow_pandas import defer_pandas
    from kgnli.pipeline.outputs import check_output
    from kgnli.retrieval.execution.writer import summary
    from kgnli.retrieval.inputs import read_pairs

    defer_pandas()
    check_output(output, ".parquet", [pairs, *(each for each in retrieval.kgs if Path(each).exists())])
    read = read_pairs(pairs, **table)
    retriever = retrieval.open(**scale)
    if estimate:
        from kgnli.retrieval.execution.job_estimate import JobEstimate

        report = retriever.estimate(read)
        lines = str(JobEstimate.of_report(report)).splitlines()
    else:
        metrics = retriever.write(read, output)
        report = {"output": str(output), **metrics}
        lines = [f"Wrote {output}: {summary(metrics)}"]
    if as_json:
        print_json(report)
    else:
        for line in lines:
            say(line)


def query(
    premise: Annotated[str, typer.Argument(help="A question, or any text.")],
    hypothesis: Annotated[
        str, typer.Argument(help="A second text, for facts that join the two.", show_default=False)
    ] = "",
    *,
    as_json: opt.Json = False,
    retrieval: opt.Retrieval,
) -> None:
    """Find facts for text typed now. In a workspace, its KGs are the default."""
    from kgnli.cli.example import print_example
    from kgnli.io.arrow_pandas import defer_pandas
    from kgnli.results import Facts

    defer_pandas()
    retriever = retrieval.open()
    row = retriever.row(premise, hypothesis)
    if as_json:
        print_json(row)
        return
    print_example(row)
    for name, description in Facts.from_row(row, retriever.graphs).descriptions.items():
        print()
        say(f"{name}: {description}")
