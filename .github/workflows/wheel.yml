name: Wheel

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make wheel
      - name: Check that a fresh install steps without compiling
        working-directory: ${{ runner.temp }}
        env:
          VOXELGYM_CACHE_DIR: ${{ runner.temp }}/cache
        run: |
          python -m venv fresh
          fresh/bin/pip install "$GITHUB_WORKSPACE"/dist/*.whl
          fresh/bin/voxelgym doctor
          test -z "$(find cache -name '*.bin')"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
