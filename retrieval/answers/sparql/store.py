"""Read-only SPARQL, within limits of time, rows and memory."""

import json
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from kgnli.io import limits
from kgnli.io.atomic import atomic_folder
from kgnli.io.errors import InputError
from kgnli.kg.derived import folder_for
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.sparql.rdf import PREFIXES, Terms


class Rows(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    note: str | None  # Says so if rows were left out.


class SparqlStore:
    def __init__(self, graphs: GraphUnion) -> None:
        self._graphs = graphs

    @cached_property
    def terms(self) -> Terms:
        if not len(self._graphs.triples):
            raise InputError("the KG has only sentences, and RDF needs triples")
        return Terms(QueryGraph(self._graphs))

    def write(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in self.terms.turtle())

    def example(self) -> str:
        """A query that has rows on this graph."""
        starts = self.terms.graph.arc_start[::2]
        commonest = self.terms.predicates[(starts[1:] - starts[:-1]).argmax()]
        return (
            f"SELECT ?name (COUNT(?y) AS ?n) {{ ?x rdfs:label ?name ; {commonest} ?y }} GROUP BY ?name ORDER BY "
            "DESC(?n) LIMIT 5"
        )

    def run(self, query: str) -> Rows:
        most = limits.SPARQL_ROWS.value
        request = {"query": query, "prefixes": PREFIXES, "store": str(self._folder()), "rows": most + 1}
        request["bytes"] = limits.SPARQL_MEMORY.value * 2**20
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        try:
            done = subprocess.run(
                command,
                input=json.dumps(request),
                capture_output=True,
                text=True,
                timeout=limits.SPARQL_SECONDS.value,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise limits.SPARQL_SECONDS.exceeded() from None
        if done.returncode:
            raise limits.SPARQL_MEMORY.exceeded()
        reply = json.loads(done.stdout)
        if "error" in reply:
            raise InputError(reply["error"], "Give a SELECT, ASK, CONSTRUCT or DESCRIBE query on this graph.")
        note = f"There are more rows: {limits.SPARQL_ROWS.exceeded()}" if len(reply["rows"]) > most else None
        return Rows(reply["columns"], reply["rows"][:most], note)

    def _folder(self) -> Path:
        import pyoxigraph as ox

        folder = folder_for(self._graphs, "rdf")
        if not folder.exists():
            with atomic_folder(folder, replace=False) as scratch:
                turtle = scratch / "graph.ttl"
                self.write(turtle)
                store = ox.Store(scratch / "store")
                store.bulk_load(path=turtle, format=ox.RdfFormat.TURTLE)
                del store  # It is closed before its folder moves.
                turtle.unlink()
        return folder / "store"
