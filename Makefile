# Each target sets up what it needs in .venv, from the pinned versions.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test lint

report: .venv/product
	$(BIN)/shotstats run -o example-run

test: .venv/tools
	$(BIN)/pytest

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/product: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/tools: .venv/product requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements.txt -r requirements-dev.txt
	touch $@
