# Every target sets up .venv if it has to. ARGS passes overrides on: make table1 BUDGET=paper ARGS="seed=0"
PYTHON ?= python3
BUDGET ?= quick
RUNS ?= runs
JOBS ?= -1
ARGS ?=

BIN := .venv/bin
INSTALLED := .venv/installed
SWEEP := $(BIN)/python -m suite.run hydra/launcher=joblib hydra.launcher.n_jobs=$(JOBS)
REPORT := $(BIN)/python -m suite.report

.PHONY: help install test lint format

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-24s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

install: $(INSTALLED) ## Set up .venv with the pinned versions

test: $(INSTALLED) ## Run the tests; with SUITE_DATA set, those on real data too
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(INSTALLED) ## Check style, types and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED) ## Format the code
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
