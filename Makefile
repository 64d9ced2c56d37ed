PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --quiet --numprocesses 2 --dist worksteal

.PHONY: train test soak speed benchmark ranking docs transcripts

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) ".[dev]"
	touch $@

# Each run gets a folder of its own, so that a second `make train` overwrites nothing.
train: .venv/.installed
	$(BIN)/card-envs train ConcentrationStudy --out runs/ConcentrationStudy-$$(date +%Y%m%d-%H%M%S)

test: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(PYTEST)
	NUMBA_BOUNDSCHECK=1 $(PYTEST) tests/contract/test_soak.py $(wildcard tests/games/*/test_*rules.py)

soak: .venv/.installed
	NUMBA_BOUNDSCHECK=1 $(PYTEST) tests/contract/test_soak.py --soak-steps 10000000

speed: .venv/.installed
	$(INSTALL) ".[peers]"
	$(BIN)/card-envs speed

benchmark: .venv/.installed
	$(BIN)/card-envs benchmark full --out results/benchmark
	$(BIN)/card-envs benchmark cores --out results/cores

# Trains our cores again, and puts their results in the package. `make ranking BUDGET=full` takes hours.
BUDGET ?= quick
ranking: .venv/.installed
	$(BIN)/card-envs rank none gru lstm mingru lru linear delta transformer --retrain \
		$(if $(filter quick,$(BUDGET)),--quick) --out runs/rank-$(BUDGET)
	$(BIN)/python -m card_experiments.ranking.published $(BUDGET) runs/rank-$(BUDGET)

docs: .venv/.installed
	PYTHONPATH=tests $(BIN)/python -m support.doc_tables

transcripts: .venv/.installed
	PYTHONPATH=tests $(BIN)/python -m support.transcripts
