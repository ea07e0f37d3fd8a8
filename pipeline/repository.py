"""The git repository of a new workspace. `dvc exp` needs a first commit, and an author for its own commits."""

import subprocess
from collections.abc import Collection
from pathlib import Path

from kgnli.io.progress import log

_STAND_INS = {"name": "kgnli", "email": "kgnli@localhost"}
_AUTHOR_FILE = "kgnli-author"
_AUTHOR = """\
# `dvc exp` needs an author, and git had none. Your own settings are read after these, so they replace them.
[user]
{}[include]
\tpath = ~/.config/git/config
\tpath = ~/.gitconfig
"""


def start(folder: Path, files: Collection[str]) -> None:
    """Only `files` are committed, and nothing is in a repository that already has a history."""
    _git(folder, "-c", "init.defaultBranch=main", "init", "--quiet").check_returncode()
    _ensure_author(folder)
    if _git(folder, "rev-parse", "--quiet", "--verify", "HEAD").returncode == 0:
        return
    for command in (("add", "--force"), ("commit", "--quiet", "--message", "Make a kgnli workspace")):
        done = _git(folder, *command, "--", *files)
        if done.returncode:
            log.warning("git could not make a first commit, which `dvc exp` needs: %s", done.stderr.strip())
            return


def _ensure_author(folder: Path) -> None:
    missing = [key for key in _STAND_INS if not _git(folder, "config", f"user.{key}").stdout.strip()]
    if not missing:
        return
    config = folder / _git(folder, "rev-parse", "--git-path", "config").stdout.rstrip("\n")
    settings = "".join(f"\t{key} = {_STAND_INS[key]}\n" for key in missing)
    config.with_name(_AUTHOR_FILE).write_text(_AUTHOR.format(settings), encoding="utf-8")
    # `git config user.name` would hide a name that the user later sets for all repositories. The first line loses.
    config.write_bytes(f"[include]\n\tpath = {_AUTHOR_FILE}\n".encode() + config.read_bytes())
    log.info("git has no user.%s, so commits here are by kgnli until you set one", missing[0])


def _git(folder: Path, *arguments: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, errors="replace")
