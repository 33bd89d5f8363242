PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
VENV := .venv/$(BIN)

.PHONY: demo test test-editor vsix bench lock

.venv/ready: pyproject.toml requirements-dev.lock
	$(PYTHON) -m venv .venv
	$(VENV)/python -m pip install --quiet -r requirements-dev.lock
	$(VENV)/python -m pip install --quiet --no-deps --editable .
	touch $@

test: .venv/ready
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/lint-imports
	$(VENV)/pytest -n auto

bench: .venv/ready
	$(VENV)/python -m tests.benchmarks $(ONLY)

demo: .venv/ready
	$(VENV)/python examples/demo.py

# Needs uv. The lock names no index, so it installs from whichever one pip is set to use.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements-dev.lock
