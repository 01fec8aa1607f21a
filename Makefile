# Every target sets up .venv if it has to. ARGS passes overrides on: make table1 BUDGET=paper ARGS="seed=0"
PYTHON ?= python3
BUDGET ?= quick
RUNS ?= runs
JOBS ?= -1
FAMILY ?= verification
ARGS ?=

BIN := .venv/bin
INSTALLED := .venv/installed
SWEEP := $(BIN)/python -m suite.run hydra/launcher=joblib hydra.launcher.n_jobs=$(JOBS)
REPORT := $(BIN)/python -m suite.report

.PHONY: help install demo test lint format bench tune table1 ablation dashboard
.PHONY: fusion_ablation fusion_no_share view2 metric_learning

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9_-]+:.*## / {printf "  %-24s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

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

tune: $(INSTALLED) ## Search the verification methods' hyper-parameters, and rewrite conf/experiment
	$(SWEEP) study=tune budget=$(BUDGET) paths.runs=$(RUNS)/tune $(ARGS)
	$(BIN)/python -m suite.tune $(RUNS)/tune -o conf/experiment
	$(REPORT) $(RUNS)/tune -o $(RUNS)/tune/report

DATA = $(shell $(BIN)/python -m suite.run --cfg job --resolve --package paths.data $(filter paths.data=%,$(ARGS)))
WITH_SONOF = $(shell test -d "$(DATA)/sonof" && echo "'experiment=glob([lfw_*,sonof_*,bhsig_*,usps_*])'")

# A failed job leaves its cell marked in the table, which is printed either way.
table1: $(INSTALLED) ## Run and print the VerVAT paper's Table I, with SONOF if it is present
	$(SWEEP) study=table1 budget=$(BUDGET) paths.runs=$(RUNS)/table1 $(WITH_SONOF) $(ARGS); \
	status=$$?; $(REPORT) $(RUNS)/table1 -o $(RUNS)/table1/report && exit $$status

# At alpha 0 the other two settings have no effect, so one cell stands for them all.
WITHOUT_VAT := method.alpha=0 method.epsilon=2 method.direction=adversarial

ablation: $(INSTALLED) ## Vary VerVAT's alpha, epsilon and direction on USPS
	$(SWEEP) study=vervat_ablation budget=$(BUDGET) paths.runs=$(RUNS)/vervat_ablation $(ARGS)
	$(SWEEP) study=vervat_ablation budget=$(BUDGET) paths.runs=$(RUNS)/vervat_ablation $(WITHOUT_VAT) $(ARGS)
	$(REPORT) $(RUNS)/vervat_ablation -o $(RUNS)/vervat_ablation/report

# $(call study,BUDGET,OPTIONS) runs and reports the study that is named like the target.
define study
$(SWEEP) study=$@ budget=$(1) paths.runs=$(RUNS)/$@ $(ARGS) $(2)
$(REPORT) $(RUNS)/$@ -o $(RUNS)/$@/report
endef

# These two parts change too little to judge on one fold.
ON_ALL_FOLDS := method.without=null,contrastive,self_training data.fold=0,1,2,3,4

fusion_ablation: $(INSTALLED) ## Fusion without each of its parts, on validation folds
	$(SWEEP) study=$@ budget=$(BUDGET) paths.runs=$(RUNS)/$@ $(ON_ALL_FOLDS) $(ARGS)
	$(call study,$(BUDGET))

fusion_no_share: $(INSTALLED) ## Fusion with the fewest labels and no declared share of positives
	$(call study,$(BUDGET))

view2: $(INSTALLED) ## Fusion on the ten folds of LFW View 2
	$(call study,$(BUDGET))

metric_learning: $(INSTALLED) ## pytorch-metric-learning's contrastive loss on the splits of Table I
	$(call study,$(BUDGET),--config-dir benchmarks/metric_learning)

dashboard: $(INSTALLED) ## Publish a W&B dashboard: make dashboard ENTITY=my-team FAMILY=verification
	$(BIN)/python -m suite.dashboard $(FAMILY) --entity '$(ENTITY)' $(ARGS)

include weak.mk
