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

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      # PyPI's torch is a CUDA build of several GB. It works, but the CPU build installs far sooner: set the repository
      # variable TORCH_CPU_INDEX to PyTorch's index of those, and pip prefers it.
      PIP_EXTRA_INDEX_URL: ${{ vars.TORCH_CPU_INDEX }}
      PIP_NO_CACHE_DIR: "1" # or the disk would hold that build twice
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run
