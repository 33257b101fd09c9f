"""`step_async` and `step_wait`, on the vector env and through `AsyncStep`."""

import copy
import gc
import multiprocessing
import os
import pickle
import signal
import threading
import weakref

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import AlreadyPendingCallError, ClosedEnvironmentError, NoAsyncCallError, ResetNeeded
from gymnasium.wrappers import vector as stock
from interrupts import interrupted
from scenes import MODES, assert_same, make_vec, random_actions, run_python

from voxelgym import RecordWorlds
from voxelgym.wrappers import AsyncStep, FrameStackObservation

CALLBACKS = {
    "reward_fn": lambda events: events.reward + events.survived + 1,
    "terminate_fn": lambda events: np.arange(len(events.reward)) == 0,
    "on_reset": lambda envs, indices: [envs.worlds[index].players[0].give("log", 3) for index in indices],
}
BOTH = pytest.mark.parametrize("wrap", [lambda envs: envs, AsyncStep], ids=["native", "AsyncStep"])


def started(num_envs=2, **options):
    envs = make_vec("Gather", num_envs, terrain="flat", **options)
    envs.reset(seed=0)
    return envs


def hold_next_step(envs):
    """The batch's next step waits, on its thread, until the returned event is set."""
    batch, go_on = envs.unwrapped._batch, threading.Event()

    def step(actions):
        del batch.step
        assert go_on.wait(60)
        batch.step(actions)

    batch.step = step
    return go_on


@BOTH
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("options", [{}, CALLBACKS, {"num_agents": 2, "actions": "multi"}], ids=["plain", "fn", "team"])
def test_two_interleaved_batches_give_what_step_gives(wrap, mode, options):
    options = options | {"autoreset_mode": mode, "max_episode_steps": 4, "num_threads": 2}
    plain, halves = started(3, **options), [wrap(started(3, **options)) for _ in "ab"]
    for actions in random_actions(plain.agent_action_space, 11, *plain._rows):
        for envs in halves:
            reused = actions.copy()
            envs.step_async(reused)
            reused[...] = 99
        expected = plain.step(actions)
        for envs in halves:
            assert_same(envs.step_wait(), expected)
        ended = (expected[2] | expected[3]).reshape(3, -1).all(1)
        for envs in (plain, *halves) if mode == "Disabled" and ended.any() else ():
            envs.reset(options={"reset_mask": ended})
    assert plain.episode_counts.min() > 2
    assert_same(halves[0].unwrapped.state_hash(), plain.state_hash())


@BOTH
def test_it_returns_before_the_step_copies_the_actions_and_can_time_out(wrap):
    envs, actions = wrap(started()), np.array([4, 6])
    go_on = hold_next_step(envs)
    envs.step_async(actions)
    actions[:] = 0
    for kind in (TimeoutError, multiprocessing.TimeoutError):
        with pytest.raises(kind, match="again"):
            envs.step_wait(timeout=0.001)
    for bad in (-1, "1", float("nan")):
        with pytest.raises(ValueError, match="timeout"):
            envs.step_wait(bad)
    go_on.set()
    assert_same(envs.step_wait(timeout=float("inf")), started().step([4, 6]))


@BOTH
def test_a_refused_step_leaves_none_pending(wrap):
    envs = wrap(make_vec("Gather", 2, terrain="flat", autoreset_mode="Disabled", max_episode_steps=1))
    with pytest.raises(ResetNeeded, match="step_async"):
        envs.step_async([0, 0])
    envs.reset(seed=0)
    before = envs.unwrapped.state_hash()
    for bad in ([0, 99], [0], [0.5, 1], None):
        with pytest.raises(ValueError):
            envs.step_async(bad)
    assert_same(envs.unwrapped.state_hash(), before)
    envs.step_async(["noop", "forward"])
    envs.step_wait()
    with pytest.raises(ResetNeeded, match="have ended"):
        envs.step_async([0, 0])
    with pytest.raises(NoAsyncCallError, match="step_async"):
        envs.step_wait()


@BOTH
def test_other_calls_are_refused_until_step_wait(wrap):
    envs = wrap(native := started())
    world, player, snapshot = native.worlds[0], native.worlds[0].players[0], native.snapshot()
    envs.step_async([4, 6])
    calls = [envs.reset, native.observe, native.action_masks, native.snapshot, native.state_hash, world.entities]
    calls += [lambda: envs.step([0, 0]), lambda: envs.step_async([0, 0]), lambda: native.restore(snapshot)]
    calls += [lambda: native.seeds, lambda: player.pos, lambda: setattr(player, "health", 1)]
    calls += [lambda: pickle.dumps(envs), lambda: copy.deepcopy(envs), lambda: native.set_next_seeds(1)]
    for call in calls:
        with pytest.raises(AlreadyPendingCallError, match="step_wait"):
            call()
    assert native.action_names[0] == "noop" and native.options["terrain"] == "flat" and envs.action_space.sample().shape
    assert_same(envs.step_wait(), started().step([4, 6]))
    twin = pickle.loads(pickle.dumps(envs))
    twin.step_async([1, 2])
    assert_same(twin.step_wait(), envs.step([1, 2]))
    with pytest.raises(ValueError, match="itself"):
        native.call("step_async", [0, 0])


def test_the_users_functions_run_in_step_wait_on_its_thread():
    threads = []

    def note(result):
        return lambda *_: threads.append(threading.get_ident()) or result

    envs = started(reward_fn=note(1.0), terminate_fn=note(True), on_reset=note(None), autoreset_mode="SameStep")
    threads.clear()
    envs.step_async([0, 0])
    envs._batch.pending.wait()
    assert not threads
    envs.step_wait()
    assert threads == [threading.get_ident()] * 3


