"""The command tree, and how errors reach the user."""

import atexit
import gc
import logging
import sys

import typer

from kgnli.cli import (
    cache,
    diff,
    evaluate,
    fit,
    mcp,
    predict,
    retrieve,
    sections,
    serve,
    show,
    stats,
    study,
    trial,
    workspaces,
)
from kgnli.cli.options import group, version
from kgnli.cli.output import printable, tolerate_any_encoding
from kgnli.io.errors import InputError

app = group("Give language models facts from a knowledge graph (KG).")
app.callback()(version)
app.command()(workspaces.init)
app.command()(workspaces.check)
app.command()(workspaces.upgrade)
app.command(hidden=True)(workspaces.stage)
app.command()(retrieve.augment)
app.command()(retrieve.query)
app.command()(show.show)
app.command()(diff.diff)
app.command(cls=evaluate.ManyMethods)(evaluate.evaluate)
app.command()(fit.fit)
app.command()(predict.predict)
app.command()(trial.trial)
app.command()(study.study)
app.command()(serve.serve)
app.command()(mcp.mcp)
sections.kg.command()(stats.stats)
app.add_typer(sections.kg, name="kg")
app.add_typer(sections.data, name="data")
app.add_typer(sections.retrieval, name="retrieval")
app.add_typer(sections.run, name="run")
app.add_typer(cache.cache, name="cache")


def main() -> None:
    # Importing torch and transformers makes a million lasting objects. Scanning them again and again costs seconds.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    tolerate_any_encoding()
    log = logging.getLogger("kgnli")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        app(prog_name="kgnli")
    except (InputError, OSError) as error:
        if isinstance(error, OSError):
            error = InputError(
                error.strerror or str(error), "Check the path, its permissions and the free space.", file=error.filename
            )
        typer.echo(f"Error: {printable(str(error))}", err=True)
        sys.exit(2)
