"""A KG's source to its graph store."""

from kgnli.io.atomic import write_json
from kgnli.io.progress import log
from kgnli.kg.ingest import ingest, summary
from kgnli.kg.options import GraphOptions
from kgnli.pipeline.workspace import Workspace


def run(workspace: Workspace, name: str) -> None:
    kg = workspace.params.kgs[name]
    manifest = ingest(
        workspace.root / kg.source, kg.part(GraphOptions).within(workspace.root), workspace.out("kg", name)
    )
    write_json(workspace.metrics("ingest", name), {key: manifest[key] for key in ("facts", "concepts", "dropped")})
    log.info("%s: %s", name, summary(manifest))
