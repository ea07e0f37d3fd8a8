"""For each stage that has no plan, a small file that changes when its code does."""

from pathlib import Path

from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.hashes import hash_path
from kgnli.pipeline.fingerprints import fingerprint, hash_files
from kgnli.pipeline.imports import files_run_by
from kgnli.pipeline.plugins import plugin_files
from kgnli.pipeline.workspace import Workspace


def run(workspace: Workspace, _: str) -> None:
    with atomic_folder(workspace.out("fingerprint")) as folder:
        for name, kg in workspace.params.kgs.items():
            # dvc.yaml cannot name a list of files, so a KG's `names` are watched through this one.
            names = [hash_path(source.path) for source in kg.within(workspace.root).name_sources()]
            write_json(folder / "ingest" / f"{name}.json", {"code": fingerprint("ingest"), "names": names})
        for stage in ("prepare", "report"):
            write_json(folder / f"{stage}.json", {"code": fingerprint(stage)})
        # `plan` takes the fingerprints of all the others, with any method and any model.
        stages = [f"{__package__}.{file.stem}" for file in Path(__file__).parent.glob("*.py")]
        write_json(folder / "plan.json", {"code": hash_files(files_run_by(stages, {"kgnli"}) | plugin_files())})
