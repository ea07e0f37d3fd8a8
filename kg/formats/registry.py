"""The formats that can be read, in the order in which they are tried."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from kgnli.io.errors import InputError
from kgnli.io.settings import one_of
from kgnli.io.sources import Source
from kgnli.kg.formats import aristo, conceptnet, graphml, kgtk, pykeen_folder, rdf, sentences, table, wordnet
from kgnli.kg.formats.base import Format, Reading

ENTRY_POINTS = "kgnli.formats"
BUILT_IN = tuple(
    module.FORMAT for module in (wordnet, pykeen_folder, graphml, rdf, conceptnet, aristo, kgtk, sentences, table)
)


@cache
def formats() -> dict[str, Format]:
    """Other packages' formats come first, as `table` takes whatever is left."""
    added = {known.name: known for known in map(_load, entry_points(group=ENTRY_POINTS))}
    return added | {known.name: known for known in BUILT_IN if known.name not in added}


def files_by_format(source: Source, reading: Reading) -> dict[Format, list[Source]]:
    options, files = reading.options, source.files()
    candidates = list(formats().values())
    if options.format:
        candidates = [formats()[one_of(options.format, formats(), "format")]]
    elif options.delimiter or options.columns or options.header is not None:
        candidates = [known for known in candidates if known is not sentences.FORMAT]
    for known in candidates:
        if known.exclusive and (own := [file for file in files if known.recognises(file)]):
            if len(own) < len(files):
                reading.notes.append(f"{len(files) - len(own)} other files are not read")
            return {known: own}
    if options.format:
        return {candidates[0]: files}
    groups: dict[Format, list[Source]] = {}
    for file in files:
        groups.setdefault(next(known for known in candidates if known.recognises(file)), []).append(file)
    return groups


def _load(entry: EntryPoint) -> Format:
    try:
        known = entry.load()
        if not isinstance(known, Format):
            raise TypeError("it is no kgnli.Format")
    except Exception as error:  # Another package's code may raise anything.
        cause = f"the format '{entry.name}' ({entry.value}) cannot be loaded: {error}"
        raise InputError(cause, "Mend or uninstall the package that offers it.") from error
    return known
