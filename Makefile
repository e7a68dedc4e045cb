PYTHON ?= python$(shell cat .python-version)
CORES ?= all
BIN = .venv/bin

.PHONY: run test lint

run: .venv/ready
	$(BIN)/snakemake --cores $(CORES)

test: .venv/ready
	$(BIN)/pytest -n logical --maxprocesses 4 --dist loadgroup

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/ready: pyproject.toml envs/requirements.txt envs/requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r envs/requirements-dev.txt -e .
	touch $@
