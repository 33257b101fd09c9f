"""The disk cache of kernels, tried on one tiny kernel in a scratch copy of the package."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import ROOT, make_vec, run_python

from voxelgym.backends.base import kernels_of
from voxelgym.batch import scene_calls
from voxelgym.jit import cache, dependencies, rule, targets
from voxelgym.kernels import CPU_KERNELS
from voxelgym.sensors.registry import SENSORS
from voxelgym.sim.ai.goals import update_mob

MODULES = {
    "tiny_constant": "FACTOR = 3\n",
    "tiny_helper": """
from voxelgym.jit import rule
from voxelgym.tiny_constant import FACTOR


@rule
def scaled(value: int) -> int:
    '''Some words.'''
    return FACTOR * value + 1


@rule
def unused(value: int) -> int:
    return value - 7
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
WITH_WORKERS = """
    from voxelgym.jit import build

    build._SECONDS_PER_WORKER, build.usable_cores = 1e-9, lambda: 2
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

    def variables(self):
        return {"VOXELGYM_CACHE_DIR": str(self.cache), "PYTHONDONTWRITEBYTECODE": "1"}

    def start(self, program, **streams):
        command = [sys.executable, "-c", textwrap.dedent(program)]
        return subprocess.Popen(command, cwd=self.site, env=os.environ | self.variables(), text=True, **streams)

    def run(self, program=PROGRAM, **variables):
        """The kernel's result, and whether it had to be compiled."""
        self.last = done = run_python(program, self.site, **self.variables() | variables)
        return int(done.stdout), "compiling tiny" in done.stderr


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


@pytest.mark.slow
def test_an_edit_recompiles_only_what_reaches_it(install):
    assert install.run() == (31, True) and len(install.last.stderr.splitlines()) == 1
    install.edit("tiny_helper", "Some words", "Other words")
    install.edit("tiny_helper", "- 7", "- 8  # and a comment")
    assert install.run() == (31, False)
    install.edit("tiny_helper", "+ 1", "+ 2")
    assert install.run() == (32, True)
    install.edit("tiny_constant", "3", "4")
    assert install.run() == (42, True)
    assert sorted(path.name.split("-")[0] for path in install.cache.glob("rules/*")) == [*["scaled"] * 3, "tiny"]
    install.edit("tiny", "    value: i64", "    value: i64\n    other: i64")
    assert install.run() == (42, True)


def test_a_default_and_a_numpy_constant_are_hashed():
    def kernel_hash(default, constant):
        scope = {"rule": rule, "FACTOR": np.int64(constant)}
        exec(f"@rule\ndef inner(value: int = {default}) -> int: return FACTOR * value", scope)
        exec("@rule\ndef outer() -> int: return inner()", scope)
        return dependencies.kernel_hash(scope["outer"]), dependencies.rule_hash(scope["outer"])

    first = kernel_hash(1, 1)
    assert first == kernel_hash(1, 1) and first[0] != kernel_hash(1, 2)[0] and not set(first) & set(kernel_hash(2, 1))


def test_an_edit_to_a_mobs_goals_reaches_one_kernel():
    assert [kernel.__name__ for kernel in CPU_KERNELS if update_mob in dependencies.reached(kernel)] == [
        "steer_entities"
    ]


@pytest.mark.slow
def test_processes_that_fill_an_empty_cache_together_build_once(install):
    def run(_):
        done = run_python(PROGRAM, install.site, **install.variables())
        return done.stdout, "compiling" in done.stderr

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(run, range(6))) == [*[("31\n", False)] * 5, ("31\n", True)]
    assert install.run() == (31, False) and len(list(install.cache.glob("*.bin"))) == 1


