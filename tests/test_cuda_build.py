"""What can be shown about CUDA with no GPU."""

import re

import pytest
from scenes import make_vec

from voxelgym.backends.base import kernels_of
from voxelgym.backends.launch_shapes import SHAPES
from voxelgym.sensors.catalogue import SENSORS
from voxelgym.tasks.prefetching import prefetch_worlds

HOPPER = (9, 0)


@pytest.fixture(scope="module")
def compiler():
    pytest.importorskip("numba_cuda", reason="numba-cuda is not installed")
    from voxelgym.jit import cuda

    return cuda


def test_every_kernel_compiles_and_links_with_each_operation_rounded(compiler):
    """One test for all of them, since they share the functions that take the time to compile."""
    rounded = 0
    for kernel, shape in SHAPES.items():
        ptx = compiler.compile_ptx(kernel, HOPPER)
        assert re.findall(r"\b(?:fma|mad)\.[\w.]*f(?:32|64)\b", ptx) == [], kernel.__name__
        assert re.findall(r"\b(?:mul|add|sub)\.f64\b", ptx) == [], kernel.__name__
        assert compiler.link(ptx, HOPPER, shape.registers).startswith(b"\x7fELF"), kernel.__name__
        rounded += ptx.count("mul.rn.f64")
    assert rounded > 0


def test_one_process_can_compile_for_two_kinds_of_gpu(compiler):
    kernel = next(kernel for kernel in SHAPES if kernel.__name__ == "assign_slots")
    for capability in (HOPPER, (8, 0)):
        assert ".target sm_{}{}".format(*capability) in compiler.compile_ptx(kernel, capability)


def test_every_kernel_of_a_step_has_a_launch_shape():
    on_the_cpu = set(kernels_of(make_vec("Sandbox", 1, obs=list(SENSORS))._batch._step_plan))
    assert on_the_cpu - SHAPES.keys() == {prefetch_worlds}


def test_asking_for_a_gpu_that_is_not_there_says_what_to_do(compiler, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("torch").cuda, "is_available", lambda: False)
    with pytest.raises(RuntimeError, match=r'CUDA is not available.*device="cpu"'):
        make_vec("Gather", 2, device="cuda")