@BOTH
def test_step_wait_raises_the_steps_error_and_ended_worlds_still_restart(wrap):
    options = {"autoreset_mode": "SameStep", "max_episode_steps": 1, "on_reset": CALLBACKS["on_reset"]}
    envs = wrap(native := started(reward_fn=lambda _: 1 / 0, **options))
    envs.step_async([0, 0])
    with pytest.raises(ZeroDivisionError):
        envs.step_wait()
    assert native.worlds[0].tick == 0 and native.observe()["inventory"].tolist() == [[3], [3]]


@pytest.mark.parametrize("options", [{}, CALLBACKS], ids=["plain", "fn"])
def test_an_error_on_the_background_thread_is_raised_once(options):
    envs = started(**options)
    envs._batch.step = lambda _: [][0]
    envs.step_async([0, 0])
    with pytest.raises(IndexError):
        envs.step_wait()
    del envs._batch.step
    envs.step_async([4, 6])
    assert_same(envs.step_wait(), started(**options).step([4, 6]))


@pytest.mark.parametrize("options", [{}, {"reward_fn": CALLBACKS["reward_fn"]}], ids=["plain", "fn"])
def test_ctrl_c_on_any_line_leaves_the_step_untaken_pending_or_taken(options):
    envs = started(autoreset_mode="SameStep", max_episode_steps=1, **options)
    start, before, seen, outcomes, again = envs.snapshot(), envs.state_hash().tolist(), set(), set(), True
    envs.step([1, 1])
    after = envs.state_hash().tolist()
    while again:
        envs.restore(start)
        again = interrupted(lambda: (envs.step_async([1, 1]), envs.step_wait()), seen)
        try:
            envs.step_wait()
            outcomes.add("pending")
            assert envs.state_hash().tolist() == after
        except NoAsyncCallError:
            outcomes.add([before, after].index(envs.state_hash().tolist()))
    assert outcomes == {0, "pending", 1}


@BOTH
def test_close_waits_for_the_step_and_drops_it(wrap):
    envs = wrap(started())
    go_on = hold_next_step(envs)
    envs.step_async([0, 0])
    threading.Timer(0.01, go_on.set).start()
    envs.unwrapped.close()
    assert go_on.is_set()
    for call in (envs.step_wait, lambda: envs.step_async([0, 0])):
        with pytest.raises(ClosedEnvironmentError):
            call()
    envs.reset(seed=0)
    envs.step_async([4, 6])
    assert_same(envs.step_wait(), started().step([4, 6]))


def test_nothing_keeps_the_env_alive_after_step_wait():
    envs = started()
    envs.step_async([0, 0])
    envs.step_wait()
    memory = weakref.ref(envs._batch.memory)
    gc.disable()
    del envs
    alive = memory() is not None
    gc.enable()
    assert not alive


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_with_a_step_pending_must_reset():
    envs, expected = started(), started().step([4, 6])
    go_on = hold_next_step(envs)
    envs.step_async([4, 6])
    if (child := os.fork()) == 0:
        signal.alarm(60)
        try:
            vars(envs._batch).pop("step", None)
            with pytest.raises(ClosedEnvironmentError, match="forked while a step was pending"):
                envs.step_wait()
            envs.reset(seed=0)
            envs.step_async([4, 6])
            assert_same(envs.step_wait(), expected)
            os._exit(0)
        finally:
            os._exit(2)
    go_on.set()
    assert_same(envs.step_wait(), expected)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.slow
def test_a_program_may_exit_with_a_step_pending_and_step_as_it_exits():
    code = """
        import atexit, scenes

        envs = scenes.make_vec("Gather", 8, num_threads=2)
        envs.reset(seed=0)
        atexit.register(lambda: print(envs.step_wait()[1].shape, envs.step_async([0] * 8), envs.step_wait()[1].shape))
        envs.step_async([0] * 8)
    """
    done = run_python(code)
    assert (done.stdout, done.stderr) == ("(8,) None (8,)\n", "")


def test_async_step_goes_through_every_wrapper(tmp_path):
    def wrapped(folder):
        envs = make_vec("Gather", 2, obs="flat", terrain="flat", max_episode_steps=3)
        envs = RecordWorlds(envs, tmp_path / folder, format="gif", size=16, distance=8, draw_with="raycast")
        envs = stock.TransformAction(stock.NormalizeReward(envs), lambda actions: actions % 100)
        return FrameStackObservation(stock.NormalizeObservation(envs), 2)

    plain, envs = wrapped("plain"), AsyncStep(wrapped("async"))
    assert_same(envs.reset(seed=0), plain.reset(seed=0))
    for actions in random_actions(plain.single_action_space, 6, 2) + 100:
        envs.step_async(actions)
        with pytest.raises(NoAsyncCallError, match="whose step_async"):
            envs.unwrapped.step_wait()
        assert_same(envs.step_wait(), plain.step(actions))
    envs.step_async(np.array([0, 99]))
    with pytest.raises(ValueError, match="99"):
        envs.step_wait()
    envs.step_async(actions)
    envs.close(), plain.close()
    assert envs.closed and len(list((tmp_path / "async").iterdir())) == 1


def test_async_step_needs_the_native_env():
    with pytest.raises(TypeError, match="native vector env"):
        AsyncStep(gym.make_vec("CartPole-v1", 2))
