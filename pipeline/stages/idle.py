"""What a stage writes for a retrieval or a KG that does not need it. DVC wants the outputs all the same."""

from kgnli.io.atomic import atomic_folder, write_json
from kgnli.pipeline.workspace import Workspace

STAGES = ("embed_kg", "index", "embed")


def run(workspace: Workspace, stage: str, name: str) -> None:
    with atomic_folder(workspace.out(stage, name)) as folder:
        if stage == "index":
            write_json(folder / "unused.json", {})
        else:
            write_json(folder / "done", True)
            write_json(workspace.metrics(stage, name), {})
