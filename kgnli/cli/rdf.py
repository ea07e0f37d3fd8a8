"""The commands that see a KG as RDF."""

from pathlib import Path
from typing import Annotated

import typer

from kgnli.cli import options as opt
from kgnli.cli.output import print_json, print_table, say


def sparql(
    query: Annotated[str | None, typer.Argument(help="A query. Without one, the graph's terms are listed.")] = None,
    *,
    as_json: opt.Json = False,
    retrieval: opt.Retrieval,
) -> None:
    """Run a read-only SPARQL query on a KG."""
    retriever = retrieval.open(method="bm25")
    if query is None:
        rdf = retriever.engine.rdf
        terms = {"types": rdf.terms.types, "predicates": rdf.terms.predicates, "example": [rdf.example()]}
        if as_json:
            print_json(terms)
        else:
            print_table(("", ""), ((name, " ".join(own)) for name, own in terms.items() if own))
        return
    found = retriever.sparql(query)
    if as_json:
        print_json(found._asdict())
        return
    print_table(found.columns, (["" if cell is None else cell for cell in row] for row in found.rows))
    if found.note or not found.rows:
        say(found.note or "No rows.")


def export(
    source: Annotated[str, typer.Argument(help="A file, a folder, a database's URL, or a KG's name in the workspace.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The .ttl file to write.")],
    *,
    reading: opt.Reading,
) -> None:
    """Write a KG as Turtle: the RDF that `kgnli sparql` and each answer's query run on."""
    from kgnli.graphs import KG
    from kgnli.retriever import Retriever

    Retriever(KG(source, **reading), "bm25").export(output)
    say(f"Wrote {output}")
