PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ASK := $(BIN)/sourcebook ask --store build/demo-store --docs examples/handbook

# The tests start the command hundreds of times, and each start would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-browser test-cluster test-release test-model torture bench lint lock surface clean

demo: $(VENV)/.base
	@echo '> How long do I have to submit an expense claim?'
	@$(ASK) 'How long do I have to submit an expense claim?'
	@echo; echo '> When does the Graphotter contract renew?'
	@$(ASK) 'When does the Graphotter contract renew?'
	@echo; echo '> How long is parental leave?'
	@$(ASK) 'How long is parental leave?'

test: $(VENV)/.dev
	$(BIN)/sourcebook models pull
	$(BIN)/pytest -n 2 --dist loadgroup -m 'not slow'

test-slow: $(VENV)/.dev
	$(BIN)/sourcebook models pull
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

# Needs Chromium on PATH.
test-browser: $(VENV)/.dev
	$(BIN)/pytest tests/browser

# Installs the servers with micromamba into the temporary folder, unless TEST_SERVERS names a prefix with them.
test-cluster: $(VENV)/.dev
	$(BIN)/pytest tests/cluster

# Installs the last commit, as a wheel and from git, outside the checkout.
test-release: $(VENV)/.dev
	$(BIN)/pytest tests/release/installed.py

# Needs llama-server on PATH (conda-forge: llama.cpp).
test-model: $(VENV)/.dev
	$(BIN)/python benchmarks/small_model.py $(GGUF)

# TORTURE takes --short and --seed N.
torture: $(VENV)/.dev
	$(BIN)/sourcebook models pull
	$(BIN)/pytest tests/torture $(TORTURE)

bench: $(VENV)/.dev
	$(BIN)/python benchmarks/compare.py $(BENCH)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.lock

# Records the public names, which no later release may remove.
surface: $(VENV)/.dev
	cd tests && $(abspath $(BIN))/python -m support.surface

clean:
	rm -rf $(VENV) build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	@touch $@
