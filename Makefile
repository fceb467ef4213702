PYTHON ?= python3
HOST ?= 127.0.0.1
PORT ?= 8000
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12
# PyPI's torch brings 4.5 GB of CUDA libraries on Linux. Set this to nothing to get those on a machine with no GPU.
TORCH_INDEX ?= $(if $(shell command -v nvidia-smi),,https://download.pytorch.org/whl/cpu)

.PHONY: setup run test test-postgres lint format speed

setup: .venv/installed

run: setup
	@exec $(BIN)/evalhub serve --host $(HOST) --port $(PORT)

# One thread each: beside a busy process, torch's threads spend their time waiting for each other.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-postgres: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m tests.on_postgres $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	EVALHUB_HOME=.mypy_cache/home $(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint evalhub annotation --lint --check
	$(BIOME) ci --error-on-warnings

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/djlint evalhub annotation --reformat --quiet --warn
	$(BIOME) check --write

speed: .venv/installed-dev
	$(BIN)/python -m tests.speed $(ARGS)

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
ifneq ($(TORCH_INDEX),)
	$(BIN)/pip install --quiet --no-deps --retries 1 --index-url $(TORCH_INDEX) $$(grep '^torch==' requirements.txt) \
		|| echo "torch's CPU build could not be had, so the larger one from PyPI is installed."
endif
	$(BIN)/pip install --quiet -r requirements.txt
	@echo "Compiling the metrics. This happens once, and takes about a minute."
	@$(BIN)/python -m compileall -q annotation evalhub generators metrics
	$(BIN)/evalhub compile
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	@touch $@
