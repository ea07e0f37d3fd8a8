"""A KG's source to its graph store."""

from kg.ingest import ingest, summary
from kg.options import GraphOptions
from kgio.atomic import write_json
from kgio.progress import log
from pipeline.workspace import Workspace


def run(workspace: Workspace, name: str) -> None:
    kg = workspace.params.kgs[name]
    manifest = ingest(workspace.root / kg.source, kg.part(GraphOptions), workspace.out("kg", name))
    write_json(workspace.metrics("ingest", name), {key: manifest[key] for key in ("facts", "concepts", "dropped")})
    log.info("%s: %s", name, summary(manifest))
