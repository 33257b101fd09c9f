"""The disk cache of kernels, tried on one tiny kernel in a scratch copy of the package."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from scenes import ROOT, make_vec, run_python

MODULES = {
    "tiny_constant": "FACTOR = 3\n",
    "tiny_helper": """
from voxelgym.jit import rule
from voxelgym.tiny_constant import FACTOR


@rule
def scaled(value: int) -> int:
    return FACTOR * value + 1
""",
    "tiny": """
from voxelgym.jit import Struct, i64, rule, struct
from voxelgym.tiny_helper import scaled


@struct
class Cell(Struct):
    value: i64


@rule
def tiny(cell: Cell) -> None:
    cell.value = scaled(cell.value)
""",
}
PROGRAM = """
    from voxelgym.jit import native
    from voxelgym.tiny import Cell, tiny

    cell = Cell(10)
    native.load(tiny)(cell)
    print(cell.value)
"""


class Install:
    def __init__(self, folder):
        self.site, self.cache = folder / "site", folder / "cache"
        shutil.copytree(ROOT / "voxelgym", self.site / "voxelgym", ignore=shutil.ignore_patterns("__pycache__"))
        for name, source in MODULES.items():
            self.module(name).write_text(source)

    def module(self, name):
        return self.site / "voxelgym" / f"{name}.py"

    def edit(self, name, old, new):
        self.module(name).write_text(self.module(name).read_text().replace(old, new))

    def run(self, **variables):
        """The kernel's result, and whether it had to be compiled."""
        variables = {"VOXELGYM_CACHE_DIR": self.cache, "PYTHONDONTWRITEBYTECODE": 1} | variables
        self.last = done = run_python(PROGRAM, self.site, **variables)
        return int(done.stdout), "compiling tiny" in done.stderr


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_edit_recompiles_only_what_it_touches(install):
    assert install.run() == (31, True)
    install.edit("sensors/voxels", '"""The', '"""Edited. The')
    assert install.run() == (31, False)
    install.edit("tiny_helper", "+ 1", "+ 2")
    assert install.run() == (32, True)
    install.edit("tiny_constant", "3", "4")
    assert install.run() == (42, True)


def test_processes_that_fill_an_empty_cache_together(install):
    with ThreadPoolExecutor(4) as pool:
        assert [value for value, _ in pool.map(lambda _: install.run(), range(4))] == [31] * 4
    assert install.run() == (31, False) and len(list(install.cache.glob("*.bin"))) == 1


def test_a_damaged_entry_is_compiled_again(install):
    install.run()
    (entry,) = install.cache.glob("*.bin")
    for damage in (lambda data: data[: len(data) // 2], lambda data: data[:-1] + bytes([data[-1] ^ 1])):
        entry.write_bytes(damage(entry.read_bytes()))
        assert install.run() == (31, True)
    assert install.run() == (31, False)


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="it relies on POSIX folders")
def test_a_read_only_install_with_no_writable_home(install, tmp_path):
    """Root ignores permissions, so the unwritable folders are paths beneath a file, and the install is compared."""
    (tmp_path / "file").touch()
    (tmp_path / "temporary").mkdir()
    variables = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "VOXELGYM_CACHE_DIR"), tmp_path / "file" / "folder")
    variables["TMPDIR"] = tmp_path / "temporary"
    before = sorted(install.site.rglob("*"))
    assert [install.run(**variables) for _ in range(2)] == [(31, True), (31, False)]
    (fallback,) = variables["TMPDIR"].iterdir()
    shutil.rmtree(fallback)
    fallback.touch()
    assert install.run(**variables) == (31, True) and "VOXELGYM_CACHE_DIR" in install.last.stderr
    assert sorted(install.site.rglob("*")) == before


def test_no_task_size_or_dtype_compiles_again():
    envs = make_vec("Sandbox", 1, obs=["rgb", "voxels", "pose"])
    envs.reset(seed=0)
    envs.step([0])
    code = """
        import sys, numpy as np, scenes

        for count, task in enumerate([*scenes.ALL_TASKS, scenes.BUSY], 1):
            sizes = dict(image_size=9 * count, view_distance=6 * count, voxel_size=2 * count + 1)
            envs = scenes.make_vec(task, count, obs=["rgb", "voxels", "aim"], **sizes)
            envs.reset(seed=count)
            envs.step(envs.action_space.sample().astype([np.int16, np.uint32][count % 2]))
        print("numba" in sys.modules)
    """
    done = run_python(code)
    assert (done.stdout.strip(), done.stderr) == ("False", "")
