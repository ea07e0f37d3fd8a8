"""The finished runs to `out/report.html`."""

import json

from kgnli.io.atomic import atomic_file
from kgnli.io.progress import log
from kgnli.nli.report.analysis import Run
from kgnli.nli.report.page import render
from kgnli.pipeline.workspace import Workspace
from kgnli.trials.result import RECORD


def run(workspace: Workspace, _: str) -> None:
    planned = workspace.plan("report", "runs")
    runs = [Run(name=name, folder=workspace.out("train", name), **about) for name, about in planned.items()]
    trials = {
        run.name: json.loads(record.read_bytes()) | {"dataset": run.dataset}
        for run in runs
        if (record := run.folder / RECORD).exists()
    }
    with atomic_file(workspace.out("report.html")) as scratch:
        scratch.write_text(render([run for run in runs if run.name not in trials], trials), encoding="utf-8")
    log.info("Wrote %s", workspace.out("report.html"))
