"""The finished runs to `out/report.html`."""

from kgnli.io.atomic import atomic_file
from kgnli.io.progress import log
from kgnli.nli.report.analysis import Run
from kgnli.nli.report.page import render
from kgnli.pipeline.workspace import Workspace


def run(workspace: Workspace, _: str) -> None:
    planned = workspace.plan("report", "runs")
    runs = [Run(name=name, folder=workspace.out("train", name), **about) for name, about in planned.items()]
    with atomic_file(workspace.out("report.html")) as scratch:
        scratch.write_text(render(runs), encoding="utf-8")
    log.info("Wrote %s", workspace.out("report.html"))
