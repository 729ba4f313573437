PYTHON ?= python3
BIN := .venv/bin
BENCH := .venv-bench/bin

.PHONY: demo test lint bench

demo: .venv/ready
	mkdir -p build
	$(BIN)/unbend map example:digits -o build/digits.csv --plot build/digits.png

test: .venv/ready
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Some of the jobs only: make bench JOBS="umap-pca50 mds*"
bench: .venv-bench/ready
	set -f; $(BENCH)/python -m benchmarks $(JOBS)

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The peers live in an environment of their own.
.venv-bench/ready: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	$(BENCH)/pip install --quiet --editable . --requirement benchmarks/requirements.txt
	touch $@
