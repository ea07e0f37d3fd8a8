"""The command that describes a KG."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import percent, print_json, print_table, report_reading, say
from kgnli.io.flags import advising

if TYPE_CHECKING:
    from kgnli.pipeline.workspace import Workspace
    from kgnli.retrieval.pairs import Pairs

_SHARES = {
    "words": "words",
    "distinct_words": "distinct words",
    "pairs_covered": "pairs",
    "pairs_covered_on_each_side": "on each side",
    "pairs_joined": "sides joined",
}


def stats(
    name: Annotated[str, typer.Argument(help="A KG's name in the workspace, or a source.")],
    data: Annotated[
        list[str] | None, typer.Option(help="A data set's name or a file of pairs. [default: the workspace's]")
    ] = None,
    top: Annotated[int, typer.Option("-n", "--top", min=1, help="The length of each list.")] = 10,
    *,
    as_json: opt.Json = False,
    reading: opt.Reading,
    table: opt.DataTable,
) -> None:
    """What a KG holds, what was dropped, and how much of each data set it covers."""
    from kgnli.graphs import KG, locate
    from kgnli.io.progress import progress
    from kgnli.io.sources import is_database_url, split_member
    from kgnli.kg.statistics import describe
    from kgnli.pipeline.workspace import Workspace
    from kgnli.retrieval.engine import pairs_of
    from kgnli.retrieval.evaluation.coverage import Coverage
    from kgnli.retrieval.execution.writer import BATCH_ROWS
    from kgnli.retrieval.facts import Pair

    def all_pairs(files: list["Pairs"]) -> Iterator[Pair]:
        with progress("Measuring coverage", sum(file.count for file in files), "pairs") as bar:
            for batch in (batch for file in files for batch in file.batches(BATCH_ROWS)):
                yield from pairs_of(batch)
                bar.update(len(batch))

    workspace = Workspace.find()
    if workspace and not is_database_url(name) and not Path(split_member(name)[0]).expanduser().exists():
        workspace.params.entry("kgs", name)
    with advising(table_prefix="data"):
        names = data or (workspace.params.datasets if workspace else ())
        datasets = {each: _files(workspace, each, table) for each in names}
    graph = locate(KG(name, **reading))[0].open()
    report_reading(graph)
    found: dict[str, Any] = describe(graph, top) | {"coverage": {}}
    if datasets:
        coverage = Coverage(graph)
        found["coverage"] = {each: coverage.measure(all_pairs(files), top) for each, files in datasets.items()}
    if as_json:
        print_json(found)
    else:
        _print(found, top)


def _files(workspace: "Workspace | None", name: str, table: dict[str, Any]) -> list["Pairs"]:
    from kgnli.retrieval.inputs import read_pairs
    from kgnli.retrieval.pairs import Pairs, open_pairs

    if not workspace or name not in workspace.params.datasets:
        return [read_pairs(name, **table)]
    dataset = workspace.params.datasets[name]
    return [
        Pairs(open_pairs(workspace.root / path, dataset.members.get(split), dataset))
        for split, path in dataset.splits.items()
    ]


def _print(found: Mapping[str, Any], top: int) -> None:
    from kgnli.kg.ingest import summary

    say(f"{found['name']}: {summary(found)}")
    say(f"Format: {found['format']}. Language: {found['language']}.")
    relations = list(found["relations"].items())
    if relations:
        if len(relations) > top + 1:
            relations[top:] = [(f"({len(relations) - top:,} others)", sum(count for _, count in relations[top:]))]
        say()
        rows = [(relation, f"{count:,}", percent(count / found["facts"])) for relation, count in relations]
        print_table(("relation", "facts", "share"), rows, right=("facts", "share"))
        say()
        say(f"Best connected: {_counted(found['best_connected'])}")
    coverage = found["coverage"]
    if coverage:
        say()
        shares = [[name, *(percent(each[key]) for key in _SHARES)] for name, each in coverage.items()]
        print_table(("coverage of", *_SHARES.values()), shares, right=list(_SHARES.values()))
        say()
        for name, each in coverage.items():
            say(f"Commonest words of {name} that it lacks: {_counted(each['lacking']) or 'none'}")


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.items())
