"""KGs in whichever form a caller has them."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed
from kgnli.io.settings import free_name
from kgnli.io.sources import is_database_url, split_member
from kgnli.io.workspaces import find_root
from kgnli.kg.formats.relational.server import Database
from kgnli.kg.ingest import from_memory, load
from kgnli.kg.options import GraphOptions
from kgnli.kg.reader import Edges
from kgnli.kg.store import Graph
from kgnli.kg.tables import read_manifest
from kgnli.saved import MANIFEST, SavedRetriever, is_saved


class KG:
    """A KG's source with a name, or with options for reading it such as `language`, `columns` or `templates`."""

    def __init__(self, source: Any, name: str | None = None, **options: Any) -> None:
        self.source = source
        self.name = name
        self.options = options


class Located(NamedTuple):
    """A KG whose name and options are settled, and which has not been read yet."""

    name: str
    source: Any
    options: GraphOptions
    built: Path | None = None
    saved: SavedRetriever | None = None  # The folder that holds `built`.

    @property
    def paths(self) -> list[Path]:
        """What reading it reads."""
        if self.saved:
            return [self.saved.folder / MANIFEST]
        names = [source.path for source in self.options.name_sources()]
        return [self.source, *names] if isinstance(self.source, Path) else names

    def without_data(self) -> "Located":
        """A DataFrame or a graph need not be kept, or pickled, once it has been read."""
        return self if isinstance(self.source, Path) else self._replace(source=None)

    def open(self) -> Graph:
        if self.saved and self.built:
            return Graph(self.built, self.name)
        if isinstance(self.source, Path):
            return load(self.name, self.source, self.options, self.built)
        return from_memory(self.name, Edges.of_object(self.source, self.options))


def locate(kgs: Any) -> list[Located]:
    found: dict[str, Located] = {}
    for kg in kgs if isinstance(kgs, list | tuple) else [kgs]:
        kg = kg if isinstance(kg, KG) else KG(kg)
        for located in _saved_in(kg) or [_locate(kg)]:
            name = free_name(located.name, found)
            found[name] = located._replace(name=name)
    if not found:
        raise InputError("no KG was given", f"Give at least one{bracketed('kg', 'SOURCE')}.")
    return list(found.values())


def _saved_in(kg: KG) -> list[Located]:
    is_path = isinstance(kg.source, str | os.PathLike) and not is_database_url(kg.source)
    if not is_path or not is_saved(folder := Path(kg.source).expanduser()):
        return []
    if kg.options:
        cause = f"a saved retriever's KGs have been read already, so `{next(iter(kg.options))}` can do nothing"
        raise InputError(cause, "Leave it out, or give the KG's source.", file=folder)
    saved = SavedRetriever(folder)
    return [
        Located(kg.name or name, folder, GraphOptions(language=read_manifest(store)["language"]), store, saved)
        for name, store in saved.stores.items()
    ]


def _locate(kg: KG) -> Located:
    if hasattr(kg.source, "render_as_string"):  # SQLAlchemy's own kind of URL.
        kg = KG(kg.source.render_as_string(hide_password=False), kg.name, **kg.options)
    if is_database_url(kg.source) and kg.source.startswith("sqlite:///"):
        kg = KG(Path(kg.source.removeprefix("sqlite:///")), kg.name, **kg.options)
    if is_database_url(kg.source):
        database = Database(kg.source)
        return Located(kg.name or database.name, database, GraphOptions.parse(kg.options))
    if not isinstance(kg.source, str | os.PathLike):
        return Located(kg.name or "kg", kg.source, GraphOptions.parse(kg.options))
    root = find_root() if isinstance(kg.source, str) else None
    named = root and _in_workspace(kg, root)
    if named:
        return named
    path, member = split_member(Path(kg.source).expanduser())
    options = GraphOptions.parse({"member": member} | kg.options)
    name = kg.name or Path(options.member or path).absolute().name.partition(".")[0] or "kg"
    return Located(name, Path(path), options)


def _in_workspace(kg: KG, root: Path) -> Located | None:
    from kgnli.pipeline.workspace import Workspace

    workspace = Workspace(root)
    if kg.source not in workspace.file.values["kgs"]:
        return None
    entry = workspace.params.kgs[kg.source]
    options = GraphOptions.parse(entry.part(GraphOptions).within(root).model_dump() | kg.options)
    return Located(kg.name or kg.source, root / entry.source, options, workspace.out("kg", kg.source))
