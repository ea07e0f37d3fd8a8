"""The formats that can be read, in the order in which they are tried."""

from functools import cache
from importlib.metadata import entry_points

from kg.formats import aristo, conceptnet, table
from kg.formats.base import Format
from kg.options import GraphOptions
from kgio.settings import one_of
from kgio.sources import Source

BUILT_IN = (conceptnet.FORMAT, aristo.FORMAT, table.FORMAT)


@cache
def formats() -> dict[str, Format]:
    """Other packages' formats come first, as `table` takes whatever is left."""
    added: list[Format] = [entry.load() for entry in entry_points(group="kgnli.formats")]
    return {known.name: known for known in (*added, *BUILT_IN)}


def files_by_format(source: Source, options: GraphOptions) -> dict[Format, list[Source]]:
    if options.format:
        return {formats()[one_of(options.format, formats(), "format")]: source.files()}
    groups: dict[Format, list[Source]] = {}
    for file in source.files():
        groups.setdefault(next(known for known in formats().values() if known.recognises(file)), []).append(file)
    return groups
