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
