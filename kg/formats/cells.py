"""What one cell of a KG's table holds: a weight, plain text, or a term as SPARQL or Cypher writes it."""

import re
import unicodedata
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.tables.layout import Table
from kgnli.io.tables.records import as_text
from kgnli.io.tables.workbook import ERROR_CELLS
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.columns import NUMBER
from kgnli.kg.identifiers import iri_in, iri_name, language_rank, literal_in, node_name
from kgnli.kg.text import relation_words

Rows = Sequence[Mapping[str, Any]]

_CYPHER_NODE = re.compile(r"\((?::[^{]*)?\{(.*)\}\)|\{(.*)\}", re.DOTALL)
_CYPHER_NAME = r"""(?:^|,)\s*"?%s"?\s*:\s*("(?:[^"\\]|\\.)*"|'[^']*'|.*?(?=,\s*\w+:|$))"""
_CYPHER_TYPE = re.compile(r"\[:`?([^`{\]]+?)`?\s*(\{.*\})?\]", re.DOTALL)
_CYPHER_PROPERTY = re.compile(r"""[{,]\s*["`]?(\w+)["`]?\s*:\s*("(?:[^"\\]|\\.)*"|'[^']*'|\[[^\]]*\]|[^,}]*)""")
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "positive", "pos"), True)
_TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "negative", "neg"), False)
_RELATION_WORDS = re.compile(
    r"(is|are|was|has|have|can|not) .+|.+ (of|by|in|to|for|at|on|with|from|as)|synonym|antonym|causes|desires|contains"
)
_RELATION_SHAPE = re.compile(r"_[a-z_]+|/r/.+|(/[a-z_.]{2,}){3,}|P\d+|[a-z]{2,}([A-Z][a-z]+)+")
TERM = re.compile(r'<\S+>|".*"(@[\w-]+|\^\^\S+)|\(:.*\{.*\}\)|\[:.+\]', re.DOTALL)


def cells_of(rows: Rows, column: str) -> list[str]:
    """Those that are not empty."""
    return [cell for row in rows if (cell := as_text(row.get(column)).strip())]


def looks_like_relation(cell: str) -> bool:
    return bool(_RELATION_SHAPE.fullmatch(cell) or _RELATION_WORDS.fullmatch(relation_words(cell)))


def parse_weight(text: str, decimal_comma: bool = False) -> float | None:
    """None if it is no usable number, or if its comma could mark decimals or thousands."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if not text:
        return 1.0
    if not NUMBER.fullmatch(text) or (not decimal_comma and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text)):
        return None
    weight = float(text.replace(",", "."))
    return weight if abs(weight) <= 3e38 else None


def weight_of(cell: Any, attributes: dict[str, str], reading: Reading, decimal_comma: bool = False) -> float:
    """One that cannot be read counts as an empty one, and is added to the fact's `attributes` as it was written."""
    text = as_text(cell).strip()
    weight = parse_weight(text, decimal_comma)
    if weight is not None:
        return weight
    reading.pass_over("weight that is no plain number and counts as 1", excerpt(text))
    attributes["weight"] = text
    return 1.0


@lru_cache(maxsize=256)
def truth_in(cell: str) -> bool | None:
    text = cell.lower().replace("\N{MINUS SIGN}", "-")
    if NUMBER.fullmatch(text):
        return {1.0: True, 0.0: False, -1.0: False}.get(float(text.replace(",", "."))) if text != "1,000" else None
    return _TRUTHS.get(text)


def text_cell(record: dict[str, object], column: str, table: Table, line: int) -> str:
    if column not in record:
        raise InputError(f"'{column}' is missing", "Add it, or remove the row.", file=table.origin, line=line)
    cell = record[column] or ""
    if not isinstance(cell, str):
        raise InputError(f"'{column}' is {excerpt(cell)}", "It should be text.", file=table.origin, line=line)
    return cell


def plain(value: Any) -> str:
    """A property as text; none for what a failed formula left."""
    text = as_text(value).strip()
    return "" if text in ERROR_CELLS else text


def attributes_of(record: Mapping[str, Any], used: Container[str]) -> dict[str, str]:
    return {column: text for column, cell in record.items() if column not in used and (text := plain(cell))}


def term_name(cell: str, language: str) -> tuple[str | None, str | None]:
    """A term's name, which is None in another language, and its id if it has one."""
    iri = iri_in(cell)
    if iri:
        return iri_name(iri), iri
    node = _CYPHER_NODE.fullmatch(cell)
    if node:
        for key in ("name", "title", "label", "id"):
            found = re.search(_CYPHER_NAME % key, node[1] or node[2] or "")
            if found:
                return literal_in(found[1].strip())[0].strip("'"), None
    text, tag = literal_in(cell)
    if text != cell:
        return None if language_rank(tag, language) is None else text, None
    return node_name(cell, language), cell


def relation_term(cell: str) -> str:
    found = _CYPHER_TYPE.fullmatch(cell)
    return found[1] if found else literal_in(cell)[0]


def relation_properties(cell: str) -> dict[str, str]:
    """Those that Cypher prints with a relationship, as in `[:TREATS {negated: true}]`."""
    found = _CYPHER_TYPE.fullmatch(cell)
    pairs = _CYPHER_PROPERTY.findall(found[2] or "") if found else []
    return {key: value.strip().strip("\"'") for key, value in pairs}


def listed(value: Any) -> list[str]:
    """A list, or a cell that holds one. A comma separates nothing, as names have commas."""
    if isinstance(value, list | tuple):
        return list(filter(None, map(plain, value)))
    text = plain(value)
    if re.fullmatch(r"""\[(\s*["'].*["']\s*)?\]""", text):
        return [double or single for double, single in re.findall(r""""([^"]+)"|'([^']+)'""", text)]
    return [item.strip() for item in re.split(r"[|;\t]", text) if item.strip()]
