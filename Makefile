# Each target sets up what it needs in $(VENV). `make GPU= demo` leaves out the GPU packages.
PYTHON ?= python3
VENV ?= .venv
GPU ?= $(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo cupy)

BIN := $(VENV)/bin
installed = $(addprefix $(VENV)/installed-,$(1))

.PHONY: demo test test-all lint
.NOTPARALLEL:

demo: $(call installed,plain $(GPU))
	$(BIN)/python examples/demo.py

test: $(call installed,test $(GPU))
	$(BIN)/python -m pytest $(PYTEST_ARGS)

test-all: $(call installed,test examples $(GPU))
	$(BIN)/python -m pytest --slow $(PYTEST_ARGS)

lint: $(call installed,test lint)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra, so that it is installed again only when the requirements change.
$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter plain,$*),,[$*])'
	@touch $@
