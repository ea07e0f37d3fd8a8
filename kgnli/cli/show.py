"""Commands that look at finished results."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, say
from kgnli.io.errors import InputError, suggest

Target = Annotated[str, typer.Argument(help="A retrieval's name, or a parquet file.")]
Example = Annotated[str | None, typer.Argument(metavar="[[SPLIT/]ID]", help="Without it, the first few examples.")]


def show(
    target: Target,
    example: Example = None,
    count: Annotated[int, typer.Option("-n", "--count", min=1, help="How many examples, when no id is given.")] = 3,
    graph: Annotated[
        Path | None, typer.Option(help="Write the example's graph to this .graphml, .png, .svg or .pdf file.")
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """The facts that an example got, and why."""
    from kgnli.cli.example import print_example
    from kgnli.retrieval.augmented.reader import rows

    files = target_files(target)
    single = example is not None and example.rstrip("/") not in files
    if single:
        found = [find_example(files, example or "", target)]
    else:
        split = (example or "").rstrip("/") or next(iter(files))
        found = [(split, row) for row in islice(rows(files[split]), count)]
    if graph:
        from kgnli.inspection.figure import write_graph
        from kgnli.pipeline.outputs import check_output

        if not single:
            raise InputError("a graph is of one example", "Give its id.")
        if graph.suffix.lower() in (".graphml", ".png", ".svg", ".pdf"):
            check_output(graph, graph.suffix.lower(), files.values())
        write_graph(found[0][1], graph)
    if as_json:
        print_json(found[0][1] if single else [row for _, row in found])
        return
    for split, row in found:
        say(f"== {target} {split}{'/' if split else ''}{row['id']}")
        print_example(row)
        say()


def target_files(target: str) -> dict[str, Path]:
    """A retrieval's files by split. A lone file's split is the empty string."""
    from kgnli.pipeline.workspace import Workspace

    if Path(target).is_file() or target.endswith(".parquet") or "/" in target:
        return {"": Path(target)}
    workspace = Workspace.current()
    files = workspace.splits("retrieve", target)
    if files:
        return files
    workspace.params.entry("retrievals", target)
    raise InputError(f"the retrieval '{target}' has not been run", "Run `dvc repro`.")


def find_example(files: dict[str, Path], address: str, target: str) -> tuple[str, dict[str, Any]]:
    from kgnli.retrieval.augmented.reader import find_row, rows

    split, slash, rest = address.partition("/")
    if slash and split and split in files:
        files = {split: files[split]}
        address = rest
    found = {split: row for split, path in files.items() if (row := find_row(path, address))}
    if len(found) > 1:
        raise InputError(
            f"several splits have the id '{address}'",
            suggest("", [f"{split}/{address}" for split in found]),
            file=target,
        )
    if not found:
        ids = [f"{split}/{row['id']}".lstrip("/") for split, path in files.items() for row in islice(rows(path), 2)]
        raise InputError(f"there is no example '{address}'", f"Ids here look like: {', '.join(ids)}.", file=target)
    return next(iter(found.items()))
