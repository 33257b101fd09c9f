"""PettingZoo's contract, and the batch of worlds and agents beside it."""

import copy

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as checks
from scenes import MODES, TEAM_TASKS, assert_same, make_vec, random_actions

import voxelgym

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Doomed(voxelgym.VoxelParallelEnv):
    """Kills some players on the fifth step of each episode."""

    def __init__(self, task, victims, **options):
        super().__init__(task, **options)
        self.victims = victims

    def step(self, actions):
        for index in self.victims if self.world.tick == 4 else ():
            self.world.players[index].health = 0
        return super().step(actions)


@pytest.mark.parametrize("victims", [(), (1,), (0, 1, 2, 3)], ids=["timeout", "early death", "all at once"])
@pytest.mark.parametrize("task", [*TEAM_TASKS, "Sandbox"])
def test_pettingzoos_own_tests(task, victims):
    def parallel(**options):
        return Doomed(task, victims, **{"num_agents": 4, "max_cycles": 20} | options)

    def aec(**options):
        return pettingzoo.utils.parallel_to_aec(parallel(**options))

    checks.parallel_api_test(parallel(), num_cycles=30)
    checks.parallel_seed_test(parallel)
    checks.api_test(aec(), num_cycles=30)
    checks.seed_test(aec, num_cycles=30)
    checks.state_test(aec(), parallel())


@pytest.mark.parametrize(
    "options", [{"actions": "multi", "messages": 3}, {"obs": "rgb"}, {"obs": "flat"}, {"obs": ["action_mask", "aim"]}]
)
def test_the_contract_holds_for_other_spaces(options):
    checks.parallel_api_test(voxelgym.parallel_env("Coop", **options), num_cycles=10)
    checks.api_test(voxelgym.env("Coop", **options), num_cycles=10)


def test_max_cycles_and_render(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    checks.max_cycles_test(voxelgym)
    checks.render_test(lambda **options: voxelgym.env("Arena", render_size=32, **options))


@pytest.mark.parametrize("task", TEAM_TASKS)
def test_the_registry(task):
    id = f"voxelgym/{task}-v0"
    assert pettingzoo.make("parallel", id).max_cycles == gym.spec(id).max_episode_steps
    assert pettingzoo.make("parallel", id, max_cycles=-1).max_cycles is None
    assert len(pettingzoo.make("aec", id, num_agents=6).possible_agents) == 6
    with pytest.raises(ValueError, match="parallel_env"):
        gym.make(id)


def test_an_agent_is_in_all_five_dicts_on_its_last_step_and_never_again():
    env = Doomed("Coop", [1], num_agents=3, max_cycles=8)
    env.reset(seed=0)
    steps = [env.step(dict.fromkeys(env.possible_agents, 0)) for _ in range(8)]
    assert [{len(part) for part in step} for step in steps] == [{3}] * 5 + [{2}] * 3
    assert steps[4][2] == {"agent_0": False, "agent_1": True, "agent_2": False}
    assert steps[7][3] == {"agent_0": True, "agent_2": True} and env.agents == []


@pytest.mark.slow
@pytest.mark.parametrize("task", TEAM_TASKS)
def test_a_slot_of_the_batch_has_the_trajectory_of_the_pettingzoo_env(task):
    env = voxelgym.parallel_env(task, num_agents=4, max_cycles=400, actions="multi")
    envs = make_vec(task, 3, num_agents=4, max_episode_steps=400, actions="multi", num_threads=2)
    env.reset(seed=8)
    envs.reset(seed=7)
    for step, actions in enumerate(random_actions(envs.agent_action_space, 400, 3, 4)):
        if step == 100:
            env.world.players[2].health = envs.worlds[1].players[2].health = 0
        playing = [env.possible_agents.index(agent) for agent in env.agents]
        ours, theirs = env.step(dict(zip(env.possible_agents, actions[1], strict=True))), envs.step(actions)
        for index in playing:
            agent = f"agent_{index}"
            assert_same(ours[0][agent], {name: rows[1, index] for name, rows in theirs[0].items()})
            assert [part[agent] for part in ours[1:4]] == [part[1, index] for part in theirs[1:4]]
        assert env.state_hash() == envs.state_hash(1)[0]
        assert step == 399 or theirs[4]["alive"][1].tolist() == [agent in env.agents for agent in env.possible_agents]
    assert_same(env.state(), envs.state()[1])
    assert env.state() in env.state_space and envs.observation_space.contains(theirs[0])


@pytest.mark.parametrize("mode", MODES)
def test_a_world_resets_only_once_all_its_agents_are_done(mode):
    envs = make_vec("Coop", 2, num_agents=2, autoreset_mode=mode, reward_fn=lambda events: events.reward + 1)
    seeds, idle = envs.reset(seed=0)[1]["seed"], np.zeros((2, 2), int)
    envs.worlds[0].players[0].health = 0
    assert envs.step(idle)[1].tolist() == [[1, 1], [1, 1]]
    _, rewards, terminated, _, info = envs.step(idle)
    assert rewards.tolist() == [[0, 1], [1, 1]] and terminated.tolist() == [[True, False], [False, False]]
    assert (info["alive"] == ~terminated).all() and (info["seed"] == seeds).all()
    envs.worlds[0].players[1].health = 0
    _, _, terminated, _, info = envs.step(idle)
    assert terminated[0].all()
    if mode == "SameStep":
        assert info["final_obs"][0]["vitals"][:, 0].tolist() == [0, 0] and not info["final_info"]["alive"][0].any()
    else:
        info = envs.step(idle)[4] if mode == "NextStep" else envs.reset(options={"reset_mask": terminated.all(1)})[1]
    assert info["alive"][0].all() and info["seed"][0] != seeds[0]


def test_snapshots_and_copies_keep_who_is_left():
    env = Doomed("Commons", [0], num_agents=3)
    env.reset(seed=0)
    start = env.snapshot()
    for _ in range(6):
        env.step(dict.fromkeys(env.agents, 6))
    twin, later = copy.deepcopy(env), env.snapshot()
    assert list(env.restore(start)) == env.agents == env.possible_agents
    assert list(env.restore(later)) == twin.agents == ["agent_1", "agent_2"]
    assert_same(env.step(dict.fromkeys(env.agents, 1)), twin.step(dict.fromkeys(env.agents, 1)))
    with pytest.raises(ValueError, match="snapshot"):
        voxelgym.parallel_env("Commons", num_agents=4).restore(later)


@pytest.mark.parametrize(
    ("actions", "words"),
    [
        ({"agent_0": 0}, "no action for agent_1"),
        ({"agent_0": 0, "agent_1": 99}, "agent_1: The action 99"),
        ({"bob": 0}, "bob"),
        ([0, 0], "dict"),
    ],
)
def test_a_bad_joint_action_changes_nothing(actions, words):
    env = voxelgym.parallel_env("Coop")
    env.reset(seed=0)
    before = env.state_hash()
    with pytest.raises(ValueError, match=words):
        env.step(actions)
    assert env.state_hash() == before


def test_the_aec_env_refuses_a_bad_action_on_that_agents_turn_and_goes_on():
    env = voxelgym.env("Arena")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="agent_0: The action 999"):
        env.step(999)
    for agent in env.possible_agents * 2:
        assert env.agent_selection == agent
        env.step(0)
