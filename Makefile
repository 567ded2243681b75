# The first that pyproject.toml allows. A Mac's own python3 is too old.
CANDIDATES := python3 python3.13 python3.12 python3.11 python
SERVES := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
FOUND = $(shell for name in $(or $(PYTHON),$(CANDIDATES)); do \
	$$name -c '$(SERVES)' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
# Compiling every module of every library would take longer than all the rest.
INSTALL ?= $(BIN)/python -m pip install --quiet --no-compile
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test lint docs requirements

run: .venv/installed
	$(BIN)/imbforest $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A broken link or anchor is a warning, and so fails the build.
docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/manual

# Pins both files from pyproject.toml. Needs uv.
requirements:
	$(COMPILE) pyproject.toml -o requirements.txt
	$(COMPILE) pyproject.toml --group dev -c requirements.txt -o requirements-dev.txt

# A failed attempt, perhaps with another Python, is cleared away.
.venv/installed: requirements.txt pyproject.toml
	$(or $(FOUND),$(error ImbForest needs Python 3.11 to 3.13. Install one, or use: uv run imbforest)) -m venv --clear .venv
	$(INSTALL) -r requirements.txt -e .
	touch $@

# The pins are complete, so nothing is left to resolve.
.venv/installed-dev: .venv/installed requirements-dev.txt
	$(INSTALL) --no-deps -r requirements-dev.txt
	touch $@
