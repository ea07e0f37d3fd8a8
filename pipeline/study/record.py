"""A study's results.csv and gains.csv, and the page drawn from them.

The tables outlast the models, so a study can be trained in parts, on several machines, into one folder.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_value
from kgnli.io.progress import log
from kgnli.nli.study import outcomes, page, plot
from kgnli.pipeline.grid import Cell, cells_of, variants
from kgnli.pipeline.workspace import Workspace

_RESULTS = [
    "dataset",
    "model",
    "method",
    "kg",
    "train_size",
    "knowledge",
    "seed",
    "accuracy",
    "retrieval",
    "variant",
    "split",
    "run",
    "inputs",
]
_GAINS = [
    "dataset",
    "model",
    "retrieval",
    "variant",
    "control",
    "slice",
    "gain",
    "low",
    "high",
    "verdict",
    "run",
    "inputs",
]
_TEXT = ("dataset", "kg", "retrieval", "variant", "slice", "run", "inputs")

Row = dict[str, Any]


class Record:
    """Each row names its `run`; that of a gain is the first of its runs with retrieved facts."""

    def __init__(self, workspace: Workspace, study: str, folder: Path) -> None:
        self._workspace = workspace
        self._study = study
        self.folder = folder
        self._cells = {cell.name: cell for cell in cells_of(workspace.params, study)}
        self._inputs = {name: _inputs(workspace, cell) for name, cell in self._cells.items()}
        self._results = self._current("results", _RESULTS)
        self._gains = self._current("gains", _GAINS)

    @property
    def recorded(self) -> set[str]:
        return {row["run"] for row in self._results}

    @property
    def gains(self) -> pd.DataFrame:
        return self._table(self._gains, _GAINS)

    def add(self, new: Sequence[Cell], finished: Sequence[Cell]) -> None:
        """Score `new`, and redo each comparison that one of them is in. `finished` are all whose outputs are here."""
        names = {cell.name for cell in new}
        self._results = [row for row in self._results if row["run"] not in names]
        self._results += [row for cell in new for row in self._scores(cell)]
        recorded = [cell for name, cell in self._cells.items() if name in self.recorded]
        for setting in {cell.setting(): cell for cell in recorded if cell.condition == "retrieved"}.values():
            for control in ("none", "shuffled"):
                ours, theirs = (
                    [cell for cell in recorded if cell.setting() == setting.setting(each)]
                    for each in ("retrieved", control)
                )
                both = {cell.name for cell in ours + theirs}
                if theirs and both & names and both <= {cell.name for cell in finished}:
                    self._gains = [row for row in self._gains if not (row["run"] in both and row["control"] == control)]
                    self._gains += self._compared(ours, theirs)
        if self._results:
            self._write()

    def _scores(self, cell: Cell) -> Iterator[Row]:
        retrieval = self._workspace.params.retrievals[cell.run.retrieval]
        record = self._run_record(cell)
        about = {"method": retrieval.method, "kg": "+".join(retrieval.kgs), "train_size": record["training_pairs"]}
        about |= {"knowledge": cell.condition, "seed": cell.seed, "run": cell.name}
        for dataset, path in self._predictions(cell).items():
            yield about | {"dataset": dataset, "split": path.stem.partition("-")[0], **outcomes.scores(path)}

    def _compared(self, ours: list[Cell], theirs: list[Cell]) -> Iterator[Row]:
        files = [[self._predictions(cell) for cell in side] for side in (ours, theirs)]
        for dataset in dict.fromkeys(name for each in files[0] for name in each):
            seeds = [[each[dataset] for each in side if dataset in each] for side in files]
            about = {"dataset": dataset, "control": theirs[0].condition, "run": ours[0].name}
            yield from (about | row for row in (outcomes.gains(*seeds) if all(seeds) else ()))

    def _predictions(self, cell: Cell) -> dict[str, Path]:
        """By data set. Its own is scored on test, or on dev if that has no labels."""
        folder = self._workspace.out("cell", cell.name)
        metrics = self._run_record(cell)["metrics"]
        own = self._workspace.params.retrievals[cell.run.retrieval].dataset
        split = next((split for split in ("test", "dev") if metrics.get(split, {}).get("pairs")), None)
        found = {own: folder / f"{split}.parquet"} if split else {}
        return found | {name: folder / f"test-{name}.parquet" for name in cell.tests}

    def _run_record(self, cell: Cell) -> Row:
        record: Row = json.loads((self._workspace.out("cell", cell.name) / "run.json").read_text(encoding="utf-8"))
        return record

    def _current(self, name: str, columns: list[str]) -> list[Row]:
        """The stored rows that still belong to the study. The others are set aside, not lost."""
        path = self.folder / f"{name}.csv"
        if not path.exists():
            return []
        try:
            table = pd.read_csv(path, converters=dict.fromkeys(_TEXT, str))
            current = table[columns]["run"].map(self._inputs) == table["inputs"]
        except (ValueError, KeyError):
            raise InputError("this is no table of a study", "Move it, or choose another folder.", file=path) from None
        if not current.all():
            with atomic_file(aside := self.folder / f"{name}.{hash_value(path.read_text('utf-8'))[:8]}.csv") as scratch:
                table[~current].to_csv(scratch, index=False)
            log.warning("%d rows no longer fit the study or its inputs; they are now in %s", (~current).sum(), aside)
        rows: list[Row] = table[current].to_dict("records")
        return rows

    def _table(self, rows: list[Row], columns: list[str]) -> pd.DataFrame:
        """In the grid's order, and named by what sets each run apart in the study as it is now."""
        order = {name: at for at, name in enumerate(self._cells)}
        apart = variants([*self._cells.values()])
        whole = [
            row | {"model": run.model, "retrieval": run.retrieval, "variant": apart[name], "inputs": self._inputs[name]}
            for row in sorted(rows, key=lambda row: (order[row["run"]], row.get("control", "")))
            for name, run in [(row["run"], self._cells[row["run"]].run)]
        ]
        return pd.DataFrame(whole, columns=[*dict.fromkeys([*columns, *(key for row in whole for key in row)])]).round(
            5
        )

    def _write(self) -> None:
        results = self._table(self._results, _RESULTS)
        gains = self.gains
        for name, table in (("results", results), ("gains", gains)):
            with atomic_file(self.folder / f"{name}.csv") as scratch:
                table.to_csv(scratch, index=False)
        for dataset, rows in results.groupby("dataset"):
            with atomic_file(self.folder / page.plot_name(dataset)) as scratch:
                plot.draw(rows, scratch)
            curves = page.curves_in(rows)
            if curves:
                with atomic_file(self.folder / page.plot_name(dataset, "curves")) as scratch:
                    plot.draw_curves(curves, scratch)
        with atomic_file(self.folder / "study.md") as scratch:
            scratch.write_text(page.render(self._study, results, gains, len(self._cells)), encoding="utf-8")


def _inputs(workspace: Workspace, cell: Cell) -> str:
    """The data, KGs and word vectors, by content. With a letter first, no spreadsheet takes it for a number."""
    plan = workspace.plan("cell", cell.name)
    graphs = [kg["hash"] for kg in plan["retrieving"]["kgs"]]
    return "h" + hash_value([plan["retrieving"]["data"], graphs, plan.get("word_vectors"), plan["tests"]])[:8]
