"""The command tree."""

from kgnli.cli import (
    cache,
    describe,
    diff,
    embeddings,
    evaluate,
    fit,
    mcp,
    predict,
    process,
    rdf,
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

app = group("Give language models facts from a knowledge graph (KG).")
app.callback()(version)
app.command()(workspaces.init)
app.command()(workspaces.check)
app.command()(workspaces.upgrade)
app.command(hidden=True)(workspaces.stage)
app.command()(retrieve.augment)
app.command()(retrieve.query)
app.command()(rdf.sparql)
app.command()(show.show)
app.command()(diff.diff)
app.command(cls=evaluate.ManyMethods)(evaluate.evaluate)
app.command()(fit.fit)
app.command()(embeddings.embed)
app.command()(embeddings.similar)
app.command()(embeddings.complete)
app.command()(predict.predict)
app.command()(trial.trial)
app.command()(study.study)
app.command()(serve.serve)
app.command()(mcp.mcp)
sections.kg.command()(describe.describe)
sections.kg.command()(rdf.export)
sections.kg.command()(stats.stats)
app.add_typer(sections.kg, name="kg")
app.add_typer(sections.data, name="data")
app.add_typer(sections.retrieval, name="retrieval")
app.add_typer(sections.run, name="run")
app.add_typer(cache.cache, name="cache")


def main() -> None:
    process.run(lambda: app(prog_name="kgnli"))
