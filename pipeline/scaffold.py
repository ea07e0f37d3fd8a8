"""A new workspace from a preset."""

import shutil
from itertools import takewhile
from pathlib import Path

from kgnli.io.errors import InputError
from kgnli.io.settings import one_of
from kgnli.pipeline import repository
from kgnli.pipeline.links import link
from kgnli.pipeline.workspace import Workspace

PRESETS = Path(__file__).parent / "presets"
TEMPLATE = Path(__file__).parent / "template"
# Under their real names, DVC and git would act on the template itself.
COPIED = {"dvc.yaml": "stages.yaml", ".dvc/config": "dvc-config", ".dvc/.gitignore": "dvc-gitignore"}
APPENDED = {".gitignore": "gitignore", ".dvcignore": "dvcignore"}


def create(folder: Path, preset: str) -> str:
    """Returns what the preset says of its size and time. No file in `folder` is overwritten."""
    params = PRESETS / f"{one_of(preset, sorted(path.stem for path in PRESETS.glob('*.yaml')), 'preset')}.yaml"
    files = {"params.yaml": params} | {name: TEMPLATE / source for name, source in COPIED.items()}
    files |= {f"data/{path.name}": path for path in (PRESETS / preset).glob("*")}
    taken = [name for name in files if (folder / name).exists()]
    if taken:
        raise InputError(f"already holds {taken[0]}", "Choose another folder.", file=folder)
    if not shutil.which("git"):
        raise InputError("git is not installed, and DVC needs it", "Install git.")
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    for name, template in APPENDED.items():
        with (folder / name).open("ab") as file:
            file.write(b"\n" * bool(file.tell()) + (TEMPLATE / template).read_bytes())
    repository.start(folder, [*files, *APPENDED])
    link(Workspace(folder))
    heading = takewhile(lambda line: line.startswith("#"), params.read_text(encoding="utf-8").splitlines())
    return "\n".join(line[2:] for line in heading)
