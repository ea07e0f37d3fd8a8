"""Replacing an earlier release's stages in dvc.yaml with today's. All else in the file is kept, line for line."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.pipeline.links import link
from kgnli.pipeline.paramsfile import extent
from kgnli.pipeline.scaffold import TEMPLATE
from kgnli.pipeline.workspace import Workspace

_BY_HAND = f"To upgrade it by hand, take the stages of {TEMPLATE / 'stages.yaml'}."


def can_upgrade(workspace: Workspace) -> bool:
    try:
        return upgraded(workspace) is not None
    except InputError:
        return False


def upgrade(workspace: Workspace) -> list[str] | None:
    """The user's own stages, which are kept, or None if there is nothing to upgrade."""
    text = upgraded(workspace)
    if text:
        with atomic_file(workspace.root / "dvc.yaml") as scratch:
            scratch.write_bytes(text.encode())
    link(workspace)
    return [name for name in _stages(text) if name not in _stages(_template())] if text else None


def upgraded(workspace: Workspace) -> str | None:
    path = workspace.root / "dvc.yaml"
    text = path.read_bytes().decode()
    today = _stages(_template())
    try:
        present = _stages(text)
    except (YAMLError, KeyError, TypeError):
        raise InputError(
            "its stages cannot be read", "Run `dvc status`, and mend what it reports.", file=path
        ) from None
    if "fingerprint" in present and present["fingerprint"] == today["fingerprint"]:
        return None
    version = 2 if ".kgnli/environment" in text else 1
    earlier = (TEMPLATE / f"earlier/{version}.yaml").read_text(encoding="utf-8")
    ours = _stages(earlier)
    edited = [name for name in ours if _without_code(present.get(name)) != _without_code(ours[name])]
    if edited:
        raise InputError(f"the stage '{edited[0]}' was edited, so the file is left alone", _BY_HAND, file=path)
    taken = [name for name in today if name in present and name not in ours]
    if taken:
        raise InputError(f"kgnli now has a stage '{taken[0]}' too", "Rename yours, and run this again.", file=path)
    new = _replaced(text, earlier)
    try:
        is_right = _load(new) == _load(text) | {"stages": present | today}
    except YAMLError:
        is_right = False
    if not is_right:
        raise InputError("this layout cannot be edited safely", _BY_HAND, file=path)
    return new


def _without_code(stage: Any) -> Any:
    """Which of our files a stage watches differed from commit to commit, and is no edit of the user's."""
    if isinstance(stage, dict):
        return {key: _without_code(value) for key, value in stage.items()}
    return [each for each in stage if not str(each).startswith(".kgnli/code/")] if isinstance(stage, list) else stage


def _replaced(text: str, earlier: str) -> str:
    lines = text.splitlines()
    tree = YAML().load(text)
    places = [tree["stages"].lc.key(name) for name in _stages(earlier)]
    within = {at for line, _ in places for at in range(*extent(lines, line))}
    our_comments = {line.strip() for line in earlier.splitlines() if line.lstrip().startswith("#")}
    kept = {
        at: line
        for at, line in enumerate(lines)
        if line.strip() not in our_comments and (at not in within or line.lstrip().startswith("#"))
    }
    heading, _, stages = _template().partition("stages:\n")
    start = tree.lc.key("stages")[0]
    indent = " " * (places[0][1] - 2)
    written = [
        *heading.splitlines(),
        *(line for at, line in kept.items() if at <= start),
        *(indent + line for line in stages.splitlines()),
        *(line for at, line in kept.items() if at > start),
    ]
    return ("\r\n" if "\r\n" in text else "\n").join([*written, ""])


def _template() -> str:
    return (TEMPLATE / "stages.yaml").read_text(encoding="utf-8")


def _load(text: str) -> Any:
    return YAML(typ="safe", pure=True).load(text)


def _stages(text: str) -> dict[str, Any]:
    return dict(_load(text)["stages"])
