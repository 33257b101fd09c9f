"""What is installed, and what importing it costs."""

import importlib.util
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from scenes import ROOT, TESTS, run_python

from voxelgym.jit.targets import general_cpus, host_cpu


@pytest.mark.slow
def test_importing_loads_neither_numba_nor_torch_and_compiles_nothing(tmp_path):
    code = "import sys, voxelgym; print(sorted({'numba', 'torch', 'moderngl', 'av'} & sys.modules.keys()))"
    done = run_python(code, tmp_path, VOXELGYM_CACHE_DIR=tmp_path / "cache")
    assert (done.stdout.strip(), done.stderr) == ("[]", "") and not list(tmp_path.rglob("*.bin"))


def test_the_package_list_matches_the_folders():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join((package, *path.parent.relative_to(ROOT / folder).parts))
        for package, folder in settings["package-dir"].items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert sorted(settings["packages"]) == sorted(found)
    assert all(name.startswith("voxelgym") for name in found), "users have their own `envs` and `agents`"


def test_a_missing_extra_is_named(tmp_path):
    code = """
        import sys, voxelgym

        sys.modules["torch"] = None
        try:
            voxelgym.VoxelVectorEnv(device="cuda")
        except ImportError as error:
            print(error)
    """
    (line,) = run_python(code, tmp_path).stdout.splitlines()
    assert "torch" in line and "[cuda12]" in line


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel, unpacked, with code for the CPU and for one kind of GPU."""
    folder, gpus = tmp_path_factory.mktemp("wheel"), ["90"] * bool(importlib.util.find_spec("cuda"))
    subprocess.run([sys.executable, ROOT / ".ci/build_wheel.py", "--out", folder, "--arch", *gpus], check=True)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder / "site", "zip")
    return folder / "site"


@pytest.mark.slow
def test_the_wheels_kernels_give_the_golden_hashes_without_a_compiler(site, tmp_path):
    if not general_cpus(host_cpu()):
        pytest.skip("a wheel holds no code for this processor")
    code = f"""
        import json, sys, warnings
        sys.path += [{str(TESTS / "support")!r}, {str(TESTS / "engine")!r}]
        sys.modules["numba"] = None
        import test_golden
        from voxelgym.cli import doctor
        from voxelgym.jit import shipped

        warnings.filterwarnings("ignore", ".*Sandbox-v0 is out of date")  # Gymnasium's, as there is a v1
        levels = shipped.general_cpus
        shipped.general_cpus = lambda host: levels(host)[LEVEL:]
        golden = json.loads(test_golden.GOLDEN.read_text())
        assert all(test_golden.digest(test_golden.CASES[name]) == golden[name] for name in ("Busy", "Diamond", "Arena"))
        assert test_golden.sensor_digests().items() <= golden["sensors"].items()
        print(*doctor._kernel_origins(False)["cpu"])
    """
    for place, level in enumerate(general_cpus(host_cpu())):
        done = run_python(code.replace("LEVEL", str(place)), tmp_path, PYTHONPATH=site, VOXELGYM_CACHE_DIR=tmp_path)
        assert (done.stdout, done.stderr) == (f"prebuilt in the wheel ({level.name})\n", "")


@pytest.mark.slow
def test_the_wheel_runs_the_readme_beside_a_users_own_modules(site, tmp_path):
    home = tmp_path / "home"
    for data in (path for suffix in ("toml", "glsl") for path in (ROOT / "voxelgym").rglob(f"*.{suffix}")):
        assert (site / data.relative_to(ROOT)).is_file()
    assert 0 < (site / "voxelgym_agents/pretrained/diamond-ppo.safetensors").stat().st_size < 5e6
    assert 0 < (site / "voxelgym_agents/pretrained/diamond-pixels-ppo.safetensors").stat().st_size < 7e6
    home.mkdir()
    for name in ("envs", "agents", "configs"):
        (home / f"{name}.py").write_text("raise SystemExit('a module of the user was imported')")
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL))
    code += (
        "import voxelgym, voxelgym_agents, voxelgym_configs, voxelgym_envs as e\nprint(voxelgym.__file__, e.__file__)"
    )
    assert all(path.startswith(str(site)) for path in run_python(code, home, PYTHONPATH=site).stdout.split())
