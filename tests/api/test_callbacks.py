"""`observe()`, `on_reset` and `terminate_fn`."""

import copy
import pickle

import numpy as np
import pytest
from far_envs import use_far_backend
from scenes import MODES, assert_same, make, make_vec, task_file

import voxelgym
from voxelgym import Block

FLAT = {"terrain": "flat", "mobs": False}


@pytest.fixture(params=["host", "far"])
def backend(request, monkeypatch):
    if request.param == "far":
        use_far_backend(monkeypatch)


def add_gold(envs, indices):
    for index in indices:
        envs.worlds[index].set_block(0, 64, 2, "gold_block")


def sees_gold(observations):
    return (observations["voxels"] == Block.GOLD_BLOCK).any(axis=(-1, -2, -3)).tolist()


def test_observe_shows_edits_and_changes_nothing(backend):
    envs, twin = (make_vec("Sandbox", 3, obs=["voxels", "rgb"], image_size=8, **FLAT) for _ in "ab")
    for one in (envs, twin):
        one.reset(seed=0)
        last = one.reset(options={"reset_mask": np.array([True, False, False])})[0]
    assert_same(envs.observe(), last)
    add_gold(envs, [1]), add_gold(twin, [1])
    assert sees_gold(envs.observe()) == [False, True, False]
    assert [sees_gold(one) for one in envs.call("observe")] == [False, True, False]
    assert_same(envs.state_hash(), twin.state_hash())
    assert_same(envs.step([1, 1, 1])[:4], twin.step([1, 1, 1])[:4])


def test_observe_does_not_restart_a_world_that_has_ended():
    envs = make_vec("Sandbox", 1, max_episode_steps=1, **FLAT)
    envs.reset(seed=0)
    assert_same(envs.step([1])[0], envs.observe())
    assert envs.worlds[0].tick == 1 and not envs.step([0])[3].any() and envs.worlds[0].tick == 0


def test_single_and_pettingzoo_envs_observe_and_call_on_reset():
    env = make("Sandbox", on_reset=add_gold, **FLAT)
    with pytest.raises(Exception, match=r"reset\(\) before observe"):
        env.unwrapped.observe()
    assert sees_gold(env.reset(seed=0)[0])
    env.unwrapped.world.set_block(0, 64, 2, "air")
    assert not sees_gold(env.unwrapped.observe())
    team = voxelgym.parallel_env("Sandbox", num_agents=2, spread=0, on_reset=add_gold, **FLAT)
    first = team.reset(seed=0)[0]
    assert [sees_gold(one) for one in first.values()] == [True, True]
    assert_same(team.observe(), first)


@pytest.mark.parametrize("mode", MODES)
def test_on_reset_runs_once_for_each_restart_and_shows_in_the_first_observation(mode, backend):
    calls = []

    def on_reset(envs, indices):
        calls.append(indices.tolist())
        assert [envs.worlds[index].tick for index in indices] == [0] * len(indices)
        envs.observe()
        add_gold(envs, indices)

    envs = make_vec("Sandbox", 3, max_episode_steps=3, autoreset_mode=mode, on_reset=on_reset, **FLAT)
    assert sees_gold(envs.reset(seed=0, options={"elapsed_steps": [0, 1, 0]})[0]) == [True] * 3
    for world in envs.worlds:
        world.set_block(0, 64, 2, "air")
    envs.step([0] * 3)
    observations, _, _, truncated, _ = envs.step([0] * 3)
    if envs.autoreset_mode.value == "NextStep":
        assert len(calls) == 1
        observations = envs.step([0] * 3)[0]
    elif envs.autoreset_mode.value == "Disabled":
        observations, info = envs.reset(options={"reset_mask": truncated})
        assert info["_seed"].tolist() == [False, True, False]
    assert calls == [[0, 1, 2], [1]] and sees_gold(observations) == [False, True, False]


def test_edits_in_on_reset_earn_no_reward():
    def move(envs, _):
        envs.worlds[0].players[0].health = 5
        x, y, z = envs.worlds[0].players[0].pos
        envs.worlds[0].players[0].pos = x + 9, y, z

    changes = make_vec("Navigate", 1, on_reset=move, reward_fn=lambda e: abs(e.approached) + abs(e.health), **FLAT)
    changes.reset(seed=0)
    assert changes.step([0])[1].tolist() == [0]


def test_on_reset_cannot_step_or_reset_and_its_error_leaves_a_usable_env():
    calls = [lambda envs: envs.step([0]), lambda envs: envs.reset(), lambda envs: None]
    envs = make_vec("Sandbox", 1, on_reset=lambda envs, _: calls.pop(0)(envs), **FLAT)
    for name in ("step", "reset"):
        with pytest.raises(RuntimeError, match=f"cannot call {name}"):
            envs.reset(seed=0)
    envs.step([0]), envs.reset()


