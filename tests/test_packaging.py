"""What is installed, and what importing it costs."""

import re
import shutil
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


def test_the_wheel_runs_the_readme_beside_a_users_own_modules(tmp_path):
    source, site, home = (tmp_path / name for name in ("source", "site", "home"))
    for folder in ("voxelgym", "envs", "agents", "configs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run_python("from setuptools import build_meta; build_meta.build_wheel('dist')", source)
    shutil.unpack_archive(next(source.glob("dist/*.whl")), site, "zip")
    for data in (path for suffix in ("toml", "glsl") for path in (source / "voxelgym").rglob(f"*.{suffix}")):
        assert (site / data.relative_to(source)).is_file()
    assert 0 < (site / "voxelgym_agents/pretrained/diamond-ppo.safetensors").stat().st_size < 5e6
    home.mkdir()
    for name in ("envs", "agents", "configs"):
        (home / f"{name}.py").write_text("raise SystemExit('a module of the user was imported')")
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL))
    code += (
        "import voxelgym, voxelgym_agents, voxelgym_configs, voxelgym_envs as e\nprint(voxelgym.__file__, e.__file__)"
    )
    assert all(path.startswith(str(site)) for path in run_python(code, home, PYTHONPATH=site).stdout.split())
