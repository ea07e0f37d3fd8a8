"""Prints constraints.txt with each package that pyproject.toml gives a minimum for pinned to that minimum."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def by_name(requirements: list[str], operator: str) -> dict[str, str]:
    found = (re.match(rf"([\w.-]+){operator}([\w.]+)", each) for each in requirements)
    return {re.sub(r"[-_.]+", "-", match[1]).lower(): match[2] for match in found if match}


project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = [each for extra in project["optional-dependencies"].values() for each in extra]
pinned = by_name((ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines(), "==")
for name, version in (pinned | by_name(project["dependencies"] + extras, "[>=]=")).items():
    print(f"{name}=={version}")
