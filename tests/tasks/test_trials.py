"""[trials]: episodes of several trials in one world."""

import pickle

import numpy as np
import pytest
from pytest import approx
from scenes import AHEAD, MODES, Scene, assert_same, random_actions

import voxelgym
from voxelgym import Block
from voxelgym.batch.snapshot import state_version
from voxelgym.render.overlays import Overlays

THREE = {"extends": "Gather", "max_steps": 5, "trials": {"count": 3}}
ENDS = THREE | {"success": {"count": 1, "ends": True}}


def columns(scene, steps):
    rows = []
    for _ in range(steps):
        scene.step()
        rows.append((*scene.obs["trials"].tolist(), scene.info["trial"], scene.terminated, scene.truncated))
    return rows


def test_the_sensor_shows_each_boundary_and_only_the_last_trial_ends_the_episode():
    scene = Scene(THREE)
    assert scene.read("trials") == {"is_first": 1, "done": 0, "left": 2, "time_left": 1}
    is_first, done, left, time_left, trial, terminated, truncated = zip(*columns(scene, 15), strict=True)
    assert is_first == (0, 0, 0, 0, 1) * 2 + (0,) * 5 and done == (0,) * 4 + (1,) * 5 + (2,) * 6
    assert left == tuple(2 - one for one in done) and trial == (0,) * 5 + (1,) * 5 + (2,) * 5
    assert time_left == approx((0.8, 0.6, 0.4, 0.2, 1) * 2 + (0.8, 0.6, 0.4, 0.2, 0))
    assert not any(terminated) and truncated == (False,) * 14 + (True,)
    assert voxelgym.VoxelVectorEnv(THREE, 1).max_episode_steps == 15


def test_a_trial_restores_the_world_the_inventory_and_the_rewards():
    scene = Scene(THREE | {"start": {"inventory": {"dirt": 2}}})
    first = scene.obs
    for trial in range(2):
        scene.world.set_block(*AHEAD, "gold_block")
        pig = scene.world.spawn("pig", (3, 64, 3))
        scene.player.give("log", 5)
        assert scene.step(5, forward=True, yaw=15) == 5 and scene.info["success"]  # that of the trial that ended
        assert (scene.world.trial, scene.world.tick, scene.carried()) == (trial + 1, 0, {"dirt": 2})
        assert scene.world.get_block(*AHEAD) == Block.AIR and scene.world.seed == 0
        assert_same(scene.obs | {"trials": 0}, first | {"trials": 0})
        assert scene.world.spawn("pig", (3, 64, 3)) != pig and not pig.exists
    scene.step()
    assert not scene.info["success"]


def test_equal_actions_give_equal_trials_among_mobs():
    env = voxelgym.VoxelEnv({"extends": "Diamond", "max_steps": 150, "trials": {"count": 2}}, start_time=18000)
    env.reset(seed=3)
    actions = random_actions(env.action_space, 149)
    first = [env.step(action)[0] | {"trials": 0} for action in actions]
    assert env.step(0)[0]["trials"][0] == 1 and any(obs["entities"].any() for obs in first)
    assert_same([env.step(action)[0] | {"trials": 0} for action in actions], first)


@pytest.mark.parametrize("cause", ["death", "success"])
def test_what_would_terminate_an_episode_ends_a_trial(cause):
    scene = Scene(ENDS)
    for trial in range(3):
        scene.step(2)
        if cause == "death":
            scene.player.health = 0
        else:
            scene.player.give("log")
        assert scene.step() == (cause == "success") and scene.info["success"] == (cause == "success")
        assert (scene.info["trial"], scene.terminated, scene.truncated) == (trial, trial == 2, False)
        assert scene.world.trial == min(trial + 1, 2)


def test_a_teammate_that_is_out_waits_for_the_next_trial():
    env = voxelgym.parallel_env(THREE, num_agents=2, terrain="flat")
    env.reset(seed=0)
    for trial in range(3):
        env.world.players[1].health = 0
        for step in range(5):
            env.step(dict.fromkeys(env.agents, 0))
            assert len(env.agents) == (2 if trial < 2 else step < 4)
            assert (env.world.players[1].health > 0) == (step == 4 and trial < 2)


