"""From a study's grids to its cells. A grid is a run's params, of which each may be a list."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from kgnli.io.errors import InputError, suggest
from kgnli.io.hashes import hash_value
from kgnli.io.settings import one_of
from kgnli.nli.models.registry import MODELS, option_names, run_options
from kgnli.nli.options import RankedListOptions
from kgnli.nli.params import WORKSPACE_KEYS, RunParams
from kgnli.pipeline.params import Params
from kgnli.retrieval.options import RetrievalOptions

_DEFAULTS: dict[str, list[Any]] = {"seed": [0, 1, 2], "knowledge": ["retrieved", "none", "shuffled"]}
_CHOOSING_PARTS = ("model", "text_model", "graph_model")
_MOST_CELLS = 10_000
_NO_PARAMS = ("tests", "baseline")
BASELINE = "rule"
# A cell is named by the params that differ from its model's defaults, and by these wherever they differ from this.
_NAMING: dict[str, Any] = dict.fromkeys(("epochs", "lr", "weight_decay", "dropout_rate"))
_NAMING |= {"batch_size": 32, "text_model": "cam", "architecture": "original"}


@dataclass(frozen=True)
class Cell:
    name: str  # The same for the same work, in any study or workspace.
    run: RunParams
    tests: tuple[str, ...]  # More data sets to score it on.

    @property
    def condition(self) -> str:
        return self.run.options.condition.knowledge

    @property
    def seed(self) -> int:
        return self.run.options.seed

    def setting(self, knowledge: str | None = None) -> str:
        """The same for runs that differ only in their seed. With `knowledge`, that of such a control of this run."""
        values = self.run.flat() | {"seed": None, "knowledge": knowledge or self.condition}
        return hash_value(values | ({"k": None} if values["knowledge"] == "none" else {}))


def cells_of(params: Params, study: str) -> list[Cell]:
    """In the grids' order, with a setting's seeds and controls together, and then the facts-only baselines."""
    cells: dict[str, Cell] = {}
    listed: list[Cell] = []
    baselines: list[Cell] = []
    grids = params.studies[study]
    if not grids:
        raise InputError(f"the study '{study}' has no grid", "Give it at least a `retrieval` and a `model`.")
    for grid in grids:
        tests = tuple(map(str, _listed(grid.get("tests", []))))
        for dataset in tests:
            if "test" not in params.entry("datasets", dataset).splits:
                raise InputError(f"the data set '{dataset}' in `tests` has no test split", "Give it one.")
        wants_baseline = grid.get("baseline", True)
        if not isinstance(wants_baseline, bool):
            raise InputError(f"`baseline` is {wants_baseline!r}", "It should be true or false.")
        axes = {key: value for key, value in grid.items() if key not in _NO_PARAMS}
        own = [_cell(params, values, tests) for values in _settings(axes)]
        read = (cell.run.retrieval for cell in own if isinstance(cell.run.options, RankedListOptions))
        if wants_baseline:
            baselines += [_cell(params, {"retrieval": name, "model": BASELINE}, tests) for name in dict.fromkeys(read)]
        listed += own
    for cell in listed + baselines:
        known = cells.get(cell.name, cell)
        cells[cell.name] = replace(known, tests=tuple(dict.fromkeys(known.tests + cell.tests)))
    return list(cells.values())


def all_cells(params: Params) -> dict[str, Cell]:
    """A cell that several studies have is trained once, and scored on the tests of all."""
    cells: dict[str, Cell] = {}
    for cell in (cell for study in params.studies for cell in cells_of(params, study)):
        cells[cell.name] = replace(cell, tests=tuple(sorted({*cells.get(cell.name, cell).tests, *cell.tests})))
    return cells


def variants(cells: Sequence[Cell]) -> dict[str, str]:
    """For each cell, the params that set it apart from others of its model and retrieval, seed and control aside."""
    values = {
        cell.name: {key: value for key, value in cell.run.flat().items() if key not in _DEFAULTS} for cell in cells
    }
    seen: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for cell in cells:
        for key, value in values[cell.name].items():
            if key != "k" or cell.condition != "none":
                seen[cell.run.model, cell.run.retrieval, key].add(str(value))
    return {
        name: ", ".join(
            f"{key}={value}"
            for key, value in own.items()
            if not _goes_without_saying(own["model"], key, value) and len(seen[own["model"], own["retrieval"], key]) > 1
        )
        for name, own in values.items()
    }


def _goes_without_saying(model: str, key: str, value: Any) -> bool:
    return value is None or (isinstance(value, bool) and value == MODELS[model].options.model_fields[key].default)


def _settings(grid: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    axes = {key: _listed(value) for key, value in grid.items()}
    known = sorted({*option_names(), *WORKSPACE_KEYS, *_NO_PARAMS})
    for key in (*axes, "retrieval", "model"):
        if key not in known:
            raise InputError(f"unknown param {key}", suggest(key, known))
        if not axes.get(key):
            raise InputError(f"the grid is empty, as `{key}` has no value", "Give it one, or a list of them.")
    last = {key: axes.pop(key, usual) for key, usual in _DEFAULTS.items()}
    axes |= last
    count = prod(map(len, axes.values()))
    if count > _MOST_CELLS:
        raise InputError(f"the grid has {count:,} cells", f"Keep it to {_MOST_CELLS:,}, or split it.")
    settings = [_applicable(dict(zip(axes, values, strict=True))) for values in product(*axes.values())]
    unused = [key for key in grid if not any(key in values for values in settings)]
    if unused:
        raise InputError(f"`{unused[0]}` applies to no run of the grid", "Remove it, or change the models.")
    yield from settings


def _applicable(values: dict[str, Any]) -> dict[str, Any]:
    """A grid may mix models, so each takes only the params that it has. Without facts, k makes no other run."""
    one_of(str(values["model"]), MODELS, "model")
    own = run_options(model=values["model"]).applicable()
    own = run_options(**{key: values[key] for key in _CHOOSING_PARTS if key in values and key in own}).applicable()
    idle = option_names() - set(own) | ({"k"} if values["knowledge"] == "none" else set())
    return {key: value for key, value in values.items() if key not in idle}


def _cell(params: Params, values: dict[str, Any], tests: tuple[str, ...]) -> Cell:
    try:
        run = RunParams.parse(values)
        retrieval = params.entry("retrievals", run.retrieval)
        run = params.with_suited_encoder(run)
        params.check_run(run)
        if run.word_vectors and run.word_vectors.startswith("downloads/"):
            params.entry("downloads", run.word_vectors.removeprefix("downloads/"))
        if run.wordnet:
            params.entry("kgs", run.wordnet)
        if not {"dev", "test"} & set(params.datasets[retrieval.dataset].splits) and not tests:
            raise InputError(f"the data set '{retrieval.dataset}' has nothing to score on", "Give it a test split.")
    except InputError as error:
        shown = ", ".join(f"{key}: {value}" for key, value in values.items() if key not in _DEFAULTS)
        raise InputError(f"the cell {{{shown}}} is impossible: {error.cause}", error.remedy) from None
    how = retrieval.part(RetrievalOptions).model_dump(exclude_defaults=True, exclude={"device"})
    embed = retrieval.embed.model_dump(exclude_defaults=True) if retrieval.embed and run.needs_vectors else None
    key = hash_value([_naming_params(run), how, embed])
    others = tuple(name for name in tests if name != retrieval.dataset)
    return Cell(f"{run.model}-{run.options.condition.knowledge}-{run.options.seed}-{key[:8]}", run, others)


def _naming_params(run: RunParams) -> dict[str, Any]:
    """Stored tables name their rows by a hash of these, so they must stay as they are."""
    values = run.model_dump(include=set(WORKSPACE_KEYS), exclude_defaults=True)
    values |= run.options.model_dump(exclude_defaults=True, exclude={"device", *_NAMING})
    return values | {key: value for key, value in run.applicable().items() if value != _NAMING.get(key, value)}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
