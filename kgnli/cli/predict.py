"""The command that applies a trained run."""

from pathlib import Path
from typing import Annotated

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, say


def predict(
    run: Annotated[str, typer.Argument(help="A run's name, or its folder.")],
    pairs: opt.Pairs,
    output: opt.Output,
    explain: Annotated[bool, typer.Option("--explain", help="Add `effects`: how much each fact moved it.")] = False,
    device: opt.Device = None,
    *,
    as_json: opt.Json = False,
    table: opt.Table,
) -> None:
    """Label a file of pairs with a trained run."""
    from kgnli.pipeline.outputs import check_output
    from kgnli.retrieval.inputs import read_pairs

    check_output(output, ".parquet", [pairs, *([run] if Path(run).is_dir() else [])])
    read = read_pairs(pairs, **table)
    from kgnli.classifier import Classifier

    counts = Classifier.load(run, **opt.given(device=device)).write(read, output, explain)
    if as_json:
        print_json({"output": str(output), "pairs": read.count, "prediction": counts})
    else:
        shares = ", ".join(f"{count:,} {label}" for label, count in counts.items())
        say(f"Wrote {output}: {read.count:,} pairs ({shares})")
