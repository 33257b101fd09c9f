name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # PyPI's torch is a CUDA build of several GB. It works, but the CPU build installs far sooner: set the repository
  # variable TORCH_CPU_INDEX to PyTorch's index of those, and pip prefers it.
  PIP_EXTRA_INDEX_URL: ${{ vars.TORCH_CPU_INDEX }}
  PIP_NO_CACHE_DIR: "1" # or the disk would hold that build twice
  VOXELGYM_TEST_REFERENCE: "" # the reference data is not in the repository, so its tests skip here

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        stage: [lint, fast, slow, bounds, cuda, oldest]
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run ${{ matrix.stage }}

  # The simulator on the other systems: it must compile there, use threads, and give the golden hashes.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-14, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -e . pytest
      - run: python -m voxelgym doctor
      - run: python -m pytest tests/engine/test_golden.py tests/engine/test_determinism.py tests/engine/test_packets.py
