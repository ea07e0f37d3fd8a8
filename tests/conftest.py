import functools
import http.server
import logging
import os
import re
import shutil
import string
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import settings

from kgnli.cli.app import main
from kgnli.kg.ingest import load
from kgnli.kg.options import GraphOptions
from kgnli.kg.text import words
from kgnli.pipeline.links import link
from kgnli.pipeline.scaffold import create
from kgnli.pipeline.workspace import Workspace
from tests.helpers import SAMPLE, Result, edit, repro
from tests.real_data import folder_of

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


# These start processes or servers, train models, or read all of WordNet.
NOT_QUICK = re.compile(
    r"tests/(assistant|embeddings|examples|nli|pipeline|release|service)/"
    r"|test_(cluster|contract|endpoint|other_packages|word_pairs)\.py|all_of_wordnet"
)


def is_quick(item):
    needs_much = {"built", "real_data", "tiny_encoder"} & {*item.fixturenames}
    takes_long = item.get_closest_marker("slow") or getattr(item.obj, "is_hypothesis_test", False)
    return not (needs_much or takes_long or NOT_QUICK.search(item.nodeid))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all the tests of the built workspace, so that it is built once."""
    for item in items:
        if is_quick(item):
            item.add_marker(pytest.mark.quick)
        if "built" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("built"))


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGNLI_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc")))
        patch.setenv("DVC_NO_ANALYTICS", "1")
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.setenv("NO_PROXY", "127.0.0.1", prepend=",")
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def _outside_the_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fresh_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KGNLI_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("KGNLI_TEST_DATA"):
        pytest.skip("KGNLI_TEST_DATA does not name the folder of real data (see docs/benchmarks.md)")
    return folder_of(Path(os.environ["KGNLI_TEST_DATA"]))


@pytest.fixture(scope="session")
def conceptnet(real_data):
    return load("conceptnet", real_data / "conceptnet/assertions-en-subset.csv.gz", GraphOptions())


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A one-layer BERT with random weights that knows the sample's words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits
    known = {word for file in SAMPLE.iterdir() for word in words(file.read_text())}
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(known | {*letters, *".,"})]
    pieces += [f"##{letter}" for letter in letters]
    BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `kgnli` in this process."""

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["kgnli", *map(str, args)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    yield run
    logging.getLogger("kgnli").handlers.clear()
    logging.getLogger("kgnli").propagate = True


@pytest.fixture
def server(tmp_path):
    """A folder, and the loopback URL that serves it."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture(scope="session")
def built(tmp_path_factory, tiny_encoder):
    """The sample after `dvc repro`, with small models. Tests that change it take `workspace`, a copy."""
    folder = tmp_path_factory.mktemp("built") / "my workspace"
    with pytest.MonkeyPatch.context() as patch:
        hide_gits_settings(patch, tmp_path_factory.mktemp("home"))
        create(folder, "sample")
        patch.chdir(folder)
        edit(lambda params: params["retrievals"]["sample"].update(encoder=tiny_encoder, precision="float32"))
        edit(lambda params: params["runs"]["exbert"].update(encoder=tiny_encoder, epochs=1, precision="float32"))
        edit(lambda params: params["runs"]["bicam"].update(epochs=2, hidden=8, fusion_dim=8, precision="float32"))
        assert {
            "index@sample",
            "retrieve@sample_rules",
            "embed@sample_rules",
            "train@bicam",
            "report",
        } <= repro().stages
    return folder


@pytest.fixture
def workspace(built, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built, tmp_path / built.name, symlinks=True))
    link(Workspace(Path()))


@pytest.fixture
def no_git_author(tmp_path_factory, monkeypatch):
    hide_gits_settings(monkeypatch, tmp_path_factory.mktemp("home"))


def hide_gits_settings(patch, home):
    """The hub's cache stays where it was."""
    from huggingface_hub.constants import HF_HOME

    patch.setenv("HF_HOME", HF_HOME)
    patch.setenv("HOME", str(home))
    patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in list(os.environ):
        if name.startswith(("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME")):
            patch.delenv(name)
