"""Vectors for a whole KG, as `kgnli embed` trains them."""

from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.links.build import build
from kgnli.embeddings.links.folder import verdict_on
from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.progress import log
from kgnli.pipeline.stages import inputs
from kgnli.pipeline.workspace import Workspace


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("embed_kg", name)
    with atomic_folder(workspace.out("embed_kg", name)) as folder:
        metrics = build(inputs.graphs(workspace, plan["kgs"]), {}, WholeGraphOptions(**plan["options"]), folder)
    headline = {key: metrics[key] and round(metrics[key]["mrr"], 4) for key in ("model", "baseline")}
    write_json(workspace.metrics("embed_kg", name), {"mrr": headline["model"], "baseline_mrr": headline["baseline"]})
    log.info(
        "%s: %s",
        name,
        verdict_on(metrics) or "filtered MRR {model}, against {baseline} by frequency".format(**headline),
    )
