"""A workspace's folders. Nothing here is slow to import, as `show` needs it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgnli.io.errors import InputError
from kgnli.io.workspaces import find_root

if TYPE_CHECKING:
    from kgnli.pipeline.params import Params
    from kgnli.pipeline.paramsfile import ParamsFile


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls, start: Path | None = None) -> "Workspace | None":
        """The workspace that a folder is in, by default the current one."""
        root = find_root(start)
        return cls(root) if root else None

    @classmethod
    def current(cls) -> "Workspace":
        workspace = cls.find()
        if workspace:
            return workspace
        raise InputError("this is no kgnli workspace", "Go to one, or make one with `kgnli init DIR`.", file=Path.cwd())

    def require_current_stages(self) -> None:
        """Those of format 1 name source files that have since moved."""
        path = self.root / "dvc.yaml"
        if b".kgnli/installed" in path.read_bytes():
            remedy = "Run `kgnli upgrade`, which keeps any stages of your own."
            raise InputError("these stages are from an earlier kgnli", remedy, file=path)

    @cached_property
    def file(self) -> "ParamsFile":
        from kgnli.pipeline.paramsfile import ParamsFile

        return ParamsFile(self.root / "params.yaml")

    @property
    def params(self) -> "Params":
        return self.file.params

    def out(self, stage: str, name: str = "") -> Path:
        return self.root / "out" / stage / name

    def metrics(self, stage: str, name: str) -> Path:
        return self.root / "metrics" / stage / f"{name}.json"

    def headline(self, stage: str, name: str) -> Path:
        """The few of a stage's metrics that `dvc metrics show` prints."""
        return self.root / "metrics/headline" / stage / f"{name}.json"

    def checkpoints(self, run: str) -> Path:
        return self.root / ".kgnli/checkpoints" / run

    def plan(self, stage: str, name: str) -> dict[str, Any]:
        plan: dict[str, Any] = json.loads(self.out("plan", f"{stage}/{name}.json").read_text(encoding="utf-8"))
        return plan

    def splits(self, stage: str, name: str) -> dict[str, Path]:
        """The parquet files that `data` or `retrieve` has written under this name."""
        files = {split: self.out(stage, name) / f"{split}.parquet" for split in ("train", "dev", "test")}
        return {split: path for split, path in files.items() if path.exists()}

    def stored_path(self, path: str | Path) -> str:
        """As params.yaml holds a path: relative inside the workspace, absolute outside it."""
        path = Path(path).expanduser()
        absolute = path.absolute().parent.resolve() / path.name
        root = self.root.resolve()
        return (absolute.relative_to(root) if absolute.is_relative_to(root) else absolute).as_posix()

    def model(self, name: str) -> str:
        """A model's name from params.yaml, as seen from the current folder."""
        return str(self.root / name) if (self.root / name).is_dir() else name
