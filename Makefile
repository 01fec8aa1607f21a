# Every target sets up .venv if it has to. ARGS passes overrides on: make table1 BUDGET=paper ARGS="seed=0"
PYTHON ?= python3
BUDGET ?= quick
RUNS ?= runs
JOBS ?= -1
FAMILY ?= verification
CONFIG_DIR ?=
ARGS ?=

BIN := .venv/bin
INSTALLED := .venv/installed
REPORT := $(BIN)/python -m suite.report
STUDY_FILES := $(sort $(wildcard $(addsuffix /study/*.yaml,conf benchmarks/* $(CONFIG_DIR))))
COMMANDS := help install test lint format demo bench study tune dashboard
STUDIES := $(filter-out $(COMMANDS),$(basename $(notdir $(STUDY_FILES)))) ablation

.PHONY: $(COMMANDS) $(STUDIES)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+[ :].*## / {sub(/ .*/, "", $$1); printf "  %-24s %s\n", $$1, $$2}' Makefile
	@printf '\nStudies, which take BUDGET=paper, JOBS=N, RUNS=DIR, CONFIG_DIR=DIR and ARGS="key=value ...":\n'
	@awk 'FNR == 2 {name = FILENAME; gsub(/.*\/|\.yaml/, "", name); if (!sub(/^# /, "")) $$0 = ""; \
		sub(/\.( .*)?$$/, ""); printf "  %-24s %s\n", name, $$0}' $(STUDY_FILES)
	@printf '  %-24s %s\n' ablation 'Short for vervat_ablation'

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

demo: $(INSTALLED) ## Train VerVAT, its control, fusion and a toy weak classifier; nothing is downloaded
	@$(BIN)/python -m suite.run study=demo paths.runs=$(RUNS)/demo
	@$(BIN)/python -m suite.run experiment=toy_wsc budget=quick paths.runs=$(RUNS)/demo
	@$(REPORT) $(RUNS)/demo -o $(RUNS)/demo/report

bench: $(INSTALLED) ## Time the suite beside textbook versions; ARGS=vervat runs one benchmark
	$(BIN)/python -m benchmarks $(ARGS)

STUDY = $(if $(filter study,$@),$(NAME),$(patsubst ablation,vervat_ablation,$@))
FILE = $(or $(firstword $(filter %/$(STUDY).yaml,$(STUDY_FILES))),$(error No study '$(STUDY)': `make help` lists them))
OWN_CONFIGS = $(patsubst %/study/$(STUDY).yaml,--config-dir %,$(filter-out conf/%,$(FILE)))
OWN_BUDGET = $(shell sed -n 's|.*override /budget: *paper.*|paper|p' $(FILE))
SECOND_SWEEP = $(shell sed -n 's/^. make also runs: //p' $(FILE))
DATA = $(shell $(BIN)/python -m suite.run --cfg job --resolve --package paths.data $(filter paths.data=%,$(ARGS)))
WITH_SONOF = $(shell test -d "$(DATA)/sonof" && echo "'experiment=glob([lfw_*,sonof_*,bhsig_*,usps_*])'")
SWEEP = $(BIN)/python -m suite.run $(OWN_CONFIGS) hydra/launcher=joblib hydra.launcher.n_jobs=$(JOBS) study=$(STUDY) \
	budget=$(or $(OWN_BUDGET),$(BUDGET)) paths.runs=$(RUNS)/$(STUDY) $(if $(filter table1,$(STUDY)),$(WITH_SONOF))

# A failed job leaves its cell marked in the report, which is written either way.
study $(STUDIES): $(INSTALLED) ## Run a study and report it in runs/NAME/report: make study NAME=table1, or make table1
	$(SWEEP) $(ARGS) $(if $(SECOND_SWEEP),&& $(SWEEP) $(SECOND_SWEEP) $(ARGS)); \
	status=$$?; $(REPORT) $(RUNS)/$(STUDY) -o $(RUNS)/$(STUDY)/report && exit $$status

tune: $(INSTALLED) ## Run the study tune, and write its best values into conf/experiment
	$(MAKE) --no-print-directory study NAME=tune
	$(BIN)/python -m suite.tune $(RUNS)/tune -o conf/experiment

dashboard: $(INSTALLED) ## Publish a W&B dashboard: make dashboard ENTITY=my-team FAMILY=verification
	$(BIN)/python -m suite.dashboard $(FAMILY) --entity '$(ENTITY)' $(ARGS)
