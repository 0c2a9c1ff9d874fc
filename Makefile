PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint constraints

run: .venv/.run  ## Start the proxy; pass flags with ARGS="--mode observe"
	$(BIN)/toolmend serve $(ARGS)

test: .venv/.dev  ## Run the test suite
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/.dev  ## Lint, check formatting and check types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

constraints:  ## Pin the newest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear .venv-pin
	.venv-pin/bin/pip install -q -e '.[dev]'
	.venv-pin/bin/pip list --format=freeze --exclude toolmend --exclude pip --exclude setuptools > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/.run

.PHONY: demo
demo: .venv/.run  ## Play the 47-retry story, without and with toolmend
	$(BIN)/toolmend demo

.PHONY: test-deploy
test-deploy: .venv/.dev  ## Verify the image, deploy/ and the live view; needs Debian, root and micromamba
	tests/deploy/install-tools all
	TEST_DEPLOY=1 $(BIN)/pytest tests/deploy tests/server/test_live_view.py $(ARGS)
