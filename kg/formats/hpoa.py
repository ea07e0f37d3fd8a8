"""The Human Phenotype Ontology's annotations of diseases. The terms are ids, which the ontology names."""

from collections.abc import Iterator, Sequence

from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout
from kgnli.io.tables.readers import leading_lines, open_table
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import attributes_of, plain
from kgnli.kg.formats.denials import is_denied

_ASPECTS = {"I": "has_mode_of_inheritance", "C": "has_clinical_course", "M": "has_modifier", "H": "has_past_history"}
_LAYOUT = Layout(
    {"head": ("diseasename",), "tail": ("hpoid",), "id": ("databaseid",), "aspect": ("aspect",)},
    required=("head", "tail", "id", "aspect"),
    positional=lambda _: None,
)


def _recognises(source: Source) -> bool:
    return any(len(_LAYOUT.find(line.rstrip().split("\t"))) == len(_LAYOUT.required) for line in leading_lines(source))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    for source in files:
        table = open_table(source, _LAYOUT, reading.options.model_copy(update={"columns": {}}))
        for line, record in table.records():
            attributes = attributes_of(record, table.roles.values())
            if is_denied("", attributes, reading, source, line):
                continue
            name, term, identifier, aspect = (plain(record.get(table.roles[role])) for role in _LAYOUT.required)
            disease = reading.add(Entity(identifier, name))
            yield Edge(name, _ASPECTS.get(aspect, "has_phenotype"), term, head_id=disease, attributes=attributes)


FORMAT = Format("hpoa", _recognises, _read)
