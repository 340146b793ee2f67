# Each target first sets up what it needs in .venv. For the speech pipeline as make targets, see recipes/Makefile.

PYTHON ?= python3
VENV ?= .venv
DEMO ?= work/demo

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
export PATH := $(abspath $(BIN)):$(PATH)
LINTS := lint-style lint-format lint-types lint-layers lint-shell

.PHONY: help setup peers demo test test-checked lint $(LINTS) reference pins clean
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/:.*## /:/p' Makefile | awk -F: '/^[a-z-]*:/ {printf "make %-14s%s\n", $$1, $$2}'

setup: $(VENV)/.base ## Install seqkit in .venv
	@$(BIN)/python -m compileall -q seqkit

peers: $(VENV)/.peers ## Install the Python packages that tests and benchmarks compare seqkit with

demo: setup ## Synthesise a corpus, train recognisers on it, and show what they hear
	@$(BIN)/seqkit recipe demo "$(DEMO)"

test: setup $(VENV)/.dev ## Run the tests. ARGS go to pytest
	$(BIN)/python -m pytest $(ARGS)

test-checked: setup $(VENV)/.dev ## Run them with bounds checks in the kernels
	SEQKIT_KERNELS=checked $(BIN)/python -m pytest -m "not process" $(ARGS)

lint: $(LINTS) ## Check style, types, import layers and shell scripts
$(LINTS): $(VENV)/.dev
lint-style:
	$(BIN)/ruff check --output-format concise .
lint-format:
	$(BIN)/ruff format --check .
lint-types:
	$(BIN)/mypy
lint-layers:
	$(BIN)/lint-imports
lint-shell:
	$(BIN)/shellcheck --external-sources .ci/run recipes/*.sh egs/*.sh egs/*/*.sh tools/*.sh

reference: setup ## Write docs/commands.md from the commands' help
	$(BIN)/python tools/write_reference.py

pins: $(VENV)/.dev $(VENV)/.peers ## Write the versions that .venv has now to constraints.txt
	{ sed -n '/^#/p' constraints.txt && $(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//'; } >$(VENV)/constraints.txt
	mv $(VENV)/constraints.txt constraints.txt

clean: ## Remove .venv and the demo's files
	rm -rf .venv work/demo

$(VENV)/.made:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("seqkit needs Python 3.11 or later; set PYTHON")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/.base: $(VENV)/.made pyproject.toml constraints.txt
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev $(VENV)/.peers: $(VENV)/.%: $(VENV)/.base
	$(INSTALL) --editable '.[$*]'
	@touch $@
