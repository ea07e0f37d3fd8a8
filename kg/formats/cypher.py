"""A Cypher script that creates a graph. GraphGlot parses it, and we carry out the few clauses that only add."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.extras import needing_extra
from kgnli.io.progress import progress
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cypher_clauses import NotReadError, Script
from kgnli.kg.formats.networks import link_edges

_COMMENTS = r"(?>\s*(?://[^\n]*\n|/\*.*?\*/|:\w+[^\n]*\n))*\s*"
_START = re.compile(
    rf"(?s){_COMMENTS}((CREATE|MERGE|MATCH)\s*\(|CREATE (\w+ )?(CONSTRAINT|INDEX) |UNWIND \[|LOAD CSV )"
)
# Statements about indexes and transactions, which add nothing.
_OF_THE_DATABASE = re.compile(r"(?i)(CREATE|DROP) (\w+ )?(CONSTRAINT|INDEX|DATABASE)\b|CALL db\.await|USE \w+$")
_REMEDY = "Run the script in Neo4j, and export the graph with `apoc.export.json.all`."


def _recognises(source: Source) -> bool:
    return source.name.suffix in (".cypher", ".cql", ".cyp") or bool(_START.match(source.head()))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    with needing_extra("formats"):
        from graphglot.dialect import Dialect
        from graphglot.error import GraphGlotError

    dialect = Dialect.get_or_raise("neo4j")
    script = Script()
    for source in files:
        text = re.sub(r"(?m)^(:\w+.*|BEGIN|COMMIT|SCHEMA AWAIT)[ \t\r]*$", "", "".join(source.lines()))
        line = None
        try:
            with progress(f"Parsing {source.name}", len(text), "characters") as bar:
                for line, statement in _statements(text, dialect):  # noqa: B007
                    if not _OF_THE_DATABASE.match(statement):
                        script.run(dialect.parse(statement))
                    bar.update(len(statement))
        except NotReadError as error:
            raise InputError(f"this Cypher statement {error}", _REMEDY, file=source, line=line) from None
        except (GraphGlotError, RecursionError) as error:
            cause = f"this Cypher statement cannot be parsed ({str(error).splitlines()[0][:100]})"
            raise InputError(cause, f"Correct it. Or: {_REMEDY}", file=source, line=line) from None
    return link_edges(script.nodes, script.links, str(files[0]), reading)


def _statements(text: str, dialect: Any) -> Iterator[tuple[int, str]]:
    """Each with its first line."""
    tokens: list[Any] = []
    for token in (*dialect.tokenize(text), None):
        if token is not None and token.token_type.name != "SEMICOLON":
            tokens.append(token)
        elif tokens:
            yield tokens[0].line, text[tokens[0].start : tokens[-1].end + 1]
            tokens = []


FORMAT = Format("cypher", _recognises, _read)
