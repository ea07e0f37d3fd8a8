"""Reading a source without building its store, and the facts that most of these tests' files hold."""

from pathlib import Path
from types import SimpleNamespace

from kgnli.kg.options import GraphOptions
from kgnli.kg.reader import Edges
from tests.helpers import write

FACTS = [("bicycle", "has_part", "wheel"), ("bicycle", "made_of", "steel"), ("canoe", "made_of", "birch")]


def read(path, **options):
    source = Edges.of_file(Path(path), GraphOptions(**options))
    edges, reading = list(source.cleaned()), source.reading
    return SimpleNamespace(
        format=source.format,
        edges=edges,
        facts=sorted({edge[:3] for edge in edges}),
        entities={entity.name: entity for entity in reading.entities.values()},
        dropped=+reading.dropped,
        warnings=" ".join(reading.warnings),
    )


def folder(files, name="kg"):
    for file, text in files.items():
        write(f"{name}/{file}", text)
    return name


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)
