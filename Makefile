# Each target sets up what it needs in .venv, from the pinned versions.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test lint

report: .venv/product
	$(BIN)/shotstats run -o example-run

# Two processes share the cores, so their idle threads must sleep.
test: .venv/tools
	OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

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
