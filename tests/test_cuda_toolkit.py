"""A GPU, driver or toolkit that cannot work is named. The GPU and the driver are mocks; the compiler is real."""

import re
import sys

import pytest
from scenes import make_vec, run_python

pytest.importorskip("numba_cuda", reason="numba-cuda is not installed")
torch = pytest.importorskip("torch")

from voxelgym.backends import cuda, cuda_toolkit  # noqa: E402
from voxelgym.cli import doctor  # noqa: E402
from voxelgym.tasks.stepping import open_steps  # noqa: E402


@pytest.fixture
def machine(monkeypatch):
    def pretend(capability=(9, 0), driver=13000, toolkit=13000, torch_cuda="12.8", available=True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
        monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.version, "cuda", torch_cuda)
        monkeypatch.setattr(cuda.driver, "cuDriverGetVersion", lambda: (0, driver))
        monkeypatch.setattr(cuda.driver, "CUDA_VERSION", toolkit)

    cuda_toolkit.compiler_versions.cache_clear()
    yield pretend
    cuda_toolkit.compiler_versions.cache_clear()


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ({"capability": (6, 1)}, r"GPU is too old: cuda:0 has compute capability 6\.1.*7\.5 or later"),
        ({"capability": (6, 0), "toolkit": 12090}, r"GPU is too old.*6\.0"),
        ({"capability": (7, 0)}, r"GPU is too old.*\[cuda12\]"),
        ({"capability": (99, 0)}, r"GPU is newer than.*CUDA 13.*99\.0.*Upgrade"),
        ({"capability": (99, 0), "toolkit": 12090}, r"GPU is newer than.*CUDA 12.*\[cuda13\]"),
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
def test_what_can_work_is_accepted(machine, monkeypatch, capability, toolkit, driver):
    machine(driver=driver, toolkit=toolkit)
    if capability == (7, 0):  # which only CUDA 12's compiler knows
        monkeypatch.setattr(cuda_toolkit, "_empty_ptx", lambda _: "PTX")
    cuda_toolkit.check_gpu(0, capability)
    cuda_toolkit.check_driver("12.8")


def test_the_cache_key_changes_with_the_compiler_and_the_linker(machine, monkeypatch):
    monkeypatch.setattr(cuda.cache, "fetch", lambda kernel, target, details, build: repr(details))

    def key():
        cuda_toolkit.compiler_versions.cache_clear()
        return cuda.machine_code(open_steps, (9, 0))

    first = key()
    assert key() == first and re.search(r"release \d+\.\d+, V\d+\.\d+\.\d+", first)
    monkeypatch.setattr("cuda.bindings.nvjitlink.version", lambda: (99, 0))
    assert key() != first


def test_the_cache_key_is_made_without_numba():
    code = """
        import sys
        from voxelgym.backends.cuda_toolkit import compiler_versions

        compiler_versions((9, 0))
        print("numba" in sys.modules)
    """
    assert run_python(code).stdout.strip() == "False"


def test_a_missing_compiler_library_names_the_extra(machine, monkeypatch):
    def fail():
        raise RuntimeError("Failure finding libnvvm.so\nNo such file")

    machine(capability=(98, 0), toolkit=12090)
    monkeypatch.setattr("cuda.bindings.nvvm.version", fail)
    with pytest.raises(ImportError, match=r"\(Failure finding libnvvm\.so\).*\[cuda12\]"):
        make_vec("Gather", 2, device="cuda")


def test_a_compiler_package_that_does_not_import_is_named(monkeypatch):
    monkeypatch.setattr(cuda.cache, "fetch", lambda kernel, target, details, build: build(kernel))
    monkeypatch.setitem(sys.modules, "cuda.core", None)
    with pytest.raises(ImportError, match=r"needs cuda\.core"):
        cuda.machine_code(open_steps, (9, 0))
