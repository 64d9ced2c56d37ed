PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --quiet --numprocesses 2 --dist worksteal
# Nothing is compiled at install, which saves minutes, so Python must keep what it compiles on import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: site train test test-checked test-rest test-oldest test-trainers soak speed benchmark ranking docs transcripts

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
	$(MAKE) --no-print-directory --jobs 2 test-checked test-rest

# Bounds checks compile every game again. One process does that, while the other tests run.
RULE_TESTS := tests/games/*/test_*rules.py
test-checked:
	$(BIN)/mypy
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest --quiet tests/contract/test_soak.py $(wildcard $(RULE_TESTS))

test-rest:
	$(PYTEST) --ignore-glob '$(RULE_TESTS)'

# The tests that lean most on our libraries, with each library at the lowest version that pyproject.toml allows.
OLDEST_TESTS := $(patsubst %,tests/contract/test_%.py,batches checkers conventions jax masked pettingzoo text transcripts) \
	$(patsubst %,tests/agents/test_%.py,devices loading sb3_models) tests/benchmark/test_cluster.py \
	tests/benchmark/test_report.py tests/ranking/test_statistics.py tests/recording \
	tests/engine/test_kernel_cache.py tests/rendering/test_render_modes.py tests/training/test_ladders.py
# Two versions of Numba would overwrite each other's cache.
OLDEST_PYTEST := NUMBA_CACHE_DIR=$(CURDIR)/.venvs/oldest/numba .venvs/oldest/bin/python -m pytest --quiet
test-oldest: .venvs/oldest/.installed
	$(OLDEST_PYTEST) $(OLDEST_TESTS)
	$(OLDEST_PYTEST) tests/trainers/test_tianshou.py -k "not example"

.venvs/oldest/.installed: pyproject.toml tests/support/floors.py
	$(PYTHON) -m venv $(@D)
	$(PYTHON) tests/support/floors.py > $(@D)/floors.txt
	$(@D)/bin/python -m pip install --quiet --no-compile --constraint $(@D)/floors.txt \
		--editable ".[train,pettingzoo,render,datasets,ray,jax,tianshou]" hypothesis moviepy pytest
	touch $@

# Each trainer has an environment of its own, since their requirements clash. `make test-rllib` tests one.
TRAINERS := gymnax jax layers pyddm rllib supersuit tianshou torchrl trl
NEEDS_gymnax := ".[gymnax]"
NEEDS_jax := ".[jax]" optax
NEEDS_layers := ".[train]" mambapy transformers
NEEDS_pyddm := . pandas pyddm
NEEDS_rllib := . "ray[rllib]" torch
NEEDS_supersuit := ".[pettingzoo]" stable-baselines3 supersuit
NEEDS_tianshou := ".[tianshou]"
NEEDS_torchrl := . torchrl
NEEDS_trl := ".[inspect]" torch trl
.PHONY: $(TRAINERS:%=test-%)

test-trainers: $(TRAINERS:%=test-%)

$(TRAINERS:%=test-%): test-%: .venvs/%/.installed
	.venvs/$*/bin/python -m pytest --quiet --capture=no tests/trainers/test_$*.py

# gymnax and RLlib need an older Gymnasium, and Tianshou needs an older filelock.
$(TRAINERS:%=.venvs/%/.installed): .venvs/%/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(@D)
	grep -v -E '^($(if $(filter gymnax rllib,$*),gymnasium|)filelock)=' constraints.txt > $(@D)/constraints.txt
	$(@D)/bin/python -m pip install --quiet --no-compile --constraint $(@D)/constraints.txt \
		--editable $(NEEDS_$*) hypothesis pytest
	touch $@

soak: .venv/.installed
	NUMBA_BOUNDSCHECK=1 $(PYTEST) tests/contract/test_soak.py --soak-steps 10000000

speed: .venv/.installed
	$(INSTALL) ".[peers]"
	$(BIN)/card-envs speed

benchmark: .venv/.installed
	$(BIN)/card-envs benchmark tuning --out results/tuning
	$(BIN)/card-envs benchmark full --out results/benchmark
	$(BIN)/card-envs benchmark long --out results/long
	$(BIN)/card-envs benchmark cores --out results/cores
	$(BIN)/card-envs benchmark defaults --out results/defaults
	$(BIN)/card-envs benchmark ingredients --out results/ingredients

# Trains our models again, and puts their results in the package. WITH adds flags, such as --rewards.
# `make ranking MODELS='$(SIZES)'` trains their other sizes.
BUDGET ?= quick
MODELS ?= none gru lstm mingru lru linear delta transformer rotary mamba2 gla deltaproduct mlstm hybrid
SIZES = $(shell $(PYTHON) -c "import shlex, tomllib; \
	print(shlex.join(tomllib.load(open('experiments/card_experiments/ranking/protocol.toml', 'rb'))['sizes']))")
ranking: .venv/.installed
	$(BIN)/card-envs rank $(MODELS) --retrain $(if $(filter quick,$(BUDGET)),--quick) $(WITH) --out runs/ours-$(BUDGET)
	$(BIN)/python -m card_experiments.ranking.published runs/ours-$(BUDGET)/ranking.json

docs: .venv/.installed
	PYTHONPATH=tests $(BIN)/python -m support.doc_tables
	PYTHONPATH=tests $(BIN)/python -m support.doc_pictures

# The manual as a web site, in site/. Any warning fails it.
site: .venv/.installed
	$(BIN)/mkdocs build --strict

transcripts: .venv/.installed
	PYTHONPATH=tests $(BIN)/python -m support.transcripts
