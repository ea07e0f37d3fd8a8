"""Files that people bring and that we cannot read, so that a refusal says what each one is."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading


class _Kind(NamedTuple):
    name: str
    remedy: str
    start: bytes = b"(?!)"  # A pattern.
    suffixes: tuple[str, ...] = ()


_NO_GRAPH = "Give a graph, a table, or a text file with one fact on each line."
_AS_TABLES = "Export its tables as CSV files into one folder."
_AS_GRAPHML = "Export the graph as GraphML."
_SQL = (
    rb"(?s)(?>\s*(--[^\n]*\n|/\*.*?\*/;?|\\\w[^\n]*\n))*\s*"
    rb"(CREATE (TABLE|DATABASE|SCHEMA) |DROP TABLE |INSERT INTO |PRAGMA \w+ ?=|BEGIN TRANSACTION;|SET \w+ ?=)"
)
_KINDS = (
    _Kind("a PDF document", _NO_GRAPH, rb"%PDF-"),
    _Kind("an image", _NO_GRAPH, rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", (".svg",)),
    _Kind("a document", _NO_GRAPH, rb"\{\\rtf", (".docx", ".pptx", ".odt", ".doc", ".ipynb")),
    _Kind("a web page", "Download the file itself, and not the page that shows it.", rb"(?i)\s*<(!doctype html|html)"),
    _Kind("a Git LFS pointer", "Run `git lfs pull` to fetch the file.", rb"version https://git-lfs"),
    _Kind(
        "a pickle, which could run any code",
        "Load it yourself, and pass the graph or DataFrame.",
        rb"\x80[\x02-\x05][\x95c}\](]",
    ),
    _Kind(
        "an array of numbers", _NO_GRAPH, rb"\x93NUMPY|\x89HDF|%%MatrixMarket|MATLAB 5", (".npz", ".pt", ".safetensors")
    ),
    _Kind("an Arrow file", "Save it as parquet.", rb"ARROW1"),
    _Kind(
        "packed in a way that we cannot open",
        "Unpack it, or pack it with gzip or zip.",
        rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18",
    ),
    _Kind("an OpenDocument or old Excel workbook", "Save it as xlsx.", suffixes=(".ods", ".xls", ".numbers")),
    _Kind(
        "a SQL script", "Run it into a database, as with `sqlite3 shop.sqlite < FILE`, and give that.", _SQL, (".sql",)
    ),
    _Kind("a PostgreSQL dump", "Restore it with `pg_restore`, and give the database's URL.", rb"PGDMP"),
    _Kind("a DuckDB database", "Run `EXPORT DATABASE 'tables'` in DuckDB, and give its CSV files.", rb"(?s).{8}DUCK"),
    _Kind("an Access database", _AS_TABLES, rb"\0\x01\0\0Standard (Jet|ACE)"),
    _Kind("a Neo4j dump", "Load it into Neo4j, and export it with `apoc.export.json.all`.", rb"D[ZG]V\d", (".dump",)),
    _Kind("a Kuzu database", "Run `EXPORT DATABASE` in Kuzu, and give that folder.", rb"KUZU|LBUG"),
    _Kind("RDF in HDT", "Convert it with `hdt2rdf`.", rb"\$HDT"),
    _Kind(
        "TinkerPop's Gryo", "Write it as GraphSON or GraphML, with `g.io(FILE).write()`.", rb"gio\0", (".kryo", ".gryo")
    ),
    _Kind(
        "a Gremlin script",
        "Run it, and write the graph as GraphSON.",
        rb"(\s*//[^\n]*\n)*\s*(g\.addV\(|graph ?= ?Tinker)",
        (".groovy", ".gremlin"),
    ),
    _Kind("a Mermaid diagram", _NO_GRAPH, rb"\s*(flowchart|graph) +(T[DB]|LR|RL|BT)\b(?! *\{)", (".mmd",)),
    _Kind("a Gephi project", "Export it from Gephi as GEXF.", suffixes=(".gephi",)),
    _Kind("a graph in GDF, TGF, DL or Tulip's format", _AS_GRAPHML, rb"(?i)nodedef>|\(tlp |dl n ?=", (".tgf",)),
    _Kind(
        "a Cytoscape session or CX network",
        _AS_GRAPHML,
        rb'\[\s*\{\s*"(numberVerification|CXVersion)"',
        (".cys", ".cx", ".cx2"),
    ),
    _Kind("a GEDCOM family tree", _AS_TABLES, rb"(\xef\xbb\xbf)?0 HEAD\r?\n"),
    _Kind("YAML", "Save it as JSON, with `nodes` and `edges`.", suffixes=(".yaml", ".yml")),
    _Kind("Markdown with no [[links]]", _NO_GRAPH, suffixes=(".md", ".markdown")),
)


def _kind_of(source: Source) -> _Kind | None:
    start = source.start(4096)
    return next((kind for kind in _KINDS if source.name.suffix in kind.suffixes or re.match(kind.start, start)), None)


def _read(files: Sequence[Source], _: Reading) -> Iterator[Edge]:
    kind = _kind_of(files[0]) or _Kind("in no format that we know", _NO_GRAPH)
    raise InputError(f"this is {kind.name}", kind.remedy, file=files[0])


FORMAT = Format("unreadable", lambda source: _kind_of(source) is not None, _read)
