"""Runs one query in a process of its own, which can be stopped. It reads a request as JSON, and writes a reply."""

import json
import re
import sys
from itertools import islice
from typing import Any

import pyoxigraph as ox

_XSD = "http://www.w3.org/2001/XMLSchema#"
_READERS: dict[str, Any] = {"integer": int, "decimal": float, "double": float, "boolean": lambda text: text == "true"}
_ESCAPED_LETTER = re.compile(r"\\(?:u|U0000)00([46][1-9A-Fa-f]|[57][0-9Aa])")
_UPDATE = re.compile(r"(?im)(^|[>;])\s*(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|COPY|MOVE|ADD|WITH)\b")


def reply_to(request: dict[str, Any]) -> dict[str, Any]:
    query = _ESCAPED_LETTER.sub(lambda match: chr(int(match[1], 16)), request["query"])
    # Spelled otherwise, the word still parses in a name or a text, and no longer as the keyword.
    respelled = re.sub(r"(?i)(servi)ce", r"\1ze", query)
    try:
        ox.Store().query(respelled, prefixes=request["prefixes"])
    except SyntaxError as error:
        if _UPDATE.search(query):
            return {"error": "the graph is read-only, so updates and LOAD are refused"}
        if re.search(r"(?i)(?<![\w:?$])service\s*(silent|[<?$]|\w*:)", query):
            return {"error": "SERVICE is refused, as a query reads only this graph"}
        return {"error": f"this is no SPARQL query: {str(error)[:200]}"}
    found = ox.Store.read_only(request["store"]).query(query, prefixes=request["prefixes"])
    if isinstance(found, ox.QueryBoolean):
        return {"columns": ["answer"], "rows": [[bool(found)]]}
    is_table = isinstance(found, ox.QuerySolutions)
    columns = (
        [each.value for each in getattr(found, "variables", ())] if is_table else ["subject", "predicate", "object"]
    )
    rows: Any = islice(found, request["rows"])
    return {"columns": columns, "rows": [[_plain(term, request["prefixes"]) for term in row] for row in rows]}


def _plain(term: Any, prefixes: dict[str, str]) -> Any:
    if isinstance(term, ox.Literal):
        is_finite = term.value not in ("NaN", "INF", "-INF")
        return _READERS.get(term.datatype.value.removeprefix(_XSD) * is_finite, str)(term.value)
    if isinstance(term, ox.NamedNode):
        short = (f"{prefix}:{term.value[len(iri) :]}" for prefix, iri in prefixes.items() if term.value.startswith(iri))
        return next(short, str(term))
    return None if term is None else str(term)


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (asked["bytes"], asked["bytes"]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        reply = reply_to(asked)
    except (OSError, RuntimeError, ValueError) as failure:
        reply = {"error": f"the query failed: {str(failure)[:200]}"}
    json.dump(reply, sys.stdout)
