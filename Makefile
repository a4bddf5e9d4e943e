# Every target sets up what it needs in .venv, so each works alone on a fresh clone.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto

.PHONY: check lint test quick fuzz demo bench
.NOTPARALLEL:

check: lint test

lint: .venv/.dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: .venv/.dev-installed
	$(PYTEST) $(ARGS)

# About a minute, and no program but git and ssh-keygen. tests/conftest.py lists the tests.
quick: .venv/.dev-installed
	$(PYTEST) -m "not slow and not tools" $(ARGS)

fuzz: .venv/.dev-installed
	@$(BIN)/python -m tests.fuzz $(ARGS)

demo: .venv/.installed
	@$(BIN)/python -m demo $(ARGS)

bench: .venv/.bench-installed
	@$(BIN)/python -m tests.benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("gitloop needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/.%-installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@ .venv/.installed
