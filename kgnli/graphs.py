"""KGs in whichever form a caller has them."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from kgnli.io.errors import InputError
from kgnli.io.sources import split_member
from kgnli.kg.ingest import from_memory, load
from kgnli.kg.options import GraphOptions
from kgnli.kg.reader import Edges
from kgnli.kg.store import Graph
from kgnli.pipeline.edits import free_name
from kgnli.pipeline.workspace import Workspace


class KG:
    """A KG's source with a name, or with options for reading it such as `language`, `columns` or `templates`."""

    def __init__(self, source: Any, name: str | None = None, **options: Any) -> None:
        self.source, self.name, self.options = source, name, options


class Located(NamedTuple):
    """A KG whose name and options are settled, and which has not been read yet."""

    name: str
    source: Any
    options: GraphOptions
    built: Path | None = None

    def open(self) -> Graph:
        if isinstance(self.source, Path):
            return load(self.name, self.source, self.options, self.built)
        return from_memory(self.name, Edges.of_object(self.source, self.options))


def locate(kgs: Any) -> list[Located]:
    found: dict[str, Located] = {}
    for kg in kgs if isinstance(kgs, list | tuple) else [kgs]:
        located = _locate(kg if isinstance(kg, KG) else KG(kg))
        name = free_name(located.name, found)
        found[name] = located._replace(name=name)
    if not found:
        raise InputError("no KG was given", "Give at least one (--kg SOURCE).")
    return list(found.values())


def _locate(kg: KG) -> Located:
    if not isinstance(kg.source, str | os.PathLike):
        return Located(kg.name or "kg", kg.source, GraphOptions.parse(kg.options))
    workspace = Workspace.find()
    if workspace and isinstance(kg.source, str) and kg.source in workspace.file.values["kgs"]:
        entry = workspace.params.kgs[kg.source]
        options = GraphOptions.parse(entry.part(GraphOptions).within(workspace.root).model_dump() | kg.options)
        return Located(kg.name or kg.source, workspace.root / entry.source, options, workspace.out("kg", kg.source))
    path, member = split_member(Path(kg.source).expanduser())
    options = GraphOptions.parse({"member": member} | kg.options)
    name = kg.name or Path(options.member or path).absolute().name.partition(".")[0] or "kg"
    return Located(name, Path(path), options)
