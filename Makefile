# Each target sets up what it needs in .venv first. Pass flags with ARGS, as in: make run ARGS=--once
PYTHON ?= python3
BIN := .venv/bin
ARCHIVE ?= data

.PHONY: run demo test lint models

run demo: .venv/.plain
	$(BIN)/smogcast $@ $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Both models by the full recipe, one per core: make -j2 models ARCHIVE=folder
.PHONY: benchmarks/models/to-2022.onnx smogcast/shipped.onnx
models: benchmarks/models/to-2022.onnx smogcast/shipped.onnx
benchmarks/models/to-2022.onnx: LAST := 2022-12-31T23:00Z
smogcast/shipped.onnx: LAST := 2023-12-31T23:00Z
# The MALLOC settings stop glibc from returning each step's arrays to the kernel, only to fault them in again.
benchmarks/models/to-2022.onnx smogcast/shipped.onnx: .venv/.dev
	OMP_NUM_THREADS=1 MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_THRESHOLD_=1000000000 \
	$(BIN)/smogcast train --archive $(ARCHIVE) --from 2016-01-01 --to $(LAST) --out $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.plain: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/.plain
