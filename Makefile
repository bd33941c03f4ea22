PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest test-install bench quality calibration

demo: .venv/.core
	$(BIN)/ngca rpca sample_data/penguins.csv --exclude year

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2

# Every floor in pyproject.toml, as an exact version.
test-oldest:
	$(PYTHON) -m venv --clear .venv/oldest
	grep -oE '"[a-z-]+>=[0-9.]+"' pyproject.toml | tr -d '"' | sed 's/>=/==/' > .venv/oldest/floors.txt
	.venv/oldest/bin/python -m pip install -q -c .venv/oldest/floors.txt -e '.[test]'
	.venv/oldest/bin/pytest -q $(or $(ARGS),-n 2)

# From the last commit's git URL, by way of a wheel, and run outside the checkout.
test-install:
	set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; $(PYTHON) -m venv "$$work"; cd "$$work"; \
	bin/python -m pip wheel -q --no-deps "git+file://$(CURDIR)@$$(git -C '$(CURDIR)' rev-parse HEAD)"; \
	bin/python -m pip install -q ngca_cli-*.whl; \
	test -f lib/*/site-packages/ngca_cli/py.typed; \
	bin/ngca simulate ring -o ring.parquet; \
	for command in whiten test-gaussian rpca projector-ci; do bin/ngca $$command ring.parquet -q; done

bench: .venv/.bench
	$(BIN)/python -m tests.benchmarks.speed $(ARGS)

quality: .venv/.bench
	$(BIN)/python -m tests.benchmarks.quality $(ARGS)

calibration: .venv/.core
	$(BIN)/python -m tests.calibrate

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@