@pytest.mark.slow
def test_a_builder_that_is_killed_blocks_nobody(install):
    stall = """
    import time
    from voxelgym.jit import workers

    workers._Worker.run = lambda *_: time.sleep(600)
"""
    with install.start(WITH_WORKERS + stall + PROGRAM, stderr=subprocess.PIPE) as builder:
        try:
            assert "compiling" in builder.stderr.readline()
            waiter = install.start(PROGRAM, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            assert "waiting" in waiter.stderr.readline()
        finally:
            builder.kill()
    assert waiter.communicate(timeout=120)[0] == "31\n"


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
def test_workers_serve_an_unguarded_script_and_its_daemon_process(install):
    script = """
    import multiprocessing, sys

    def work():
        from voxelgym.jit import native
        from voxelgym.tiny import Cell, tiny

        native.load(tiny)(cell := Cell(10))
        print(cell.value, "numba" in sys.modules, flush=True)

    daemon = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    daemon.start()
    daemon.join()
"""
    (install.site / "script.py").write_text(textwrap.dedent(WITH_WORKERS + script))
    program = "import runpy; runpy.run_path('script.py', run_name='__main__')"
    done = run_python(program, install.site, **install.variables())
    assert done.stdout == "31 False\n" and "on 2 cores" in done.stderr


@pytest.mark.slow
def test_workers_serve_a_python_that_prints_as_it_starts(install):
    (install.site / "sitecustomize.py").write_text("print('Welcome to the cluster', flush=True)")
    program = WITH_WORKERS + PROGRAM + "    import sys; print('numba' in sys.modules)"
    done = run_python(program, install.site, PYTHONPATH=install.site, **install.variables())
    assert done.stdout.splitlines()[1:] == ["31", "False"]


def test_the_cache_folder_may_start_with_a_tilde(monkeypatch, tmp_path):
    for name, value in (("HOME", tmp_path), ("USERPROFILE", tmp_path), ("VOXELGYM_CACHE_DIR", "~/kernels")):
        monkeypatch.setenv(name, str(value))
    assert cache.directories.__wrapped__()[1] == tmp_path / "kernels"


@pytest.mark.slow
def test_the_rule_in_memory_is_compiled_and_not_the_one_in_the_file(install):
    edit = """
    import pathlib, voxelgym.tiny, voxelgym.tiny_helper as helper

    path = pathlib.Path(helper.__file__)
    path.write_text(path.read_text().replace("+ 1", "+ 5"))
"""
    assert install.run(WITH_WORKERS + edit + PROGRAM) == (31, True)
    assert install.run() == (35, True)


@pytest.mark.slow
@pytest.mark.parametrize("wrong", ["len([value])", "value.health", "missing(value)", "unused(1.5)"])
def test_a_rule_that_cannot_compile_raises_with_its_file_and_line(install, wrong):
    install.edit("tiny_helper", "+ 1", f"+ {wrong}")
    with install.start(WITH_WORKERS + PROGRAM, stderr=subprocess.PIPE) as process:
        assert re.search(r"CompileError: .*tiny_helper.py, line 9, in scaled", process.communicate()[1])


@pytest.mark.slow
def test_a_terminal_gets_a_bar_with_the_time_left(install):
    ours, theirs = pytest.importorskip("pty").openpty()
    with install.start("import os; os.environ['TERM'] = 'xterm'" + textwrap.dedent(PROGRAM), stderr=theirs):
        os.close(theirs)
        shown = b""
        while b"100%" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"compiling tiny for CPU" in shown and re.search(rb"\d:\d\d:\d\d", shown) and b"cached" not in shown


@pytest.mark.slow
def test_a_damaged_entry_is_compiled_again_with_one_line(install):
    install.run()
    (entry,) = install.cache.glob("*.bin")
    for damage in (lambda data: data[: len(data) // 2], lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda _: b""):
        for path in (entry, *install.cache.glob("rules/*")):
            path.write_bytes(damage(path.read_bytes()))
        assert install.run() == (31, True) and install.last.stderr.count("damaged, and") == 1
    assert install.run() == (31, False)


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_is_still_read(install, tmp_path):
    install.run()
    read_only = f"import os; os.access = lambda path, mode: str(path) != {str(install.cache)!r}"
    assert install.run(read_only + textwrap.dedent(PROGRAM), XDG_CACHE_HOME=tmp_path / "other") == (31, False)


@pytest.mark.slow
def test_shipped_code_is_used_until_it_is_stale_or_damaged(install):
    if not targets.general_cpus(targets.host_cpu()):
        pytest.skip("a wheel holds no code for this processor")
    ship = """
    from voxelgym.jit import build, jobs, shipped, targets
    from voxelgym.tiny import tiny

    wanted = [jobs.KernelJob(tiny, cpu) for cpu in targets.general_cpus(targets.host_cpu())]
    shipped.write_folder(shipped.FOLDER, build.machine_code(wanted, exact=True), None)
    print(0)
    """
    install.run(ship)
    assert install.run(VOXELGYM_PREBUILT=0) == (31, False)  # from the cache, as after `voxelgym compile`
    shutil.rmtree(install.cache)
    assert install.run() == (31, False) and not list(install.cache.glob("*.bin"))
    for module, old, new, value in (("tiny_helper", "+ 1", "+ 2", 32), ("tiny_constant", "3", "4", 41)):
        install.edit(module, old, new)
        assert install.run() == (value, True)
        install.edit(module, new, old)
    for path in install.site.glob("voxelgym/jit/prebuilt/*.bin"):
        path.write_bytes(path.read_bytes()[:-1])
    assert install.run() == (31, True) and install.last.stderr.count("damaged, and") == 1
    assert install.run() == (31, False) and install.last.stderr == ""


def test_every_kernel_is_listed():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "voxelgym").rglob("*.py"))
    loaded = set(re.findall(r"native\.load\((\w+)\)", source))
    loaded.remove("kernel")  # the argument of `Backend.run`, which launches the scene calls' kernels
    loaded |= {kernel.__name__ for kernel in scene_calls._KERNELS.values()}
    assert len(loaded) > 5 and loaded <= {kernel.__name__ for kernel in CPU_KERNELS}
    assert set(kernels_of(make_vec("Sandbox", 1, obs=list(SENSORS), xray=False)._batch.plans.step)) < set(CPU_KERNELS)


@pytest.mark.slow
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


@pytest.mark.slow
def test_no_task_size_or_dtype_compiles_again():
    for task in ("Sandbox", "Goals"):  # without the optional rules, and with them
        envs = make_vec(task, 1, obs=["rgb", "voxels", "pose"])
        envs.reset(seed=0)
        envs.step([0])
    code = """
        import sys, warnings, numpy as np, scenes

        warnings.filterwarnings("ignore", ".*out of date")
        for count, task in enumerate([*scenes.ALL_TASKS, scenes.BUSY], 1):
            sizes = dict(image_size=9 * count, view_distance=4 * count, voxel_size=2 * count + 1)
            envs = scenes.make_vec(task, count, obs=["rgb", "voxels", "aim"], **sizes)
            envs.reset(seed=count)
            envs.step(envs.action_space.sample().astype([np.int16, np.uint32][count % 2]))
        print("numba" in sys.modules)
    """
    done = run_python(code)
    assert (done.stdout.strip(), done.stderr) == ("False", "")
