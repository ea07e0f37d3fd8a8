"""Printing. Users' text is only ever wrapped in `Text`, so it is never read as markup."""

import codecs
import io
import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from kgnli.io.errors import excerpt

if TYPE_CHECKING:
    from kgnli.kg.store import Graph

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters could drive the terminal. Each becomes one space, so offsets still hold."""
    return _CONTROL.sub(" ", text)


def tolerate_any_encoding() -> None:
    """A character that stdout's encoding lacks is printed as an escape."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(text: str = "") -> None:
    print(printable(text))


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def read_as(format_name: str, notes: Sequence[str]) -> str:
    return f"Read as {format_name} ({'; '.join(notes[:3])})." if notes else f"Read as {format_name}."


def report_reading(graph: "Graph") -> None:
    """Lines of the log, from which a misread or a loss can be seen."""
    import numpy as np

    from kgnli.io.progress import log
    from kgnli.kg.ingest import summary

    # Facts are sorted, and the first are often only digits or signs.
    (fact,) = graph.facts(np.array([len(graph) // 2])).to_pylist()
    ends = [fact.get(f"{part}_name") or fact[part] for part in ("head", "relation", "tail")]
    example = f"({', '.join(map(excerpt, ends))})" if fact["relation"] else excerpt(fact["sentence"], 100)
    how = read_as(graph.manifest["format"], graph.manifest["notes"])
    types = [f"{count:,} {name}" for name, count in graph.schema.types.items()]
    held = f" Types: {', '.join(types[:4])}{', …' * (len(types) > 4)}." if types else ""
    log.info("%s", printable(f"{graph.name}: {how}{held} Facts: {len(graph):,}, such as {example}."))
    if graph.manifest["dropped"] or graph.manifest.get("unread"):
        log.info("%s", printable(f"{graph.name}: {summary(graph.manifest)}"))


def print_json(value: object) -> None:
    """In any encoding but UTF-8 it is ASCII, with JSON's own escapes."""
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    print(json.dumps(value, indent=2, ensure_ascii=not is_utf8, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[str] = ()) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold", show_header=any(header))
    for name in header:
        table.add_column(Text(printable(name)), justify="right" if name in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(str(cell))) for cell in row))
    screen = Console(width=None if sys.stdout.isatty() else 200)
    with screen.capture() as drawn:
        screen.print(table)
    print("\n".join(line.rstrip(" ") for line in drawn.get().splitlines()))
