"""The Gene Ontology's annotation files. The terms are ids, which the ontology names."""

from collections.abc import Iterator, Sequence

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.denials import is_denied

_COLUMNS = ("db", "id", "symbol", "qualifier", "term", "reference", "evidence", "with", "aspect", "name", "synonyms",
                "type", "taxon")  # fmt: skip
# Before GAF 2.2, a row named no relation, and its aspect implied one.
_ASPECTS = {"F": "enables", "P": "involved_in", "C": "located_in"}


def _recognises(source: Source) -> bool:
    return source.head().lower().startswith("!gaf-version")


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    for source in files:
        for number, line in enumerate(source.lines(), 1):
            if line.startswith("!") or not line.strip():
                continue
            cells = [cell.strip() for cell in line.split("\t")]
            if len(cells) < len(_COLUMNS):
                cause = f"expected GAF's 15 or 17 tab-separated columns, found {len(cells)}"
                raise InputError(cause, "Use the file as published.", file=source, line=number)
            row = dict(zip(_COLUMNS, cells, strict=False))
            if is_denied("", {"qualifier": row["qualifier"]}, reading, source, number):
                continue
            aliases = tuple(filter(None, (row["name"], *row["synonyms"].split("|"))))
            types = (row["type"],) if row["type"] else ()
            gene = reading.add(Entity(f"{row['db']}:{row['id']}", row["symbol"], aliases, types))
            relation = row["qualifier"] or _ASPECTS.get(row["aspect"], "")
            attributes = {name: row[name] for name in ("reference", "evidence", "taxon") if row[name]}
            yield Edge(row["symbol"], relation, row["term"], head_id=gene, attributes=attributes)


FORMAT = Format("gaf", _recognises, _read)
