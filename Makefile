PYTHON ?= python3

.PHONY: train test lint

# From another folder, or pyenv would insist on the Python of .python-version, which uv is to fetch.
train test lint:
	@cd / && $(PYTHON) "$(CURDIR)/make.py" $@ $(ARGS)
