"""The formats that can be read, in the order in which they are tried."""

import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from kgnli.io.errors import InputError
from kgnli.io.settings import one_of
from kgnli.io.sources import Source
from kgnli.kg.formats import (
    aristo,
    conceptnet,
    cypher,
    cytoscape,
    dot,
    entity_table,
    gaf,
    gexf,
    gml,
    graphml,
    graphrag,
    graphson,
    hpoa,
    kgtk,
    kuzu,
    lightrag,
    llamaindex,
    memory,
    neo4j,
    node_link,
    notes,
    obo,
    obographs,
    openke,
    pajek,
    pykeen_folder,
    rdf,
    sentences,
    sparql,
    sqlite,
    stix,
    table,
    unreadable,
    wikidata,
    wordnet,
)
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.name_tables import gives_names, is_named_for_names, lists_names

ENTRY_POINTS = "kgnli.formats"
_FOLDERS = (wordnet, pykeen_folder, openke, graphrag, lightrag, llamaindex, kuzu, neo4j, sqlite, notes)
_APPLICATIONS = (graphson, stix, wikidata, memory)
_GRAPHS = (graphml, gexf, gml, dot, pajek, cypher, sparql, obo, obographs, rdf, node_link)
_TABLES = (conceptnet, aristo, kgtk, gaf, hpoa, cytoscape, entity_table, sentences, table)
BUILT_IN = tuple(module.FORMAT for module in (*_FOLDERS, unreadable, *_APPLICATIONS, *_GRAPHS, *_TABLES))
_NEGATIVE = {"neg", "negative", "negatives"}
_SPLITS = {"train", "valid", "val", "dev", "test"}
_OF_BENCHMARKS = {*_NEGATIVE, *_SPLITS, "hard", "examples", "sample", "samples", "triples", "triplets", "edges"}


@cache
def formats() -> dict[str, Format]:
    """Other packages' formats come first, as `table` takes whatever is left."""
    added = {known.name: known for known in map(_load, entry_points(group=ENTRY_POINTS))}
    return added | {known.name: known for known in BUILT_IN if known.name not in added}


def files_by_format(source: Source, reading: Reading) -> dict[Format, list[Source]]:
    options = reading.options
    files, paperwork = source.contents()
    for file in paperwork:
        reading.pass_over("file of documentation", file.name)
    given = {_place(file) for names in options.name_sources() for file in names.files()}
    files = [file for file in files if _place(file) not in given] or files
    candidates = list(formats().values())
    if options.format:
        candidates = [formats()[one_of(options.format, formats(), "format")]]
    elif options.delimiter or options.columns or options.header is not None:
        candidates = [known for known in candidates if known is not sentences.FORMAT]
    for known in candidates:
        if known.exclusive and any(map(known.recognises, files)):
            own = []
            for file in files:
                if known.needs(file) or known.recognises(file):
                    own.append(file)
                else:
                    reading.pass_over(f"file that is no part of the format {known.name}", file.name)
            return {known: own}
    found = {
        file: candidates[0] if options.format else next(known for known in candidates if known.recognises(file))
        for file in files
    }
    if set(found.values()) != {unreadable.FORMAT}:
        for file in [file for file, known in found.items() if known is unreadable.FORMAT]:
            reading.pass_over("file of a kind that holds no facts we can read", file.name)
            del found[file]
    tables = [file for file, known in found.items() if known is table.FORMAT]
    are_alone = set(found.values()) <= {table.FORMAT, sentences.FORMAT} and not (options.format or options.names)
    if tables and are_alone and entity_table.hold_things(tables, options):
        found |= dict.fromkeys(tables, entity_table.FORMAT)
    groups: dict[Format, list[Source]] = {}
    for file in _of_facts(found, reading):
        groups.setdefault(found[file], []).append(file)
    return groups


def _place(file: Source) -> tuple[object, ...]:
    return file.path.resolve(), file.member


def _of_facts(files: dict[Source, Format], reading: Reading) -> list[Source]:
    """Beside its triples, a benchmark's folder may hold names, and triples that were made to be false."""
    tables = [file for file, known in files.items() if known in (table.FORMAT, sentences.FORMAT) and len(files) > 1]
    names = [
        file
        for file in tables
        if (gives_names(file, reading.options.columns) if files[file] is table.FORMAT else lists_names(file))
    ]
    if len(names) == len(files):  # One must hold the edges, under column names that are not known.
        names = list(filter(is_named_for_names, names))
    false = [file for file in tables if file not in names and _holds_negatives(file, tables)]
    if len(names) + len(false) == len(files):
        return list(files)
    reading.name_files += names
    for file in false:
        reading.pass_over("file of a benchmark's false triples", file.name)
    return [file for file in files if file not in names and file not in false]


def _holds_negatives(file: Source, others: list[Source]) -> bool:
    """As `test_negatives.txt` beside `test.txt`. A name with other words, as `gram_negative.csv`, is any data's."""
    words = _name_words(file)
    if not words & _NEGATIVE or not words <= _OF_BENCHMARKS:
        return False
    splits = words & _SPLITS
    if any(splits and splits <= _name_words(other) <= {*splits, "pos", "positive", "positives"} for other in others):
        return True
    remedy = "If it does, take it out of the folder. If they are facts, rename it."
    raise InputError("its name suggests that it holds triples that were made to be false", remedy, file=file)


def _name_words(file: Source) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", file.name.stem))


def _load(entry: EntryPoint) -> Format:
    try:
        known = entry.load()
        if not isinstance(known, Format):
            raise TypeError("it is no kgnli.Format")
    except Exception as error:  # Another package's code may raise anything.
        cause = f"the format '{entry.name}' ({entry.value}) cannot be loaded: {error}"
        raise InputError(cause, "Mend or uninstall the package that offers it.") from error
    return known
