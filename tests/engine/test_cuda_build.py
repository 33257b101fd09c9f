"""What can be shown about CUDA with no GPU."""

import re

import pytest
from scenes import make_vec

from voxelgym.backends.base import kernels_of
from voxelgym.backends.launch_shapes import SHAPES
from voxelgym.jit.build import machine_code
from voxelgym.jit.dependencies import reached
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.language import NEVER_INLINED
from voxelgym.sensors.registry import SENSORS
from voxelgym.tasks.prefetching import prefetch_worlds

HOPPER = (9, 0)


@pytest.fixture
def compiler():
    pytest.importorskip("cuda.bindings", reason="no CUDA extra is installed")


def build(kernels, capability):
    """The PTX and the cubin of each kernel."""
    targets = {kernel: SHAPES[kernel].target(capability) for kernel in kernels}
    pairs = [(KernelJob(kernel, gpu.as_ptx()), KernelJob(kernel, gpu)) for kernel, gpu in targets.items()]
    code = machine_code([job for pair in pairs for job in pair], exact=True)
    return [(code[ptx].decode(), code[cubin]) for ptx, cubin in pairs]


@pytest.mark.cuda_build
def test_every_kernel_compiles_and_links_with_each_operation_rounded(compiler):
    rounded = 0
    for kernel, (ptx, cubin) in zip(SHAPES, build(SHAPES, HOPPER), strict=True):
        assert re.findall(r"\b(?:fma|mad)\.[\w.]*f(?:32|64)\b", ptx) == [], kernel.__name__
        assert re.findall(r"\b(?:mul|add|sub)\.f(?:32|64)\b|\.approx|\.ftz", ptx) == [], kernel.__name__
        assert f".maxnreg {SHAPES[kernel].registers}" in ptx and cubin.startswith(b"\x7fELF"), kernel.__name__
        assert not any(re.search(rf"^\.func.* {name}_\w{{8}}\(", ptx, re.M) for name in SHAPES[kernel].inlined)
        rounded += ptx.count("mul.rn.f64")
    assert rounded > 0


def test_one_process_can_compile_for_two_kinds_of_gpu(compiler):
    kernel = next(kernel for kernel in SHAPES if kernel.__name__ == "assign_slots")
    (ptx, hopper), (same_ptx, ampere) = (build([kernel], capability)[0] for capability in (HOPPER, (8, 0)))
    assert ptx == same_ptx and b"sm_90" in hopper and b"sm_80" in ampere


def test_a_shape_inlines_only_rare_rules_that_its_kernel_reaches():
    for kernel, shape in SHAPES.items():
        assert set(shape.inlined) <= {rule.__name__ for rule in NEVER_INLINED.intersection(reached(kernel))}


def test_every_kernel_of_a_step_has_a_launch_shape():
    on_the_cpu = set(kernels_of(make_vec("Sandbox", 2, obs=list(SENSORS))._batch.plans.step))
    assert on_the_cpu - SHAPES.keys() == {prefetch_worlds}


def test_asking_for_a_gpu_that_is_not_there_says_what_to_do(compiler, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("torch").cuda, "is_available", lambda: False)
    with pytest.raises(RuntimeError, match=r'CUDA is not available.*device="cpu"'):
        make_vec("Gather", 2, device="cuda")
