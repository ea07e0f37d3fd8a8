"""A folder that PyKEEN's `to_path_binary` wrote: numbered triples and their labels. Its pickle is never opened."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout, TableOptions
from kgnli.io.tables.readers import open_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.columns import ENDS, TRIPLES

_TRIPLES = "numeric_triples.tsv"
_ENTITIES = "entity_to_id.tsv"
_RELATIONS = "relation_to_id.tsv"
_LABELS = Layout({"id": ("id",), "label": ("label",)}, required=("id", "label"), positional=lambda _: None)
_TABS = TableOptions(delimiter="\t")


def _labels(source: Source) -> dict[str, str]:
    table = open_table(source, _LABELS, _TABS)
    return {record[table.roles["id"]]: record[table.roles["label"]] for _, record in table.records()}


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    folders: dict[PurePosixPath, dict[str, Source]] = {}
    for source in files:
        folders.setdefault(PurePosixPath(source.path, source.member or "").parent, {})[source.name.name] = source
    for found in folders.values():
        absent = [name for name in (_TRIPLES, _ENTITIES, _RELATIONS) if name not in found]
        if absent:
            remedy = "Give the whole folder that PyKEEN wrote."
            raise InputError(f"{absent[0]}.gz is needed too", remedy, file=next(iter(found.values())))
        entities = _labels(found[_ENTITIES])
        relations = _labels(found[_RELATIONS])
        table = open_table(found[_TRIPLES], TRIPLES, _TABS)
        for line, record in table.records():
            head, relation, tail = (record[table.roles[role]] for role in ENDS)
            try:
                yield Edge(entities[head], relations[relation], entities[tail])
            except KeyError as error:
                remedy = "Give files that PyKEEN wrote together."
                raise InputError(f"the id {error} has no label", remedy, file=table.origin, line=line) from None


FORMAT = Format("pykeen", lambda source: source.name.name in (_TRIPLES, _ENTITIES, _RELATIONS), _read, exclusive=True)
