# Each target sets up what it needs in .venv, and installs again only when pyproject.toml changes.
PYTHON ?= python3
JOBS ?= 2
BIN := .venv/bin

.PHONY: test lint demo golden docs

test: .venv/dev.stamp
	$(BIN)/python -m pytest -n $(JOBS) --dist worksteal

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/video.stamp
	$(BIN)/voxelgym demo

# Rewrites tests/golden.json after a deliberate change of the rules.
golden: .venv/dev.stamp
	$(BIN)/python tests/test_golden.py

# Rewrites the generated tables and the picture.
docs: .venv/dev.stamp
	$(BIN)/python docs/tables.py
	$(BIN)/python docs/picture.py

.venv/%.stamp: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install -e ".[$*]"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
