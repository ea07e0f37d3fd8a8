PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test lint pytest bench

# DVC refuses a lock file that git ignores, and this one's hashes are particular to a machine. So an empty one is
# committed, and git is told to overlook its changes.
run: .venv/installed
	-@git update-index --skip-worktree dvc.lock
	.venv/bin/dvc repro

test: lint pytest

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

# The tests start hundreds of processes. Where Python may not write bytecode, each would compile our modules anew.
pytest: .venv/installed
	.venv/bin/python -m compileall -qq embeddings kg kgnli pipeline retrieval
	OMP_NUM_THREADS=1 .venv/bin/pytest -m 'not slow' --numprocesses auto --maxprocesses 4 --dist loadgroup

bench: .venv/installed
	.venv/bin/python -m benchmarks

# pip would compile on one core, libraries' own tests too. Some libraries hold files that do not compile.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --no-compile --constraint constraints.txt torch
	.venv/bin/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	.venv/bin/python -W ignore -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	touch $@
