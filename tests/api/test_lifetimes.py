"""Threads, Ctrl-C, close() and stale views: Python code cannot corrupt a world."""

import copy
import gc
import itertools
import os
import pickle
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
from interrupts import interrupted
from scenes import Scene, assert_same, make_vec

import voxelgym
from voxelgym import signals
from voxelgym.render.gif_encoder import GifEncoder

SPOT = (3.5, 64, 0.5)
SPRINGS = 2 * np.argwhere(np.ones((10, 30, 10))) + (99, 66, 99)


def paused_in_a_step(pool):
    """A batch whose step, on another thread, waits until the returned event is set."""
    inside, go_on = threading.Event(), threading.Event()

    def reward(events):
        inside.set()
        go_on.wait()
        return events.reward

    envs = make_vec("Sandbox", 2, terrain="flat", mobs=False, reward_fn=reward)
    envs.reset(seed=0)
    world = envs.worlds[0]
    views = world, world.players[0], world.spawn("pig", SPOT)
    pool.submit(envs.step, [0, 0])
    inside.wait()
    return envs, views, go_on


def test_calls_from_other_threads_wait_for_the_step():
    with ThreadPoolExecutor(12) as pool:
        envs, (world, player, pig), go_on = paused_in_a_step(pool)
        calls = [
            lambda: world.fill((0, 70, 0), (40, 72, 40), "stone"),
            lambda: world.get_block(0, 0, 0),
            lambda: setattr(player, "pos", SPOT),
            lambda: player.food,
            lambda: pig.exists,
            lambda: envs.step([0, 0]),
            lambda: envs.reset(seed=1),
            envs.snapshot,
            envs.action_masks,
            lambda: copy.deepcopy(envs),
        ]
        waiting = [pool.submit(call) for call in calls]
        threading.Event().wait(0.2)
        finished_early = [future.done() for future in waiting]
        go_on.set()
        assert not any(finished_early) and [future.exception() for future in waiting] == [None] * len(calls)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_during_another_threads_step_does_not_hang():
    with ThreadPoolExecutor(1) as pool:
        envs, _, go_on = paused_in_a_step(pool)
        if (child := os.fork()) == 0:
            signal.alarm(60)
            try:
                envs.state_hash()
            except gym.error.ClosedEnvironmentError:
                os._exit(envs.reset(seed=5)[1]["seed"].tolist() != [5, 6])
            finally:
                os._exit(2)
        go_on.set()
    assert os.waitpid(child, 0)[1] == 0


