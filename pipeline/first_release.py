"""Stand-ins for the source files that a dvc.yaml of the first release names under `.kgnli/code/`.

The modules have since moved, and may again. So each name is an empty file, or a link to a whole package. `plan`
watches every file, and writes each later stage's fingerprint into its plan, as it does in any workspace.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from kgnli.pipeline.imports import visible_files
from kgnli.pipeline.workspace import Workspace

# The stages that have no plan see their code through names that they alone have. Between them, `ingest` and `prepare`
# watch every package, so that one of them mends `plan`'s links when a module goes.
_PACKAGES = {
    "kgio": "io",
    "pipeline/stages/ingest.py": "kg",
    "pipeline/stages/prepare.py": "pipeline",
    "nli/pairs.py": "nli",
    "retrieval/schema.py": "retrieval",
    "retrieval/evaluation/gold.py": "embeddings",
    "pipeline/stages/report.py": "pipeline",
    "nli/report": "nli",
    "kg/text.py": "kg",
}


def named_paths(workspace: Workspace) -> set[str]:
    files = [workspace.root / name for name in ("dvc.yaml", "studies/dvc.yaml")]
    texts = [file.read_text(encoding="utf-8") for file in files if file.is_file()]
    return {path for text in texts for path in re.findall(r"\.kgnli/code/(\w+(?:/\w+)*(?:\.\w+)?)", text)}


def stand_ins(named: set[str], package: Path, plugins: Mapping[str, Path]) -> dict[str, Path | None]:
    """What each path under `.kgnli/code/` links to, or None for an empty file."""
    packages = set(_PACKAGES.values())
    meant = {name: name for name in packages} | _PACKAGES
    files = {file.relative_to(package).as_posix(): file for name in packages for file in visible_files(package / name)}
    return {
        **{path: package / meant[path] if path in meant else None for path in named},
        **{f"pipeline/watched/{name}": file for name, file in (files | dict(plugins)).items()},
    }