def test_terminate_fn_ends_the_episode_and_makes_the_trial_the_last_for_the_others():
    envs = voxelgym.VoxelVectorEnv(THREE, 1, num_agents=2, terrain="flat", terminate_fn=lambda _: [True, False])
    envs.reset(seed=0)
    ends = [[part[0].tolist() for part in envs.step([[0, 0]])[2:4]] for _ in range(5)]
    assert ends == [[[True, False], [False, False]]] * 4 + [[[True, False], [True, True]]]


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("limit", [10, 12, -1])
def test_the_envs_step_limit_counts_the_steps_of_all_trials(mode, limit):
    envs, single = voxelgym.VoxelVectorEnv(THREE, 2, max_episode_steps=limit, autoreset_mode=mode), Scene(THREE)
    envs.reset(seed=0)
    steps = [envs.step([0, 0]) for _ in range(15 if limit < 0 else limit)]
    assert [step[3][0] for step in steps] == [False] * (len(steps) - 1) + [True]
    single.step(len(steps))
    last = steps[-1][4]["final_obs"][0]["trials"] if mode == "SameStep" else steps[-1][0]["trials"][0]
    assert_same(last, single.obs["trials"])
    assert envs.step([0, 0])[0]["trials"][0, 1:3].tolist() == [0, 2]


def test_snapshots_keep_the_trial_and_fit_only_a_task_with_as_many():
    scene = Scene(THREE)
    scene.step(7)
    snapshot, wanted = pickle.loads(pickle.dumps(scene.env.snapshot())), columns(scene, 8)
    other = Scene(THREE, seed=5)
    other.env.restore(snapshot)
    assert columns(other, 8) == wanted and other.env.state_hash() == scene.env.state_hash()
    with pytest.raises(ValueError, match="another task"):
        Scene("Gather").env.restore(snapshot)
    assert state_version() == "1-ff202764"  # that of the release, whose snapshots must still load


def test_a_running_batch_takes_a_task_with_trials():
    envs = voxelgym.VoxelVectorEnv("Gather", 2, obs=["trials"], terrain="flat")
    envs.reset(seed=0)
    assert "trial" not in envs.step([0, 0])[4]
    envs.reset(seed=0, options={"tasks": [0, envs.add_task(THREE)]})
    obs, *_, info = [envs.step([0, 0]) for _ in range(6)][-1]
    assert info["trial"].tolist() == [0, 1] and obs["trials"] == approx(np.array([[0, 0, 0, 1], [0, 1, 1, 0.8]]))


def test_the_return_overlay_names_the_trial():
    class Canvas(list):
        width = 200

        def text(self, line, *_):
            self.append(line)

    scene, canvas = Scene(THREE), Canvas()
    scene.step(5)
    Overlays(["return"]).draw(canvas, scene.player, "", 2, None, 0)
    assert canvas == ["Trial 2 of 3", "Return 2"] and scene.world.goal is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trials": {"count": 0}}, r"\[trials\]: count"),
        ({"trials": {"count": 257}}, "256"),
        ({"trials": {}}, "'count' is missing"),
        ({"trials": 3}, "Expected a table"),
        ({"trials": {"count": 2, "step": 5}}, "step"),
        ({"max_steps": 2**30}, "count times max_steps"),
    ],
)
def test_a_bad_section_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        voxelgym.VoxelEnv(THREE | change)


@pytest.mark.parametrize("task", ["Goals", "Maze"])
def test_each_trial_has_the_episodes_goal(task):
    env = voxelgym.VoxelEnv({"extends": task, "max_steps": 4, "trials": {"count": 2}})
    first, instruction = env.reset(seed=1)[0], env.world.instruction
    later = [env.step("forward")[0] for _ in range(4)][-1]
    assert_same(later | {"trials": 0}, first | {"trials": 0})
    assert first["goal"].any() and (env.world.trial, env.world.instruction) == (1, instruction)


def test_an_evaluation_reports_each_trial():
    envs, steps = voxelgym.VoxelVectorEnv(ENDS, 2, terrain="flat"), iter(range(100))

    def policy(_):
        if next(steps) == 6:  # the second step of the second trial
            envs.give([0], "log")
        return np.zeros(2, int)

    report = voxelgym.evaluate(envs, policy, episodes=2)
    rows = {
        name: (row["mean_return"], row["mean_length"], row["success_rate"])
        for name, row in report["by"]["trial"].items()
    }
    assert rows == {"1": (0, 5, 0), "2": (0.5, 3.5, 0.5), "3": (0, 5, 0)} and report["lengths"] == [12, 15]


def test_the_text_names_the_trial():
    scene = Scene(THREE, obs="text", image_size=8)
    assert "Trial 1 of 3, with 5 steps left.\n" in scene.obs + "\n"
    scene.step(5, craft="log")
    assert "Trial 2 of 3, with 5 steps left. The world and" in scene.obs and "failed" not in scene.obs
