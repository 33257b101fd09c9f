"""Threads, child processes, and running for a long time."""

import gc
import json
import multiprocessing
import os
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import BUSY, assert_same, make, make_vec, run_python, trajectory

import voxelgym
from voxelgym.backends.thread_pool import ThreadPool


def test_envs_on_several_python_threads_equal_serial_runs():
    def run(slot):
        return trajectory(steps=300, num_envs=4, slot=slot, num_threads=2, obs="pixels", image_size=8)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [trajectory(steps=300)] * 3


def test_an_env_made_on_one_thread_renders_on_another():
    env = make("Gather", render_mode="rgb_array", render_size=16)
    env.reset(seed=0)
    frame = env.render()
    with ThreadPoolExecutor(1) as pool:
        assert_same(pool.submit(env.render).result(), frame)


def test_a_helper_that_is_held_up_on_its_way_out_is_called_again(monkeypatch):
    """As it is by a policy in Python, which keeps the GIL."""
    real_help, shifts, left, let_go = ThreadPool._help, [], threading.Event(), threading.Event()

    def help_and_dawdle(pool, worker):
        shifts.append(worker)
        real_help(pool, worker)
        left.set()
        let_go.wait(60)

    monkeypatch.setattr(ThreadPool, "_help", help_and_dawdle)
    envs = make_vec("Gather", 8, num_threads=2)
    envs.reset(seed=0)
    assert left.wait(60)
    envs.step([0] * 8)
    let_go.set()
    deadline = time.monotonic() + 60
    while len(shifts) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert len(shifts) >= 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_a_threaded_env_goes_on_in_a_forked_child():
    code = """
        import multiprocessing, scenes

        envs = scenes.make_vec("Diamond", 8, num_threads=4)
        envs.reset(seed=0)

        def go_on(_):
            for _ in range(50):
                envs.step([6] * 8)
            return envs.state_hash().tolist()

        go_on(0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(go_on, [0]).get(timeout=120))
        print(go_on(0))
    """
    child, parent = run_python(code).stdout.splitlines()
    assert child == parent


@pytest.mark.slow
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_find_built_in_and_user_tasks_after_the_parent_has_rendered(method):
    code = f"""
        import gymnasium as gym

        def report(envs):
            envs.reset(seed=3)
            envs.step(envs.action_space.sample() * 0)
            print([int(value) for value in envs.call("state_hash")] + [int(envs.render()[0].sum())])
            envs.close()

        options = dict(render_mode="rgb_array", render_size=8)
        builders = [lambda: gym.make("voxelgym:voxelgym/Gather-v0", **options)]
        report(gym.vector.AsyncVectorEnv(builders, context={method!r}))
        report(gym.make_vec("voxelgym/Gather-v0", 1, **options))

        import voxelgym

        name = voxelgym.register_task({str(BUSY)!r})
        report(gym.make_vec(name, 1, "async", dict(context={method!r}), **options))
        report(gym.make_vec(name, 1, **options))
    """
    lines = [json.loads(line) for line in run_python(code).stdout.splitlines()]
    assert lines[0] == lines[1] != lines[2] == lines[3]


@pytest.mark.slow
@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="it counts open files through /proc")
def test_making_and_closing_envs_leaks_nothing():
    def cycle():
        with make_vec("Gather", 2, num_threads=2, render_mode="rgb_array", render_size=4) as envs:
            envs.reset(seed=0)
            envs.render(0)
            return weakref.ref(envs._batch.memory)

    cycle()
    gc.collect()
    files, threads = len(os.listdir("/proc/self/fd")), threading.active_count()
    memories = [cycle() for _ in range(200)]
    gc.collect()
    assert not any(memory() for memory in memories)
    assert len(os.listdir("/proc/self/fd")) <= files and threading.active_count() <= threads + 4


@pytest.mark.parametrize("obs", ["voxels", "pixels"])
def test_a_player_takes_at_most_1_5_megabytes_however_many_resets(obs):
    envs = make_vec("Diamond", 16, obs=obs)
    size = envs._batch.size
    for _ in range(10):
        envs.reset()
        envs.step([6] * 16)
    assert envs._batch.size == size <= 16 * 1_500_000


def test_5000_resets_leave_memory_flat_and_closing_twice_is_safe():
    env = make("Sandbox", terrain="flat", obs=["vitals"])
    for _ in range(300):  # enough to fill the cache of `seed_info`
        env.reset()
    size = env.unwrapped._batch.size
    gc.collect()
    blocks = sys.getallocatedblocks()
    for _ in range(5000):
        env.reset()
    gc.collect()
    assert sys.getallocatedblocks() < blocks + 1000 and env.unwrapped._batch.size == size
    for closable in (env, make_vec("Gather", 2), voxelgym.parallel_env("Coop")):
        closable.reset(seed=0)
        assert closable.close() is closable.close() is None


def test_gl_draws_with_no_display(gl, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    code = """
        import scenes

        print(scenes.make("Gather", obs="rgb", renderer="gl", image_size=16, view_distance=8).reset(seed=0)[0].std())
    """
    assert float(run_python(code).stdout) > 1


@pytest.mark.parametrize("threads", [2, 3])
def test_threads_copy_and_flatten_large_arrays_as_numpy_does(threads):
    backend, chance = make_vec("Gather", 8, num_threads=threads)._batch.backend, np.random.default_rng(0)
    shapes = {np.uint8: (1001, 5, 31), np.float32: (1001, 11), np.int16: (1001, 3)}
    arrays = {str(dtype): chance.integers(-999, 999, shape).astype(dtype) for dtype, shape in shapes.items()}
    strided = {"strided": chance.random((1001, 40))[:, ::2]}
    for parts in (arrays, arrays | strided):
        assert_same(backend.copies(parts), parts)
        rows = [part.reshape(1001, -1) for part in parts.values()]
        assert_same(backend.flatten(list(parts.values())), np.concatenate(rows, axis=1, dtype=np.float32))
