PYTHON ?= python3
BIN := .venv/bin
BENCH := .venv-bench/bin

.PHONY: demo test lint bench bench-cluster

demo: .venv/ready
	mkdir -p build
	$(BIN)/unbend map example:digits -o build/digits.csv --plot build/digits.png
	$(BIN)/unbend explore example:digits -o build/digits.html

test: .venv/ready .venv-anndata/ready
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
	.venv-anndata/bin/pytest tests/io

lint: .venv/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Some of the jobs only: make bench JOBS="umap-pca50 mds*"
bench: .venv-bench/ready
	set -f; $(BENCH)/python -m benchmarks $(JOBS)

bench-cluster: .venv/ready
	$(BIN)/python -m benchmarks.cluster $(METHODS)

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dask,dev]'
	touch $@

# anndata holds pandas back, so the files are tested both without it and with it.
.venv-anndata/ready: pyproject.toml
	$(PYTHON) -m venv .venv-anndata
	.venv-anndata/bin/pip install --quiet --editable '.[anndata]' hypothesis openpyxl pytest
	touch $@

# The peers live in an environment of their own.
.venv-bench/ready: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	$(BENCH)/pip install --quiet --editable '.[dask]' --requirement benchmarks/requirements.txt
	touch $@
