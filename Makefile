# Each target sets up what it needs in .venv first. Pass flags with ARGS, as in: make run ARGS=--once
PYTHON ?= python3
BIN := .venv/bin
ARCHIVE ?= data
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# The tests that need no torch, browser, server program or real data.
QUICK := tests/frozen tests/project tests/daemon/settings \
	$(addprefix tests/smogcast/,core forecast inputs quality rules store support)

.PHONY: run demo init forecast test quick lint lock add-on models

# PLACE and NOTIFY reach the shell as variables, so that 's-Hertogenbosch needs no care and no token is echoed.
run: .venv/.plain
	$(BIN)/smogcast run $(if $(PLACE),--place "$$PLACE") $(ARGS)

demo: .venv/.plain
	$(BIN)/smogcast demo $(ARGS)

init: .venv/.plain
	$(if $(NOTIFY),$(INSTALL) --constraint requirements.lock --editable '.[notify]')
	$(BIN)/smogcast init $(if $(PLACE),--near "$$PLACE") $(if $(NOTIFY),--notify "$$NOTIFY") $(ARGS)
	$(if $(NOTIFY),$(BIN)/smogcast check --offline --notify)

forecast: .venv/.plain
	@$(BIN)/smogcast forecast $(if $(PLACE),"$$PLACE") $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

quick: .venv/.dev
	$(BIN)/pytest $(QUICK) $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Records what .venv holds. To move a pin, first: .venv/bin/pip install --upgrade NAME
lock: | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	{ echo '# The versions that make, CI and the container install. Written by `make lock`.'; \
	$(BIN)/python -m pip list --format freeze --exclude pip --exclude smogcast | sed 's/+.*//'; } > requirements.lock

# The folder to copy into Home Assistant's /addons.
add-on: | $(BIN)/python
	rm -rf dist/smogcast-add-on
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist/smogcast-add-on .
	cp requirements.lock $(addprefix container/home-assistant/,Dockerfile config.yaml start.py) dist/smogcast-add-on

# The three committed models, and their teachers. HIDDEN has the RIVM files without the benchmark's hidden stations.
TRAIN := OMP_NUM_THREADS=1 $(BIN)/smogcast train --from 2012-01-01
PLACES = --archive $(HIDDEN) --archive $(ARCHIVE)/knmi --to 2022-12-31
TO_2022 = --archive $(ARCHIVE) --to 2022-12-31
TO_2023 = --archive $(ARCHIVE) --to 2023-12-31
TEACHERS := dist/teachers
steps = --set epochs=1 --set steps_per_epoch=$(1) --set learning_rate=$(2) --seed $(3)
pupil = --set members=1 --set weight_decay=0.01 --teacher $(TEACHERS)/$(1).onnx --teacher $(TEACHERS)/$(2).onnx
models: .venv/.dev
	$(TRAIN) $(PLACES) --set members=3 --set epochs=7 --set learning_rate=0.005 --seed 11 --out $(TEACHERS)/forgiving.onnx
	$(TRAIN) $(TO_2023) $(call steps,1400,0.002,3) --start-from $(TEACHERS)/forgiving.onnx \
		--out $(TEACHERS)/forgiving-2023.onnx
	$(TRAIN) $(PLACES) --set forgiven=0 --set memory_dropout=0 --set hour_blur=0 --set targets_per_issue=8 \
		--out $(TEACHERS)/plain.onnx
	$(TRAIN) $(TO_2022) $(call steps,4000,0.0025,1) --set weight_decay=0.2 --start-from $(TEACHERS)/plain.onnx \
		--out $(TEACHERS)/plain-2022.onnx
	$(TRAIN) $(TO_2023) $(call steps,2200,0.002,2) --start-from $(TEACHERS)/plain-2022.onnx \
		--out $(TEACHERS)/plain-2023.onnx
	$(TRAIN) $(PLACES) $(call steps,2400,0.002,1) $(call pupil,forgiving,plain) \
		--start-from $(TEACHERS)/forgiving.onnx --out benchmarks/models/places-to-2022.onnx
	$(TRAIN) $(TO_2022) $(call steps,3600,0.0035,2) $(call pupil,forgiving,plain-2022) \
		--start-from benchmarks/models/places-to-2022.onnx --out benchmarks/models/to-2022.onnx
	$(TRAIN) $(TO_2023) $(call steps,2400,0.0025,4) $(call pupil,forgiving-2023,plain-2023) \
		--start-from benchmarks/models/to-2022.onnx --out smogcast/shipped.onnx

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.plain: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --constraint requirements.lock --editable .
	touch $@

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --constraint requirements.lock --editable '.[dev]'
	touch $@ .venv/.plain
