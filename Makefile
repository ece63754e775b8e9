PYTHON ?= python3
# pip's arguments for torch. See the README for a CPU-only build.
TORCH ?= torch==2.13.0
BIN := .venv/bin
# Where it is set, every process that a test starts compiles Lore anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-live test-faults bench

install: .venv/ready

.venv/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("Lore needs Python 3.11 or later; name one with PYTHON=." if sys.version_info < (3, 11) else 0)'
	@echo "Setting up .venv. This takes a few minutes, once."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/lore demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --quiet --numprocesses 2 --dist worksteal

test-live: install
	$(BIN)/pytest -m live -rs tests/bot/model/test_live.py

test-faults: install
	FAULT_KILLS=$(or $(KILLS),500) $(BIN)/pytest tests/memory/store/test_faults.py

bench: install
	$(BIN)/python -m benchmarks $(ARGS)
