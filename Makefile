PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test perf real-data reference reproduction

run: .venv/installed
	$(BIN)/cybercl run --strategy ewc --scenario dos-10

# mypy takes one core, so it runs beside the tests. Those start hundreds of interpreters, and
# without bytecode each would compile cybercl anew.
test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy & \
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal; \
	status=$$?; wait $$! && exit $$status

perf: .venv/installed-dev
	set -e; for area in training streams commands shift ella data; do $(BIN)/python perf/$$area.py; done

# These keep a store and results of their own in WORK, and resume. They download the data, or take
# it from DATA, a folder that may also hold the Infiltration rows and the landmine data.
# BOARDS and STRATEGIES, each a list with spaces, limit `make reference` to a part.
WORK ?= build/reference
FROM := $(if $(DATA),--from "$(DATA)")
INFILTRATION := $(wildcard $(DATA)/cic-ids2018-infiltration/*)
real-data reference reproduction: export CYBERCL_HOME = $(WORK)/home

real-data: .venv/installed
	$(BIN)/cybercl data fetch cic-ids2018-sample android-apigraph netflow-v2-sample cic-ids2017-sample $(FROM)
	$(BIN)/cybercl data fetch ctu-13 --for botnet-2 $(FROM)
	$(if $(INFILTRATION),$(BIN)/cybercl data import cic-ids2018-infiltration $(INFILTRATION) --replace)

reference: real-data
	$(BIN)/python scripts/reference.py $(WORK)/results $(BOARDS) --strategies $(STRATEGIES)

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
