"""`dvc exp` and `make run`, on a machine where git has no author."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from kgnli.pipeline.workspace import Workspace
from tests.helpers import ROOT, run, write

pytestmark = pytest.mark.usefixtures("no_git_author")


def git(*arguments):
    done = run("git", *arguments)
    assert done.status == 0, done.err
    return done.out.splitlines()


def test_the_stand_in_author_gives_way_to_the_users_own(cli):
    write("mine.txt", "Not for the first commit.")
    assert "git has no user.name" in cli("init", ".").err
    assert (git("log", "--format=%an"), git("status", "--porcelain")) == (["kgnli"], ["?? mine.txt"])
    git("config", "--global", "user.name", "Ada")
    assert git("config", "user.name") == ["Ada"]
    git("config", "user.name", "Ivo")
    assert git("config", "user.name") == ["Ivo"]


def test_a_repository_with_a_history_gets_no_commit(cli):
    git("config", "--global", "user.name", "Ada")
    git("config", "--global", "user.email", "ada@example.org")
    git("init")
    git("commit", "--allow-empty", "--message", "Mine")
    config = Path(".git/config").read_text()
    assert cli("init", ".", "--preset", "empty").status == 0
    assert (git("log", "--format=%s"), Path(".git/config").read_text()) == (["Mine"], config)


def test_a_refused_commit_leaves_a_workspace_and_says_so(cli):
    git("init")
    write(".git/hooks/pre-commit", "#!/bin/sh\necho not today >&2\nexit 1\n").chmod(0o755)
    made = cli("init", ".", "--preset", "empty")
    assert made.status == 0
    assert "which `dvc exp` needs: not today" in made.err


def test_every_new_retrieval_has_a_method_and_a_k_to_set(cli):
    assert cli("init", ".").status == 0
    assert cli("kg", "add", "pets", write("pets.csv", "dog,IsA,animal\n")).status == 0
    assert cli("retrieval", "add", "graphs", "--data", "sample", "--kg", "pets", "--method", "subgraph").status == 0
    entries = Workspace(Path()).file.values["retrievals"]
    assert {name: (entry["method"], entry["k"]) for name, entry in entries.items()} == {
        "sample": ("hybrid", 10),
        "sample_rules": ("heuristic", 7),
        "sample_pets": ("hybrid", 10),
        "graphs": ("subgraph", 10),
    }
    assert not Workspace(Path()).params.retrievals["graphs"].ignored()


def test_an_experiment_in_a_copy_downloads_nothing_again(cli, server):
    served, url = server
    write(served / "pets.csv", "dog,IsA,animal\ndog,HasA,tail\n")
    write(served / "asked.csv", "question\ndog\n")
    assert cli("init", "work", "--preset", "empty").status == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("work")
        assert cli("kg", "add", "pets", f"{url}/pets.csv").status == 0
        assert cli("data", "add", "asked", "--dev", f"{url}/asked.csv", "--no-retrieval").status == 0
        assert cli("retrieval", "add", "new", "--data", "asked", "--kg", "pets", "--method", "bm25").status == 0
        (served / "pets.csv").unlink()
        write(served / "other.csv", "question\na dog\n")
        changes = ("-S", "retrievals.new.k=1", "-S", f"downloads.asked.url={url}/other.csv")
        done = run("dvc", "exp", "run", "--temp", "--name", "one", *changes, "download")
        assert done.stages == {"check", "download@pets", "download@asked"}
        assert re.findall(r"Downloading (\S+)", done.err) == [f"{url}/other.csv"]
        assert Path("downloads/asked").read_text() == "question\ndog\n"
        (experiment,) = git("for-each-ref", "--format=%(objectname)", "refs/exps/*/*/one")
        assert "  new: {dataset: asked, kgs: [pets], method: bm25, k: 1}" in git("show", f"{experiment}:params.yaml")


def test_make_run_leaves_a_clone_clean_and_fit_for_experiments(cli):
    assert cli("init", "clone", "--preset", "empty").status == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("clone")
        patch.delenv("MAKEFLAGS", raising=False)  # `make lowest` passes its own environment's name down.
        for name in ("Makefile", ".gitignore", "dvc.yaml", "dvc.lock"):
            shutil.copy(ROOT / name, name)
        git("add", "--all")
        git("commit", "--message", "As in a clone")
        Path(".venv").mkdir()
        Path(".venv/bin").symlink_to(Path(sys.executable).parent)
        assert "report" in run("make", "--assume-old=.venv/installed", "run").stages
        assert git("status", "--porcelain") == []
        assert run("dvc", "exp", "run", "-S", "+downloads={}", "check").status == 0
        assert "report" in Path("dvc.lock").read_text()
