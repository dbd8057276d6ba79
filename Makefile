PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
# Many tests wait for a server or a browser, so three workers suit even two cores.
SUITE := --numprocesses 3 --dist loadfile --no-loadscope-reorder

.PHONY: demo quick test test-postgres test-lowest lint bench docs pins install

install: $(READY)
	@$(BIN)/python -m compileall -q screen_platform

# uv installs in seconds where pip takes minutes. Without bytecode, imports take three times as long.
$(READY): pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --constraints requirements.txt --editable ".[dev]"
	@touch $@

demo: install
	$(BIN)/screen-platform demo

quick: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

test: install node_modules/.ready
	$(BIN)/pytest $(SUITE)

# dagster-postgres decides Dagster's exact version, so it gets an environment of its own.
test-postgres: install
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-postgres
	$(BIN)/uv pip install --quiet --python .venv-postgres --compile-bytecode --editable ".[dev,postgres]"
	.venv-postgres/bin/pytest screen_platform_tests/pipeline/with_postgres.py screen_platform_tests/pipeline/test_event_log.py

# The oldest versions that pyproject.toml admits. Run it after changing a bound.
test-lowest: install node_modules/.ready
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --compile-bytecode --resolution lowest-direct \
		--requirements pyproject.toml --extra chem --extra dask --extra hmm
	$(BIN)/uv pip install --quiet --python .venv-lowest --compile-bytecode --editable ".[dev]"
	.venv-lowest/bin/pytest $(SUITE)

# Node checks the report's scripts and brings axe-core for the tests. Nothing else needs it.
node_modules/.ready: package.json
	npm install --silent --no-audit --no-fund
	@touch $@

lint: install node_modules/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	npm run --silent lint

bench: install
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m screen_platform_tests.benchmarks $(ONLY)

docs: install
	$(BIN)/python -m screen_platform_tests.reference_pages

pins: install
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml --output-file requirements.txt
