PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)/lowest
LOWEST_TESTS ?= tests/readers tests/scenario tests/logs tests/programs/test_model_files.py \
	tests/ui/test_cli.py tests/ui/test_report.py tests/ui/test_own_files.py \
	tests/study/test_classes.py::test_classes_give_what_their_file_gives \
	tests/study/test_classes.py::test_a_declared_file_travels_to_dask_workers
SCENARIO ?= scenarios/shop.yaml

.PHONY: run test test-lowest check clean

run: $(VENV)/installed
	$(BIN)/python run_sim.py $(SCENARIO)

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n auto --dist loadfile

# The oldest versions that pyproject.toml allows, on the tests that lean most on libraries.
test-lowest: $(VENV)/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --extra cluster -r pyproject.toml
	$(BIN)/uv pip freeze --quiet --python $(LOWEST) > $(LOWEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt --editable ".[dev]"
	NUMBA_CACHE_DIR="$(abspath $(LOWEST))/kernels" $(LOWEST)/bin/python -m pytest -n auto --dist loadfile --disable-warnings $(LOWEST_TESTS)

check: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Removes the compiled kernels, which the next run makes again.
clean:
	find sim -name __pycache__ -prune -exec rm -r {} +

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/installed
