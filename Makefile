PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test perf real-data reference reproduction

run: .venv/installed
	$(BIN)/cybercl run --strategy ewc --scenario dos-10

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

perf: .venv/installed-dev
	set -e; for area in training commands shift ella data; do $(BIN)/python perf/$$area.py; done

# These take DATA, a folder of real flows, and keep a store and results of their own in WORK.
WORK ?= build/reference
BOARDS := all-20 all-20-drift all-20-few all-20-rare all-20-types botnet-2 botnet-timeline \
	dos-10 dos-mix-10 infil-8
real-data reference reproduction: export CYBERCL_HOME = $(WORK)/home

real-data: .venv/installed
	$(if $(DATA),,$(error Give DATA=FOLDER, as CONTRIBUTING.md describes))
	$(BIN)/cybercl data fetch cic-ids2018-sample --from "$(DATA)"
	$(BIN)/cybercl data fetch ctu-13 --for botnet-2 --from "$(DATA)"
	$(BIN)/cybercl data import cic-ids2018-infiltration "$(DATA)"/cic-ids2018-infiltration/* --replace

reference: real-data
	$(BIN)/cybercl run --out $(WORK)/results
	$(BIN)/cybercl submit --author "The cybercl contributors" --out $(WORK)/results
	$(BIN)/cybercl verify leaderboard/submissions --record
	set -e; for name in $(BOARDS); do $(BIN)/cybercl shift --scenario $$name --out $(WORK)/results; done
	mkdir -p leaderboard/shift
	cp $(WORK)/results/shift/*.json leaderboard/shift/
	$(BIN)/cybercl leaderboard leaderboard --readme

reproduction: real-data
	$(BIN)/python scripts/reproduce.py $(WORK)/results "$(DATA)/landmine/landminedata.mat"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e ".[dev]"
	touch $@ .venv/installed
