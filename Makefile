# Each target sets up what it needs in .venv, and installs again only when pyproject.toml changes.
PYTHON ?= python3
JOBS ?= 2
ARCH := --arch native
BIN := .venv/bin
OLDEST := filelock==3.12.0 gymnasium==1.2.2 numpy==2.0.0 pettingzoo==1.27.0 pillow==10.1.0 platformdirs==4.0.0 rich==13.0.0
# Bytecode is written as modules are first imported: the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE

PYTEST := $(BIN)/python -m pytest -n $(JOBS) --dist worksteal

.PHONY: kernels test test-all test-slow test-bounds test-cuda test-oldest lint wheel demo golden docs site

# The quick tests.
test: kernels
	$(PYTEST) -m "not (slow or bounds or cuda_build or gpu)"

# Every test. Those that need a GPU skip without one. They run the builds that the wheel's test needs anyway.
test-all: ARCH :=
test-all: kernels test-oldest
	$(PYTEST)

test-slow: kernels
	$(PYTEST) -m "slow and not (bounds or cuda_build)"

test-bounds: kernels
	$(PYTEST) -m bounds

test-cuda: kernels
	$(PYTEST) -m "cuda_build or gpu"

# All at once, which is quicker than one batch at a time as the tests come to need them.
kernels: .venv/dev.stamp
	$(BIN)/voxelgym compile $(ARCH)

# The contract tests again, on the oldest core dependencies that are supported. That Gymnasium is the one that RLlib pins.
# The newest versions stay installed beneath them, and name pytest plugins that the oldest lack.
test-oldest: kernels
	$(BIN)/python -m pip install --no-compile --no-deps --upgrade --target .venv/oldest $(OLDEST)
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=.venv/oldest $(BIN)/python -m pytest -p xdist -n $(JOBS) \
		tests/api/test_gym_env.py tests/api/test_gym_vector.py tests/api/test_pettingzoo.py

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Writes to dist/ a wheel that holds the compiled kernels. It has an environment of its own, with CUDA 12's compiler.
wheel: build/wheel-env/stamp
	build/wheel-env/bin/python .ci/build_wheel.py

build/wheel-env/stamp: pyproject.toml
	$(PYTHON) -m venv build/wheel-env
	build/wheel-env/bin/python -m pip install --no-compile -e ".[wheel]"
	touch $@

demo: .venv/video.stamp
	$(BIN)/voxelgym demo

# Rewrites tests/data/golden.json after a deliberate change of the rules.
golden: .venv/dev.stamp
	PYTHONPATH=tests/support $(BIN)/python tests/engine/test_golden.py

# Rewrites the generated tables and the pictures. `python docs/scores.py` measures the scores in them.
docs: .venv/dev.stamp
	$(BIN)/python docs/tables.py
	$(BIN)/python docs/pictures.py

# Builds the manual into site/. A broken link or anchor, or a malformed docstring, fails it.
site: .venv/docs.stamp
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet --conf-dir docs --doctree-dir build/doctrees . site

.venv/%.stamp: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --no-compile -e ".[$*]"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
