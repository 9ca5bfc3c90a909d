PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint bench tools

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev,servers,video]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/postureops demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/pages.py
	$(BIN)/python benchmarks/filmed.py
	$(BIN)/python benchmarks/library.py
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/reading.py

# An S3 server, the proxy and the compose validator, for the tests of infra/. It needs micromamba.
tools: .tools/bin/weed

.tools/bin/weed:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.tools" --channel conda-forge caddy docker-compose seaweedfs
