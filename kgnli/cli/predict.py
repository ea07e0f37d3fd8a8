"""The command that applies a trained run."""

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
    encoding: opt.Encoding = None,
    delimiter: opt.Delimiter = None,
    header: opt.Header = None,
    sheet: opt.Sheet = None,
    column: opt.Columns = None,
    as_json: opt.Json = False,
) -> None:
    """Label a file of pairs with a trained run."""
    from kgnli.inputs import read_pairs

    opt.check_output(output, pairs)
    read = read_pairs(pairs, **opt.table_options(encoding, delimiter, header, sheet, column))
    from kgnli.classifier import Classifier

    counts = Classifier.load(run, **opt.given(device=device)).write(read, output, explain)
    if as_json:
        print_json({"output": str(output), "pairs": read.count, "prediction": counts})
    else:
        shares = ", ".join(f"{count:,} {label}" for label, count in counts.items())
        say(f"Wrote {output}: {read.count:,} pairs ({shares})")
