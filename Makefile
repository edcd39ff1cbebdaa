# TensorFlow and pygame have wheels for these versions of Python.
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null \
	&& echo $$p && break; done)
BIN = .venv/bin

.PHONY: train test lint

train: .venv/installed
	$(BIN)/python FlappyBirdDQN.py $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(or $(PYTHON),$(error Python 3.11, 3.12 or 3.13 is needed. Name it with PYTHON=...)) -m venv .venv

.venv/installed: setup.cfg constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/installed-dev: setup.cfg constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed
