# Both commands make .venv first if it is missing or older than requirements.txt.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-all lint lock

demo: $(READY)
	$(BIN)/ml-lab demo

# Two workers, with one BLAS thread each. nbval needs a notebook's cells to stay on one worker.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadscope
NBVAL := $(PYTEST) --nbval --nbval-current-env
# The slow tests and the notebooks that `make test` runs. `make test-all` runs all the others.
GRADER := $(addprefix tests/end_to_end/,test_lms_round_trip.py test_troublesome_class.py released)
CENTRAL := $(addprefix book/regression/,least_squares.ipynb ridge.ipynb lasso.ipynb posterior.ipynb) \
	$(addprefix book/classification/,logistic.ipynb naive_bayes.ipynb two_routes.ipynb) book/networks/mlp.ipynb

test: $(READY)
	$(PYTEST) -m "not slow"
	$(PYTEST) -m slow --slow $(GRADER)
	$(NBVAL) $(CENTRAL)

test-all: test
	$(PYTEST) -m slow --slow $(addprefix --ignore=,$(GRADER))
	$(NBVAL) book solutions $(addprefix --ignore=,$(CENTRAL))

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Add ARGS=--upgrade to move the pins.
lock:
	echo '-e .[dev]' | uv pip compile - --universal --python-version 3.11 --no-header --no-annotate --quiet -o requirements.txt $(ARGS)

$(READY): requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("ML Lab needs Python 3.11 or later. Try: make PYTHON=python3.11 $(MAKECMDGOALS)")'
	@if command -v uv >/dev/null; then \
		uv venv --quiet --allow-existing --python $(PYTHON) .venv && \
		uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.txt; \
	else \
		echo "Installing into .venv, which takes a few minutes." && $(PYTHON) -m venv .venv && \
		$(BIN)/python -m pip install --quiet -r requirements.txt; \
	fi
	@touch $@