CHANGES = {
    "fill": lambda envs, _: envs.worlds[0].fill((0, 64, 0), (40, 67, 40), "glass"),
    "spawn": lambda envs, _: envs.worlds[0].spawn("item", SPOT, item="coal", count=3),
    "put": lambda envs, _: envs.worlds[0].container(0, 64, 2).put("coal", 100),
    "craft": lambda envs, _: envs.worlds[0].players[0].craft([["log"]]),
    "move": lambda envs, _: envs.worlds[0].players[0].move(0, ((0, 64, 2), 0)),
    "teleport": lambda envs, _: setattr(envs.worlds[0].players[0], "pos", (5, 80, 5)),
    "set_blocks": lambda envs, _: envs.set_blocks(np.arange(3000) // 2900, SPRINGS, "water"),
    "spawn rows": lambda envs, _: envs.spawn([0] * 400 + [1], "item", SPOT, item="coal"),
    "give rows": lambda envs, _: envs.give(None, ["coal", "log"], 70),
    "teleport rows": lambda envs, _: envs.teleport(None, (5, 80, 5)),
    "reset": lambda envs, _: envs.reset(seed=9),
    "restore": lambda envs, empty: envs.restore(empty),
    "step": lambda envs, _: envs.step([1, 1]),
}


@pytest.mark.parametrize("name", CHANGES)
def test_ctrl_c_on_any_line_leaves_the_worlds_as_before_or_as_after(name):
    envs = make_vec("Sandbox", 2, terrain="flat", mobs=False, autoreset_mode="SameStep", max_episode_steps=2)
    envs.reset(seed=0)
    empty = envs.snapshot()
    envs.worlds[0].set_block(0, 64, 2, "chest")
    envs.worlds[0].players[0].give("log", 2)
    envs.step([0, 0])
    start, seen = envs.snapshot(), set()

    def future():
        return [envs.state_hash().tolist(), *(envs.state_hash().tolist() for _ in range(3) if envs.step([1, 1]))]

    unchanged = future()
    envs.restore(start)
    CHANGES[name](envs, empty)
    changed, again = future(), True
    while again:
        envs.close()  # so that the pools have to grow again
        envs.restore(start)
        again = interrupted(lambda: CHANGES[name](envs, empty), seen)
        assert future() in (unchanged, changed), seen
    assert len(seen) > 20 and changed != unchanged


def test_an_error_in_reward_fn_still_restarts_ended_worlds():
    envs = make_vec("Gather", 1, autoreset_mode="SameStep", max_episode_steps=1, reward_fn=lambda _: 1 / 0)
    envs.reset(seed=0)
    with pytest.raises(ZeroDivisionError):
        envs.step([0])
    assert envs.worlds[0].tick == 0


@pytest.mark.parametrize("kind", ["single", "vector", "parallel"])
def test_close_frees_the_memory_and_views_say_so(kind):
    build = {"single": voxelgym.VoxelEnv, "vector": voxelgym.VoxelVectorEnv, "parallel": voxelgym.parallel_env}[kind]
    env, twin = (build("Gather", obs="pixels", render_mode="rgb_array", render_size=8) for _ in "ab")
    env.reset(seed=0), twin.reset(seed=0), env.render(), env.action_masks()
    world = env.worlds[0] if kind == "vector" else env.world
    player, pig, snapshot = world.players[0], world.spawn("pig", SPOT), env.snapshot()
    arrays = [weakref.ref(one) for one in (env._batch.memory, *env._batch.buffers.values(), *env._batch._scratch)]
    gc.disable()
    env.close()
    held = [array for array in arrays if array() is not None]
    gc.enable()
    assert not held and not pig.exists
    for use in (lambda: env.step(0), env.render, env.snapshot, world.entities, lambda: player.pos, lambda: world.task):
        with pytest.raises(gym.error.ClosedEnvironmentError, match="closed"):
            use()
    env.close()
    assert_same(env.reset(), twin.reset())
    env.close()
    env.restore(snapshot)
    assert pig.pos == SPOT


def test_a_view_follows_its_own_entity_through_snapshots():
    scene = Scene()
    env, world = scene.env, scene.world
    old, root = world.spawn("pig", SPOT), env.snapshot()
    first, with_first = world.spawn("pig", (5.5, 64, 5.5)), env.snapshot()
    env.restore(root)
    second = world.spawn("pig", (9.5, 64, 9.5))
    assert (old.exists, first.exists, second.exists) == (True, False, True) and first != second
    with pytest.raises(LookupError, match="no longer"):
        first.health = 1
    env.restore(pickle.loads(pickle.dumps(with_first)))
    assert (old.exists, first.exists, second.exists) == (True, True, False) and world.entities() == [old, first]
    assert copy.deepcopy((env, first))[1].pos == (5.5, 64, 5.5)
    env.reset(seed=0)
    world.spawn("pig", SPOT)
    assert not old.exists


def test_a_view_does_not_pass_to_another_worlds_entity():
    envs = make_vec("Sandbox", 2, terrain="flat", mobs=False)
    envs.reset(seed=[3, 3])
    ours, _ = (world.spawn("pig", SPOT) for world in envs.worlds)
    envs.reset(options={"reset_mask": np.array([False, True])}, seed=[3, 3])
    assert ours.exists
    envs.worlds[1].spawn("pig", SPOT)
    envs.restore(envs.snapshot(1), 0)
    assert not ours.exists


def lines_run(call):
    counter = itertools.count()

    def trace(*_):
        next(counter)
        return trace

    sys.settrace(trace)
    call()
    sys.settrace(None)
    return next(counter)


def test_no_edit_runs_more_python_in_a_fuller_scene():
    world = Scene().world

    def furnish(x):
        world.set_block(x, 70, 0, "chest")
        world.container(x, 70, 0).put("coal")
        world.spawn("pig", (x, 80, 0)).health = 3
        world.set_block(x, 70, 0, "furnace")
        world.container(x, 70, 0).put("coal")

    furnish(-2)
    early = lines_run(lambda: furnish(0))
    for x in range(2, 400, 2):
        furnish(x)
    assert lines_run(lambda: furnish(400)) < 1.1 * early


def test_fills_merge_with_earlier_edits_as_an_array_would():
    world, generator = Scene().world, np.random.default_rng(0)
    wanted = world.get_blocks((-20, 60, -20), (19, 69, 19))
    for _ in range(200):
        low, high = np.sort(generator.integers((40, 10, 40), size=(2, 3)), axis=0)
        block = generator.choice([0, 1, 5])
        world.fill(np.add(low, (-20, 60, -20)), np.add(high, (-20, 60, -20)), block)
        wanted[tuple(map(slice, low, high + 1))] = block
    assert_same(world.get_blocks((-20, 60, -20), (19, 69, 19)), wanted)


@pytest.mark.parametrize("call", ["step", "reset", "close", "finalizer", "fatal signal"])
def test_record_worlds_lets_one_thread_at_a_time_into_the_encoder(call, tmp_path, monkeypatch):
    envs = voxelgym.RecordWorlds(
        make_vec("Gather", 1), tmp_path, format="gif", size=16, distance=8, draw_with="raycast"
    )
    envs.reset(seed=0)
    envs.step([0])
    inside, go_on, encode = threading.Event(), threading.Event(), GifEncoder.encode

    def paused_once(encoder, frame):
        if not inside.is_set():
            inside.set()
            go_on.wait()
        return encode(encoder, frame)

    def die():
        signals._clean_up_and_die(signal.SIGTERM)
        envs.unwrapped._batch.lock.release()

    monkeypatch.setattr(GifEncoder, "encode", paused_once)
    monkeypatch.setattr(signals, "signal", mock.Mock(wraps=signal, signal=mock.Mock(), raise_signal=mock.Mock()))
    calls = {"step": lambda: envs.step([0]), "reset": envs.reset, "close": envs.close}
    calls |= {"finalizer": envs._close_recorder, "fatal signal": die}
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(envs.step, [0])
        inside.wait()
        second = pool.submit(calls[call])
        finished_early = wait([second], timeout=0.3).done
        go_on.set()
        first.result(), second.result()
    monkeypatch.undo()
    envs.close()
    assert not finished_early and [path.name for path in tmp_path.iterdir()] == ["step-000000000.gif"]
