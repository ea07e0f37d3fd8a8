"""Validate the params, the start of every source and every encoder, before any long work."""

from collections.abc import Iterator
from pathlib import Path

from kgnli.embeddings.graph.pretrained import is_hdf5
from kgnli.embeddings.hardware import resolve_device
from kgnli.embeddings.text.hub import pin
from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.io.settings import Location
from kgnli.io.sources import Source
from kgnli.kg.ingest import preview
from kgnli.nli.params import RunParams
from kgnli.pipeline.grid import cells_of
from kgnli.pipeline.links import keep, link_inputs
from kgnli.pipeline.params import Params, RetrievalParams
from kgnli.pipeline.upgrade import can_upgrade
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.fitted import FIT, read_fitted
from kgnli.retrieval.options import RetrievalOptions, ignored_by
from kgnli.retrieval.pairs import Pairs, open_pairs


def run(workspace: Workspace, _: str) -> None:
    validate(workspace)
    link_inputs(workspace, _optional_inputs(workspace))
    if can_upgrade(workspace):
        if any(kg.embed for kg in workspace.params.kgs.values()):
            raise InputError(
                "dvc.yaml is from an earlier kgnli, and has no stage for a KG's `embed`", "Run `kgnli upgrade`."
            )
        log.warning("dvc.yaml is from an earlier kgnli, and does not watch all of its code. Run `kgnli upgrade`")
    for folder in ("downloads", "out/kg", "out/data", "out/train"):
        keep(workspace.root / folder)
    workspace.out("check").write_text("ok\n", encoding="utf-8")


def validate(workspace: Workspace) -> None:
    params = workspace.params
    blaming = workspace.file.blaming

    def is_here(path: str) -> bool:
        if path.startswith("downloads/"):
            return False
        if not (workspace.root / path).exists():
            raise InputError(f"no such file: {path}", "Correct the path; a relative one starts at the workspace.")
        return True

    for name, kg in params.kgs.items():
        with blaming(("kgs", name, "names")):
            has_names = all(map(is_here, kg.name_files))
        with blaming(("kgs", name, "source")):
            if is_here(kg.source) and has_names:
                preview(workspace.root / kg.source, kg.within(workspace.root))
    for name, dataset in params.datasets.items():
        for split, path in dataset.splits.items():
            with blaming(("datasets", name, split)):
                if is_here(path):
                    table = open_pairs(workspace.root / path, dataset.members.get(split), dataset)
                    Pairs(table, limit=5000).check_gold()
    for location, path, member in _vector_files(params):
        with blaming(location):
            if is_here(path) and not is_hdf5(source := Source(workspace.root / path, member).file()):
                source.first_lines(1)
    for location, each in _with_models(params):
        if each.device not in ("auto", "cpu") and not (isinstance(each, RetrievalParams) and each.scheduler):
            with blaming((*location, "device")):
                resolve_device(each.device)
        if each.needs_encoder:
            with blaming((*location, "encoder")):
                pin(workspace.model(each.encoder), each.revision)
    for name, entry in params.runs.items():
        with blaming(("runs", name)):
            for path in entry.files:
                is_here(path)
    for name, retrieval in params.retrievals.items():
        idle = retrieval.part(RetrievalOptions).ignored()
        if idle:
            log.warning("retrievals.%s: %s", name, ignored_by(retrieval.method, idle))
        with blaming(("retrievals", name, "ranker")):
            ranker = retrieval.params().get("ranker")
            if ranker == FIT:
                if "train" not in params.datasets[retrieval.dataset].splits:
                    raise InputError(
                        f"the data set '{retrieval.dataset}' has no training split to fit on", "Give it one."
                    )
            elif ranker and is_here(ranker):
                read_fitted(workspace.root / ranker)
        if retrieval.reranker:
            with blaming(("retrievals", name, "reranker")):
                pin(workspace.model(retrieval.reranker), retrieval.reranker_revision)


def _with_models(params: Params) -> Iterator[tuple[Location, RetrievalParams | RunParams]]:
    yield from ((("retrievals", name), each) for name, each in params.retrievals.items())
    yield from ((("runs", name), each) for name, each in params.runs.items())
    yield from ((("studies", name), cell.run) for name in params.studies for cell in cells_of(params, name))


def _vector_files(params: Params) -> Iterator[tuple[Location, str, str | None]]:
    yield from params.vector_files()
    for name in params.studies:
        files = {(cell.run.word_vectors, cell.run.word_vectors_member): 0 for cell in cells_of(params, name)}
        yield from ((("studies", name), path, member) for path, member in files if path)


def _optional_inputs(workspace: Workspace) -> list[Path]:
    """dvc.yaml cannot name a param that may be absent, so `fingerprint` and `plan` watch links to these files."""
    params = workspace.params
    names = [path for _, path, _ in _vector_files(params)]
    names += [path for kg in params.kgs.values() for path in kg.name_files]
    names += [each.encoder for _, each in _with_models(params) if each.needs_encoder]
    names += filter(None, (each.params().get("ranker") for each in params.retrievals.values()))
    names += [each.reranker for each in params.retrievals.values() if each.reranker]
    names += [path for _, each in _with_models(params) if isinstance(each, RunParams) for path in each.files]
    paths = [(workspace.root / name).absolute() for name in dict.fromkeys(names) if not name.startswith("downloads/")]
    return [file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
