"""Training a study's cells as DVC stages. They have a file of their own, so a plain `dvc repro` never starts them."""

import io
import json
import subprocess
import sys
from collections.abc import Sequence

from ruamel.yaml import YAML

from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.pipeline.grid import Cell, all_cells
from kgnli.pipeline.scaffold import TEMPLATE
from kgnli.pipeline.workspace import Workspace

STAGES = "studies/dvc.yaml"


def prepare(workspace: Workspace, cells: Sequence[Cell]) -> None:
    """Write the stages of all studies, and bring what these cells read up to date."""
    train = YAML(typ="safe").load(TEMPLATE / "stages.yaml")["stages"]["train"]["do"]
    deps = [path.replace("plan/train/", "plan/cell/") for path in train["deps"]]
    stage = {
        "foreach": {name: {"retrieval": cell.run.retrieval} for name, cell in all_cells(workspace.params).items()},
        "do": {
            "wdir": "..",
            "cmd": train["cmd"],
            "deps": deps,
            "outs": [{"out/cell/${key}": {"cache": False}}],  # A copy of every model would double the disk.
        },
    }
    YAML().dump({"stages": {"cell": stage}}, text := io.StringIO())
    with atomic_file(workspace.root / STAGES) as scratch:
        scratch.write_text(f"# `kgnli study` writes this file from params.yaml.\n{text.getvalue()}", encoding="utf-8")
    _dvc(workspace, "repro", *dict.fromkeys(f"embed@{cell.run.retrieval}" for cell in cells))


def unfinished(workspace: Workspace, cells: Sequence[Cell]) -> list[Cell]:
    """Those never trained, and those whose params, inputs or code have changed since."""
    changed = json.loads(_dvc(workspace, "status", "--json", STAGES, capture=True))
    return [cell for cell in cells if _address(cell) in changed]


def train(workspace: Workspace, cell: Cell) -> None:
    """Progress and errors come on stderr. DVC's stdout would repeat its advice about git after every cell."""
    _dvc(workspace, "repro", "--single-item", _address(cell), capture=True)


def _address(cell: Cell) -> str:
    return f"{STAGES}:cell@{cell.name}"


def _dvc(workspace: Workspace, *arguments: str, capture: bool = False) -> str:
    command = [sys.executable, "-P", "-m", "dvc", *arguments]
    done = subprocess.run(command, cwd=workspace.root, stdout=subprocess.PIPE if capture else 2, text=True)
    if done.returncode:
        remedy = "Mend what it reports above, and run the study again. Finished cells are kept."
        raise InputError(f"`dvc {arguments[0]}` failed", remedy)
    return done.stdout
