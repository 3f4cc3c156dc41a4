# Each target sets up what it needs in $(VENV). `make GPU= demo` leaves out the GPU packages.
PYTHON ?= python3
VENV ?= .venv
python = $(firstword $(wildcard $(shell pyenv root 2>/dev/null)/versions/$(1).*/bin/python) python$(1))
OLD_PYTHON ?= $(call python,3.11)
NEW_PYTHON ?= $(call python,3.12)

# The extra for this machine's driver: CUDA 13 needs release 580, and CUDA 12 release 525.
ifeq ($(origin GPU),undefined)
GPU := $(shell nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null \
	| awk -F. '/^[0-9]+\./ { print ($$1 >= 580 ? "cupy" : $$1 >= 525 ? "cupy-cuda12" : ""); exit }')
endif

# The extras give ranges. These choose a torch for the driver, and what its Linux build requires,
# so that a machine with a CPU-only torch tests the same versions as any other.
ifeq ($(filter %-cuda12,$(GPU)),)
PINS := torch==2.13.0 triton==3.7.1 cuda-toolkit==13.0.*
KERNELS := $(if $(GPU),numba triton)
TEST := test $(GPU)
EXAMPLES := examples
OTHER_CUPY := cupy-cuda12x
else
PINS := torch==2.10.0 triton==3.6.0
KERNELS := numba-cuda12 triton-cuda12
TEST := test-tools $(GPU) $(KERNELS)
EXAMPLES := examples-tools
OTHER_CUPY := cupy-cuda13x
endif

BIN := $(VENV)/bin
UV := $(BIN)/uv --quiet --no-python-downloads
comma := ,
space := $() $()
installed = $(VENV)/installed-$(subst $(space),+,$(or $(strip $(1)),plain))

# A test that skips for want of a compiler would check nothing, so here it fails.
COMPILE := -m pytest -p tests.install.no_skips
GPU_VERSIONS_TESTS := tests/implementations/numba/test_numba_compile.py tests/implementations/triton/test_triton_compile.py
CUDA_12_TESTS := tests/install/test_cuda12.py
LOWEST_TESTS := tests/install/test_version.py \
	tests/huggingface/loading/test_hub.py tests/rows/test_inputs.py tests/huggingface/loading/test_loading.py \
	tests/corpus/test_cluster.py tests/corpus/test_inputs.py tests/corpus/test_outputs.py \
	tests/corpus/test_json.py tests/implementations/host/test_strings.py \
	tests/harness/fuzz/test_seeded_pass.py::test_reference_against_tokenizers
# pyarrow 18 cannot write `string_view` to Parquet, which this test does to make its input.
LOWEST_ARGS := -k 'not (test_kinds_of_string_and_nulls and kind2-parquet)'

# What is also timed on generated text, so that someone with no real text has figures to compare.
HEADLINE := device_text and not (hash_file or launch or peak_memory)

.PHONY: bench demo test test-all test-extras test-gpu-versions test-lowest lint
.NOTPARALLEL:

demo: $(call installed,$(GPU))
	$(BIN)/python examples/demo.py

test: $(call installed,$(TEST))
	$(BIN)/python -m pytest $(PYTEST_ARGS)

# Only Megatron's reader of files is wanted, and none of what it requires for training.
test-all: $(call installed,$(TEST) $(EXAMPLES))
	$(BIN)/python -m pip install --quiet --no-deps 'megatron-core>=0.16; sys_platform == "linux"'
	$(BIN)/python -m pytest --slow $(PYTEST_ARGS)

test-extras: | $(BIN)/uv
	$(BIN)/python .ci/resolve.py

test-gpu-versions: $(VENV)/gpu-versions/installed
	$(<D)/bin/python $(COMPILE) $(GPU_VERSIONS_TESTS) $(PYTEST_ARGS)

test-lowest: $(VENV)/lowest/installed
	$(<D)/bin/python $(COMPILE) $(CUDA_12_TESTS) $(PYTEST_ARGS)
	$(<D)/bin/python -m pytest $(LOWEST_ARGS) $(LOWEST_TESTS) $(PYTEST_ARGS)

bench: $(call installed,bench $(GPU) $(KERNELS))
	$(BIN)/python -m pytest --benchmark $(PYTEST_ARGS)
	$(if $(and $(GPU),$(WARPPIECE_DATA)),$(BIN)/python -m pytest --benchmark --generated -k '$(HEADLINE)')
	$(BIN)/python -m warppiece report

lint: $(call installed,$(TEST) lint)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet 'uv>=0.9'

# A stamp for each set of extras, so that it is installed again only when the requirements change.
# The two builds of CuPy overwrite each other's files.
$(VENV)/installed-%: pyproject.toml Makefile | $(BIN)/pip
	@echo '$(PINS)' | tr ' ' '\n' >$(VENV)/pins.txt
	$(if $(GPU),$(BIN)/python -m pip uninstall --quiet --quiet --yes $(OTHER_CUPY))
	$(BIN)/python -m pip install --quiet --constraint $(VENV)/pins.txt --editable '.$(if $(filter plain,$*),,[$(subst +,$(comma),$*)])'
	@touch $@

$(VENV)/gpu-versions/installed: pyproject.toml | $(BIN)/uv
	@$(NEW_PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 12))' || { echo "Python 3.12 is needed: try make NEW_PYTHON=/path/to/python3.12" >&2; exit 1; }
	$(UV) venv --clear --python $(NEW_PYTHON) $(@D)
	$(UV) pip install --python $(@D) -r pyproject.toml --extra numba --extra triton --extra fuzz --group gpu-machine pytest pytest-xdist
	@touch $@

$(VENV)/lowest/installed: pyproject.toml .ci/lowest.py | $(BIN)/uv
	@$(OLD_PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' || { echo "Python 3.11 is needed: try make OLD_PYTHON=/path/to/python3.11" >&2; exit 1; }
	$(UV) venv --clear --python $(OLD_PYTHON) $(@D)
	$(BIN)/python .ci/lowest.py >$(@D)/pins.txt
	$(UV) pip install --python $(@D) -r $(@D)/pins.txt
	@touch $@
