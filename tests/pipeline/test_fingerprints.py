"""Each stage depends on the code that it runs, and on no other."""

import sys
import tarfile
from pathlib import Path

import grimp
import pytest
from ruamel.yaml import YAML

from kgnli.pipeline.fingerprints import code_of
from kgnli.pipeline.stages.dispatch import STAGES
from tests.helpers import ROOT, assembled


@pytest.fixture(scope="module")
def imports(tmp_path_factory):
    package = assembled(tmp_path_factory.mktemp("package"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(sys.modules, "kgnli")
        patch.syspath_prepend(package.parent)
        graph = grimp.build_graph("kgnli", cache_dir=None, exclude_type_checking_imports=True)
    # Params reach a stage through DVC or its plan, and the workspace only says where things are.
    graph.remove_module("kgnli.pipeline.workspace")
    return graph


@pytest.mark.parametrize("stage", STAGES)
def test_a_fingerprint_covers_all_that_its_stage_imports_and_no_drawing(stage, imports):
    watched = code_of(stage)
    assert imports.find_upstream_modules(f"kgnli.pipeline.stages.{stage}") - {"kgnli"} <= set(watched)
    assert not [name for name in watched if name.startswith(("kgnli.inspection", "kgnli.service", "kgnli.cli"))]


def test_only_the_chosen_method_and_model_count():
    retrieve, train = code_of("retrieve", frozenset({"bm25"})), code_of("train", frozenset({"esim"}))
    assert "kgnli.retrieval.methods.bm25" in retrieve
    assert "kgnli.retrieval.methods.heuristic" not in retrieve
    assert "kgnli.nli.models.esim" in train
    assert "kgnli.nli.models.exbert" not in train


class TestTheUpgrade:
    @pytest.fixture(autouse=True, params=[1, 2])
    def _earlier_release(self, request):
        with tarfile.open(ROOT / f"tests/formats/{request.param}.tar.gz") as archive:
            archive.extractall(filter="data")

    def test_it_is_offered_and_keeps_the_users_stages(self, cli):
        with Path("dvc.yaml").open("a") as file:
            file.write("  # Mine.\n  mine: {cmd: echo hello, deps: [out/report.html]}\n")
        assert "kgnli upgrade" in cli("check").out
        assert "kept your own stages: mine" in cli("upgrade").out
        stages, today = (YAML(typ="safe").load(path)["stages"] for path in (Path("dvc.yaml"), ROOT / "dvc.yaml"))
        assert stages == today | {"mine": {"cmd": "echo hello", "deps": ["out/report.html"]}}
        assert "# Mine." in Path("dvc.yaml").read_text()
        assert "up to date" in cli("upgrade").out

    def test_an_edited_file_is_left_alone(self, cli):
        edited = Path("dvc.yaml").read_text().replace("outs: [out/report.html]", "outs: [out/mine.html]")
        Path("dvc.yaml").write_text(edited)
        refused = cli("upgrade")
        assert (refused.status, "'report' was edited" in refused.err, Path("dvc.yaml").read_text()) == (2, True, edited)
