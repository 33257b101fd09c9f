"""The dependencies that are declared, and what happens when an optional one is missing or broken."""

import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from scenes import ROOT, run_python

from voxelgym.errors import require

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def declared(extra=None):
    lines = PROJECT["optional-dependencies"][extra] if extra else PROJECT["dependencies"]
    return {requirement.name: requirement for requirement in map(Requirement, lines)}


@pytest.mark.parametrize("name", ["numba", "llvmlite"])
def test_the_compiler_is_held_at_the_minor_version_under_test(name):
    major, minor = map(int, metadata.version(name).split(".")[:2])
    allowed = declared()[name].specifier
    assert [f"{major}.{minor + step}.1" in allowed for step in (-1, 0, 1)] == [False, True, False]


@pytest.mark.parametrize(
    ("extra", "major"),
    [("cuda12", 12), ("cuda13", 13), ("jax-cuda12", 12), ("jax-cuda13", 13), ("wheel", 12), ("dev", 13)],
)
def test_the_cuda_packages_are_of_one_major_version(extra, major):
    for name in ("cuda-bindings", "cuda-toolkit"):
        (allowed,) = declared(extra)[name].specifier.filter(["11.8", "12.9.4", "13.0.3", "14.0"])
        assert allowed.startswith(f"{major}.")


@pytest.mark.parametrize(
    ("system", "machine", "installed"),
    [("linux", "x86_64", True), ("darwin", "arm64", True), ("win32", "AMD64", True), ("linux", "aarch64", False)],
)
def test_moderngl_is_installed_only_where_it_has_a_wheel(system, machine, installed):
    assert declared()["moderngl"].marker.evaluate({"sys_platform": system, "platform_machine": machine}) == installed
    assert declared("gl")["moderngl"].marker is None


@pytest.mark.parametrize("module", ["absent_package", "absent_package.part", "json.absent_part"])
def test_a_missing_module_names_its_extra(module):
    with pytest.raises(ImportError) as caught:
        require(module, "Video", "video")
    assert str(caught.value) == f"Video needs {module}: install voxelgym with its [video] extra."


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise ImportError('needs bindings 2,\\nnot 1')", "ImportError: needs bindings 2, not 1"),
        ("import broken", "No module named 'broken'"),
        ("from broken_package import part", "cannot import name 'part'"),
        ("raise OSError('libx.so: no such file')", "OSError: libx.so"),
        ("import math; math.trapz", "AttributeError"),
    ],
)
def test_a_broken_module_shows_the_cause_in_one_line(tmp_path, monkeypatch, source, cause):
    (tmp_path / "broken_package.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match="failed to import") as caught:
        require("broken_package", "Video", "video")
    (line,) = str(caught.value).splitlines()
    assert cause in line and "[video]" in line and caught.value.__cause__


@pytest.mark.slow
def test_without_moderngl_the_ray_caster_draws_and_gl_names_its_extra(tmp_path):
    code = f"""
        import sys, pytest

        sys.modules["moderngl"] = sys.modules["glcontext"] = None
        import scenes, voxelgym
        from voxelgym.cli import doctor, main

        env = scenes.make("Gather", render_mode="rgb_array", render_size=150)
        env.reset(seed=0)
        assert env.render().mean() > 20
        assert voxelgym.record("Gather", r"{tmp_path}/a.gif", steps=1, size=32)["renderer"] == "raycast"
        assert main(["demo", "--steps", "2", "--size", "32", "--num-envs", "1", "--out", r"{tmp_path}/b.mp4"]) == 0
        with pytest.raises(ImportError, match=r"its .gl. extra"):
            scenes.make("Gather", obs="rgb", renderer="gl")
        assert "[gl]" in doctor._outcome(doctor._check_gl, "")["detail"]
        assert main(["play", "--draw-with", "gl"]) == 1
    """
    said = run_python(code, SDL_VIDEODRIVER="dummy").stderr
    assert said.count("[gl] extra") == 2 and "libegl1" not in said
