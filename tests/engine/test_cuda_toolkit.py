"""A GPU, driver or toolkit that cannot work is named. The GPU and the driver are mocks; the compiler is real."""

import re

import pytest
from scenes import make_vec, run_python

pytest.importorskip("cuda.bindings", reason="no CUDA extra is installed")
torch = pytest.importorskip("torch")

from voxelgym.backends import cuda_driver, cuda_toolkit  # noqa: E402
from voxelgym.cli import doctor  # noqa: E402
from voxelgym.jit import cuda as compiler  # noqa: E402
from voxelgym.jit import shipped  # noqa: E402
from voxelgym.jit.jobs import KernelJob  # noqa: E402
from voxelgym.jit.targets import Gpu  # noqa: E402
from voxelgym.tasks.stepping import open_steps  # noqa: E402


@pytest.fixture
def machine(monkeypatch):
    def pretend(capability=(9, 0), driver=13000, toolkit=13000, torch_cuda="12.8", available=True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
        monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.version, "cuda", torch_cuda)
        monkeypatch.setattr(cuda_driver.driver, "cuDriverGetVersion", lambda: (0, driver))
        monkeypatch.setattr(cuda_driver.driver, "CUDA_VERSION", toolkit)

    compiler.tool_versions.cache_clear()
    yield pretend
    compiler.tool_versions.cache_clear()


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ({"capability": (6, 1)}, r"GPU is too old: cuda:0 has compute capability 6\.1.*7\.5 or later"),
        ({"capability": (6, 0), "toolkit": 12090}, r"GPU is too old.*6\.0"),
        ({"capability": (7, 0)}, r"GPU is too old.*\[cuda12\]"),
        ({"driver": 12040}, r"driver is too old: it supports CUDA 12\.4.*CUDA 13.*\[cuda12\]"),
        ({"driver": 11080, "toolkit": 12090}, r"CUDA 11\.8.*Update the driver\."),
        ({"driver": 12040, "toolkit": 12090, "torch_cuda": "13.0", "available": False}, "driver is too old"),
        ({"driver": 0, "available": False}, "no GPU or driver"),
    ],
)
def test_the_env_and_the_doctor_say_what_is_wrong(machine, facts, said):
    machine(**facts)
    with pytest.raises(RuntimeError, match=said) as caught:
        make_vec("Gather", 2, device="cuda")
    assert 'device="cpu"' in str(caught.value) and "\n" not in str(caught.value)
    assert re.search(said, doctor._outcome(doctor._check_cuda, "")["detail"])


@pytest.mark.parametrize(
    ("capability", "toolkit", "driver"), [((7, 5), 13050, 13000), ((12, 0), 12090, 13000), ((7, 0), 12090, 12020)]
)
def test_what_can_work_is_accepted(machine, capability, toolkit, driver):
    machine(driver=driver, toolkit=toolkit)
    assert cuda_toolkit.check_gpu("cuda:0", capability) is cuda_toolkit.check_driver("12.8") is None


def test_a_gpu_that_is_newer_than_the_toolkit_gets_ptx():
    assert cuda_toolkit.job_for(open_steps, (9, 0), (13, 0)).target.label == "sm_90"
    assert cuda_toolkit.job_for(open_steps, (99, 0), (20, 0)).target.label == "compute_75"


@pytest.mark.parametrize(
    ("capability", "driver", "labels"),
    [
        ((9, 0), (13, 0), ["sm_90", "compute_75"]),
        ((8, 9), (12, 4), ["sm_80"]),
        ((12, 1), (12, 9), ["sm_120", "compute_75"]),
        ((11, 0), (13, 0), ["compute_75"]),
        ((11, 0), (12, 8), []),
        ((7, 0), (12, 9), []),
        ((9, 0), (11, 8), []),
    ],
)
def test_which_of_a_wheels_code_a_gpu_and_its_driver_can_load(monkeypatch, capability, driver, labels):
    monkeypatch.setattr(shipped, "manifest", lambda: {"cuda": [12, 9]})
    paths = shipped.candidates(KernelJob(open_steps, Gpu(capability, 64)), driver)
    assert [path.name.split("-")[1] for path in paths] == labels


def test_the_cache_key_changes_with_the_compiler_and_the_linker(machine, monkeypatch):
    job = KernelJob(open_steps, Gpu((9, 0), 64))
    first = job.entry
    assert re.search(rb"release \d+\.\d+, V\d+\.\d+\.\d+", compiler.tool_versions()[0])
    compiler.tool_versions.cache_clear()
    assert job.entry == first
    monkeypatch.setattr("cuda.bindings.nvjitlink.version", lambda: (99, 0))
    compiler.tool_versions.cache_clear()
    assert job.entry != first


def test_the_cache_key_is_made_without_numba():
    code = """
        import sys
        from voxelgym.jit.cuda import tool_versions

        tool_versions()
        print("numba" in sys.modules)
    """
    assert run_python(code).stdout.strip() == "False"


def test_a_missing_compiler_library_names_the_extra(machine, monkeypatch):
    def fail():
        raise RuntimeError("Failure finding libnvvm.so\nNo such file")

    monkeypatch.setattr("cuda.bindings.nvvm.version", fail)
    with pytest.raises(ImportError, match=r"\(Failure finding libnvvm\.so\).*\[cuda12\]"):
        KernelJob(open_steps, Gpu((8, 7), 64)).entry  # noqa: B018
