PYTHON ?= python3
VENV = .venv
CONSTRAINTS = constraints.txt
LAYERS = pipeline trials nli retrieval embeddings kg io
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.DELETE_ON_ERROR:
.PHONY: run test package lint docs pytest quick lowest bench

# DVC refuses a lock file that git ignores, and this one's hashes are particular to a machine. So an empty one is
# committed, and git is told to overlook its changes.
run: $(VENV)/installed
	-@git update-index --skip-worktree dvc.lock
	$(VENV)/bin/dvc repro

test: lint docs pytest

# Tools that read the source without running it need the package in one folder.
package:
	rm -rf build/package
	mkdir -p build/package
	cp -pR kgnli build/package
	cp -pR $(LAYERS) build/package/kgnli

lint: $(VENV)/installed package
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	cd build/package && mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache
	cd build/package && lint-imports --no-cache ../../pyproject.toml

# The pages keep their places, so that their links work in a clone too. A broken link or anchor fails the build.
docs: $(VENV)/installed package
	rm -rf build/manual
	mkdir -p build/manual/reference
	cp -pR README.md CHANGELOG.md CONTRIBUTING.md LICENSE docs examples build/manual
	$(VENV)/bin/typer kgnli.cli.app utils docs --name kgnli --output build/manual/reference/commands.md
	printf '# Every signature\n\n::: kgnli\n' > build/manual/reference/python.md
	$(VENV)/bin/mkdocs build

# The tests start hundreds of processes. Where Python may not write bytecode, each would compile our modules anew.
# Arrow's own allocator takes huge pages, which cost each of them a tenth of a second on a virtual machine.
pytest: $(VENV)/installed
	$(VENV)/bin/python -m compileall -qq kgnli $(LAYERS)
	OMP_NUM_THREADS=1 ARROW_DEFAULT_MEMORY_POOL=system \
		$(VENV)/bin/pytest -m 'not slow' --numprocesses auto --maxprocesses 4 --dist loadgroup

quick: $(VENV)/installed
	OMP_NUM_THREADS=1 $(VENV)/bin/pytest -m quick --numprocesses auto --maxprocesses 4

lowest: .venv-lowest/constraints.txt
	$(MAKE) pytest VENV=.venv-lowest CONSTRAINTS=$<

.venv-lowest/constraints.txt: .ci/lowest.py pyproject.toml constraints.txt
	mkdir -p $(@D)
	$(PYTHON) $< > $@

bench: $(VENV)/installed
	$(VENV)/bin/python -m benchmarks

# pip would compile on one core, libraries' own tests too. Some libraries hold files that do not compile.
$(VENV)/installed: pyproject.toml $(CONSTRAINTS)
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --no-compile --constraint $(CONSTRAINTS) torch
	$(VENV)/bin/pip install --quiet --no-compile --constraint $(CONSTRAINTS) --editable '.[dev]'
ifndef COMPILE_ON_IMPORT
	$(VENV)/bin/python -W ignore -m compileall -qq -j 0 -x '/tests/' $(VENV)/lib || true
endif
	touch $@
