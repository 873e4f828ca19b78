PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
READY := $(VENV)/ready
TOOLS := $(VENV)/tools-ready

.PHONY: install demo test test-long test-slow lint audit benchmark

demo: $(READY)
	$(BIN)/pgmlab demo $(ARGS)

install: $(READY)

test: $(TOOLS)
	$(BIN)/pytest -n auto --dist worksteal

test-long: $(TOOLS)
	$(BIN)/pytest -n auto --dist worksteal -m long

test-slow: $(TOOLS)
	$(BIN)/pytest -m slow

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pgmlab release --check

audit: $(READY)
	$(BIN)/pgmlab audit

benchmark: $(TOOLS) $(VENV)/otter/ready
	$(BIN)/python -m benchmarks $(ARGS)

# Apart from the environment, where its dependencies would change what is measured.
$(VENV)/otter/ready: $(TOOLS)
	$(INSTALL) --prefix $(VENV)/otter $$(grep -o 'otter-grader==[0-9.]*' pyproject.toml)
	touch $@

$(TOOLS): $(READY)
	$(INSTALL) --editable '.[test]'
	touch $@

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@
