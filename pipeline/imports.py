"""The source files that a module can run, found by reading them. Nothing is imported."""

import ast
import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.machinery import all_suffixes
from importlib.util import find_spec, resolve_name
from pathlib import Path

_OBJECT = re.compile(r"([A-Za-z_][\w.]*):[A-Za-z_][\w.]*")
_IN_EXPRESSIONS = re.compile(rb"""__file__|import_module|[\w.'"]:[A-Za-z_'"]""")


def files_run_by(modules: Iterable[str], packages: Collection[str], skipped: Collection[str] = ()) -> dict[str, Path]:
    """By name, these modules and all within `packages` that they reach, with the data that they read.

    A module is reached by an import, in a function too, or by a `module:object` string, which is how registries name
    their members. `skipped` holds modules and such strings that are not followed.
    """
    files: dict[str, Path] = {}
    waiting = list(modules)
    seen = set(skipped)
    while waiting:
        name = waiting.pop()
        if name in seen or name.partition(".")[0] not in packages:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        file = _file_of(name)
        if not file:
            continue
        package = name if file.stem == "__init__" else name.rpartition(".")[0]
        imported, named, reads_data = _read(file, package)
        files[name] = file
        if reads_data:
            files |= {f"{package}/{data.relative_to(file.parent)}": data for data in _data_in(file.parent)}
        targets = [text.partition(":")[0] for text in named if text not in skipped]
        waiting += [*imported, *targets, *(f"{package}.{target}" for target in targets)]
    return files


def visible_files(folder: Path) -> list[Path]:
    """Without bytecode, and what editors leave behind."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file.parent.name != "__pycache__" and file.name[0] not in ".#" and file.name[-1] != "~"
    ]


def _data_in(folder: Path) -> list[Path]:
    """A lone module's folder may be all of site-packages, so only a package's counts."""
    return [file for file in visible_files(folder) if file.suffix != ".py"] if (folder / "__init__.py").exists() else []


def _file_of(module: str) -> Path | None:
    top, *inner = module.split(".")
    spec = find_spec(top)
    if not spec:
        return None
    if not inner:
        return Path(spec.origin) if spec.origin and spec.has_location else None
    places = ["/".join((folder, *inner)) for folder in spec.submodule_search_locations or ()]
    files = (f"{place}{end}" for place in places for end in ("/__init__.py", *all_suffixes()))
    return next(map(Path, filter(os.path.isfile, files)), None)


@cache
def _read(file: Path, package: str) -> tuple[set[str], set[str], bool]:
    """What may be a module among its imports, its `module:object` strings, and whether it looks for its own folder."""
    imported: set[str] = set()
    named: set[str] = set()
    reads_data = False
    for node in _nodes(file):
        match node:
            case ast.Import(names=names):
                imported.update(each.name for each in names)
            case ast.ImportFrom(module=module, names=names, level=level) if package or not level:
                origin = resolve_name("." * level + (module or ""), package)
                imported.update([origin, *(f"{origin}.{each.name}" for each in names)])
            case ast.Call(func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"), args=[first, *_]):
                imported.update([first.value] if isinstance(first, ast.Constant) and type(first.value) is str else [])
            case ast.Constant(value=str(text)) if _OBJECT.fullmatch(text):
                named.add(text)
            case ast.Name(id="__file__"):
                reads_data = True
    return imported, named, reads_data or "importlib.resources" in imported


def _nodes(file: Path) -> Iterator[ast.AST]:
    """All but those under `if TYPE_CHECKING`. A file that cannot be parsed fails where it is imported, not here."""
    try:
        source = file.read_bytes() if file.suffix == ".py" else b""
        waiting: list[ast.AST] = [ast.parse(source)]
    except SyntaxError:
        return
    # Nine nodes in ten are in expressions, and few files have one that could name a module.
    skipped = () if _IN_EXPRESSIONS.search(source) else (ast.expr, ast.arguments)
    while waiting:
        node = waiting.pop()
        yield node
        match node:
            case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"), orelse=otherwise):
                waiting += otherwise
            case _:
                waiting += (child for child in ast.iter_child_nodes(node) if not isinstance(child, skipped))
