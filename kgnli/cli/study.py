"""The command that runs a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, say
from kgnli.io.errors import InputError
from kgnli.io.progress import log

if TYPE_CHECKING:
    from kgnli.pipeline.grid import Cell


def study(
    name: Annotated[str, typer.Argument(help="An entry of `studies` in params.yaml.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PARAM=VALUE", help="Train only the cells with this value; run=NAME names one."),
    ] = None,
    to: Annotated[
        Path | None, typer.Option(help="The folder for the tables and the page. [default: studies/NAME]")
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Retrieve, say how long training takes, and stop.")
    ] = False,
    as_json: opt.Json = False,
) -> None:
    """Train a grid of runs with their controls, and say whether the facts helped."""
    from kgnli.io.settings import one_of
    from kgnli.pipeline.grid import cells_of
    from kgnli.pipeline.study import cell_stages
    from kgnli.pipeline.workspace import Workspace

    workspace = Workspace.current()
    cells = cells_of(workspace.params, one_of(name, workspace.params.studies, "study"))
    chosen = _chosen(cells, opt.assignments(only, "--only"))
    cell_stages.prepare(workspace, chosen)

    from kgnli.nli.study.page import sentences
    from kgnli.pipeline.study.estimate import seconds_for
    from kgnli.pipeline.study.record import Record
    from kgnli.retrieval.index.estimate import duration

    record = Record(workspace, name, to or workspace.root / "studies" / name)
    waiting = cell_stages.unfinished(workspace, cells)
    finished = [cell for cell in cells if cell not in waiting]
    due = [cell for cell in chosen if cell in waiting]
    seconds = seconds_for(workspace, due)
    plan = f"{len(due)} of {len(chosen)} runs to train" + f": about {duration(seconds)}" * bool(due)
    if estimate:
        print_json({"runs": [cell.name for cell in due], "seconds": seconds}) if as_json else say(plan)
        return
    log.info("%s", plan)
    record.add(finished, finished)
    for number, cell in enumerate(due, 1):
        log.info("Run %d of %d: %s", number, len(due), cell.name)
        cell_stages.train(workspace, cell)
        finished.append(cell)
        record.add([cell], finished)
    if as_json:
        print_json({"folder": str(record.folder), "gains": record.gains.to_dict("records")})
        return
    for sentence in sentences(record.gains):
        say(sentence.replace("**", ""))
    say(f"Wrote {record.folder / 'study.md'}, results.csv and gains.csv")


def _chosen(cells: list["Cell"], wanted: dict[str, str]) -> list["Cell"]:
    from kgnli.pipeline.paramsfile import parse_value

    for key, text in wanted.items():
        values = [(cell.run.flat() | {"run": cell.name, "knowledge": cell.condition}).get(key) for cell in cells]
        if parse_value(text) not in values:
            shown = ", ".join(dict.fromkeys(str(value) for value in values[:200] if value is not None))
            raise InputError(
                f"no cell has {key}={text}", f"They have: {shown}." if shown else "Check the param's name."
            )
        cells = [cell for cell, value in zip(cells, values, strict=True) if value == parse_value(text)]
    return cells
