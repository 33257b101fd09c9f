"""What is installed, and what importing it costs."""

import tomllib

from scenes import ROOT, run_python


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