@pytest.mark.parametrize("mode", MODES[:2])
def test_an_error_in_reward_fn_does_not_skip_on_reset(mode):
    envs = make_vec(
        "Sandbox", 1, max_episode_steps=1, autoreset_mode=mode, on_reset=add_gold, reward_fn=lambda _: 1 / 0
    )
    envs.reset(seed=0)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            envs.step([0])
    assert envs.worlds[0].tick == 0 and envs.worlds[0].get_block(0, 64, 2) == Block.GOLD_BLOCK


def always(_):
    return True


def has_moved(events):
    return events.moved > 0


@pytest.mark.parametrize("mode", MODES)
def test_terminate_fn_ends_an_episode_as_the_task_file_would(mode, backend, tmp_path):
    own = task_file(tmp_path, 'extends = "Sandbox"\n[ends]\nmoved = { event = "moved", count = 0.001 }')
    options = {"autoreset_mode": mode, "num_agents": 2, "obs": ["voxels", "action_mask"], **FLAT}
    envs, expected = make_vec("Sandbox", 2, terminate_fn=has_moved, **options), make_vec(own, 2, **options)
    envs.reset(seed=0), expected.reset(seed=0)
    forward, seen = envs.action_names.index("forward"), []
    for moving in ([0, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]):
        actions = forward * np.reshape(moving, (2, 2))
        result, wanted = envs.step(actions), expected.step(actions)
        assert_same(result[:4], wanted[:4])
        assert_same(*({key: one[4][key] for key in ("alive", "seed")} for one in (result, wanted)))
        seen.append(result[2].ravel().astype(int).tolist())
        if envs.autoreset_mode.value == "Disabled" and (ended := result[2].all(1)).any():
            envs.reset(options={"reset_mask": ended}), expected.reset(options={"reset_mask": ended})
    assert seen[1:6] == [[0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 0, 1], [1, 1, 0, 1], [0, 0, 0, 1]]


def test_terminate_fn_ignores_the_step_that_only_resets_and_survives_copies():
    envs = make_vec("Sandbox", 1, terminate_fn=always, on_reset=add_gold, **FLAT)
    envs.reset(seed=0)
    assert envs.step([0])[2].all()
    for twin in (copy.deepcopy(envs), pickle.loads(pickle.dumps(envs)), envs):
        observations, _, terminated, *_ = twin.step([0])
        assert sees_gold(observations) == [True] and not terminated.any() and twin.step([0])[2].all()


def test_terminate_fn_in_single_and_pettingzoo_envs():
    env = make("Sandbox", terminate_fn=lambda events: events.survived > 0, **FLAT)
    env.reset(seed=0)
    assert env.step(0)[2] is True
    team = voxelgym.parallel_env("Sandbox", num_agents=2, terminate_fn=lambda _: [False, True], **FLAT)
    team.reset(seed=0)
    assert team.step({"agent_0": 0, "agent_1": 0})[2] == {"agent_0": False, "agent_1": True}
    team.restore(team.snapshot())
    assert team.agents == ["agent_0"]


@pytest.mark.parametrize("result", [None, [True], [0.5, 1.0], "no"])
def test_a_bad_result_of_terminate_fn_is_refused(result):
    envs = make_vec("Sandbox", 2, terminate_fn=lambda _: result, **FLAT)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="terminate_fn must return 2 bools"):
        envs.step([0, 0])


@pytest.mark.parametrize("name", ["terminate_fn", "on_reset"])
def test_a_callback_must_be_callable_and_is_fixed(name):
    with pytest.raises(ValueError, match=f"{name} must be a function"):
        make_vec("Sandbox", 1, **{name: 3})
    with pytest.raises(ValueError, match="fixed"):
        setattr(make_vec("Sandbox", 1), name, print)


def test_observing_changes_no_reward(backend):
    envs = make_vec("Sandbox", 1, reward_fn=lambda events: -events.died, **FLAT)
    envs.reset(seed=0)
    envs.worlds[0].players[0].health = 0
    envs.observe()
    assert envs.step([0])[1].tolist() == [-1]


def test_a_restore_in_on_reset_keeps_the_draws_and_the_episode_count_going(backend):
    options = {"seed_pool": range(1000), "max_episode_steps": 1, "autoreset_mode": "SameStep", **FLAT}
    plain, drawn = make_vec("Sandbox", 1, **options), []
    wanted, start = plain.reset(seed=0)[1]["seed"].tolist(), plain.snapshot()

    def go_back(envs, indices):
        drawn.append(int(envs.seeds[0]))
        envs.restore(start, indices)

    envs = make_vec("Sandbox", 1, on_reset=go_back, **options)
    envs.reset(seed=0)
    for _ in range(3):
        wanted += plain.step([0])[4]["seed"].tolist()
        assert envs.step([0])[4]["seed"].tolist() == wanted[:1]
    assert drawn == wanted and envs.episode_counts.tolist() == [4]
