"""The command that applies a trained run, or a frozen model with its facts."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from kgnli.cli import options as opt
from kgnli.cli.frozen import Frozen, shared_with
from kgnli.cli.output import print_json, say
from kgnli.io.errors import InputError

_COUNTS_SHOWN = 8


def predict(
    run: Annotated[str, typer.Argument(help="A run's name or folder. With --kg, a model as `trial` takes it.")],
    pairs: opt.Pairs,
    output: opt.Output,
    explain: Annotated[bool, typer.Option("--explain", help="Add `effects`: how much each fact moved it.")] = False,
    classes: Annotated[
        list[str] | None, typer.Option("--class", help="One that a frozen model chooses among; repeat it.")
    ] = None,
    *,
    as_json: opt.Json = False,
    table: opt.Table,
    frozen: Frozen,
    retrieval: opt.RetrievalBesideTable,
) -> None:
    """Label pairs, or answer questions, with a trained run or a frozen model."""
    from kgnli.pipeline.outputs import check_output
    from kgnli.retrieval.inputs import read_pairs

    check_output(output, ".parquet", [pairs, *([run] if Path(run).is_dir() else [])])
    read = read_pairs(pairs, **table)
    from kgnli.classifier import Classifier
    from kgnli.reader import Reader
    from kgnli.runs import find_run, is_trial

    is_model = bool(retrieval.kgs or retrieval.like)
    if not is_model and (frozen or classes or retrieval.reading or set(retrieval.params) - {"device"}):
        raise InputError("a run has its own retrieval and options", "Leave those flags out, or give a model and --kg.")
    if explain and (is_model or is_trial(find_run(run))):
        raise InputError("--explain is for a trained run", "A frozen model's file has the `facts` and their `weight`.")
    if is_model:
        retriever = retrieval.open()
        counts = Reader(retriever, run, classes or (), **frozen, **shared_with(retrieval, retriever)).write(
            read, output
        )
    elif is_trial(find_run(run)):
        counts = Reader.load(run, **retrieval.params).write(read, output)
    else:
        counts = Classifier.load(run, **retrieval.params).write(read, output, explain)
    if as_json:
        print_json({"output": str(output), "pairs": read.count, "prediction": counts})
    else:
        shares = [f"{count:,} {label}" for label, count in islice(counts.items(), _COUNTS_SHOWN)]
        say(f"Wrote {output}: {read.count:,} pairs ({', '.join(shares + ['…'] * (len(counts) > len(shares)))})")
