# Each target sets up what it needs in $(VENV). `make GPU= demo` leaves out the GPU packages.
PYTHON ?= python3
VENV ?= .venv
NEW_PYTHON ?= $(firstword $(wildcard $(shell pyenv root 2>/dev/null)/versions/3.12*/bin/python) python3.12)
GPU ?= $(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo cupy)

BIN := $(VENV)/bin
installed = $(addprefix $(VENV)/installed-,$(1))

.PHONY: bench demo test test-all test-new-numpy lint
.NOTPARALLEL:

demo: $(call installed,plain $(GPU))
	$(BIN)/python examples/demo.py

test: $(call installed,test $(GPU))
	$(BIN)/python -m pytest $(PYTEST_ARGS)

test-all: $(call installed,test examples $(GPU))
	$(BIN)/python -m pytest --slow $(PYTEST_ARGS)

# numba-cuda stumbles on NumPy 2.5, which Python 3.11 never gets. This has a venv of its own.
test-new-numpy: $(VENV)/new-numpy/installed
	$(VENV)/new-numpy/bin/python -m pytest --noconftest tests/backends/test_numba_compile.py

$(VENV)/new-numpy/installed: pyproject.toml | $(BIN)/pip
	@$(NEW_PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12))' || { echo "NumPy 2.5 needs Python 3.12 or later: try make NEW_PYTHON=/path/to/python3.12" >&2; exit 1; }
	$(NEW_PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet 'numpy==2.5.*' 'numba-cuda[cu13]==0.30.4' 'cuda-toolkit==13.0.*' pytest
	@touch $@

bench: $(call installed,bench $(GPU) $(if $(GPU),numba triton))
	$(BIN)/python -m pytest --benchmark $(PYTEST_ARGS)
	$(BIN)/python -m warppiece report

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
