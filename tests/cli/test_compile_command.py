"""`voxelgym compile`, on the smallest kernel."""

import json

import pytest
from scenes import run_python

PROGRAM = """
    import sys
    from voxelgym.cli import compile, main

    compile.CPU_KERNELS = compile.CUDA_KERNELS = [one for one in compile.CUDA_KERNELS if one.__name__ == "switch_tasks"]
    for _ in range(2):
        main(["compile", "--json", *{}])
        print(",")
    print(int("torch" in sys.modules))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "targets"),
    [
        ("--arch x86-64-v3 native", ["x86-64-v3", "cpu"]),
        ("--device cuda --arch sm_90,8.6 --arch 120", ["sm_90", "sm_86", "sm_120"]),
    ],
)
def test_it_fills_the_cache_once_with_no_gpu(words, targets, tmp_path):
    if "cuda" in words:
        pytest.importorskip("cuda.bindings", reason="no CUDA extra is installed")
    printed = run_python(PROGRAM.format(words.split()), VOXELGYM_CACHE_DIR=tmp_path).stdout
    first, second, loaded_torch = json.loads(f"[{printed}]")
    assert (first["targets"], first["compiled"], first["cached"]) == (targets, len(targets), 0)
    assert (second["compiled"], second["cached"], loaded_torch) == (0, len(targets), 0)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--device tpu", "Unknown device"),
        ("--arch sm_90", "Unknown CPU architecture"),
        ("--device cuda --arch hopper", "such as sm_90"),
        ("--device cuda --arch 6.1", "too old"),
    ],
)
def test_bad_flags_are_refused(words, said, capsys):
    from voxelgym.cli import main

    if "cuda" in words:
        pytest.importorskip("cuda.bindings", reason="no CUDA extra is installed")
    assert main(["compile", *words.split()]) == 1 and said in capsys.readouterr().err
