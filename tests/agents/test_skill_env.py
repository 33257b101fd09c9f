"""SkillEnv as a Gymnasium env: its contract, its options, and the tasks that it plays."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from pack_files import write_pack
from PIL import Image
from skill_scenes import IRON_PICKAXE, count, does, flat, refuses
from voxelgym_agents import SkillEnv

import voxelgym


def test_it_passes_gymnasiums_checker():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*not having a spec")
        check_env(SkillEnv("Gather", render_mode="rgb_array", render_size=32))


def test_a_seed_and_commands_repeat_an_episode_whatever_came_before():
    def play(env):
        texts = [env.reset(seed=3)[0], *(env.step(command)[0] for command in IRON_PICKAXE[:2])]
        return texts, env.game.state_hash()

    used = SkillEnv("IronPickaxe")
    used.reset(seed=1)
    used.step("explore east 8")
    assert play(used) == play(SkillEnv("IronPickaxe"))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(clone):
    env = flat()
    env.world.spawn("pig", (4.5, 64, 0.5))
    does(env, "look")
    other = clone(env)
    assert does(other, "attack pig") == does(env, "attack pig") and count(other, "porkchop") == count(env, "porkchop")
    assert other.game.state_hash() == env.game.state_hash()


def test_the_examples_of_commands_work_as_written():
    env = flat(carrying={"iron_ore": 3, "coal": 1, "furnace": 1, "iron_sword": 1})
    env.world.fill((4, 64, 2), (4, 66, 2), "log")
    does(env, "collect log 3")
    does(env, "craft wooden_pickaxe")
    does(env, "smelt iron_ingot 3")
    does(env, "go 10 64 -5")
    assert np.floor(env.world.players[0].pos).tolist() == [10, 64, -5]
    env.world.time = 18000
    zombie = env.world.spawn("zombie", (20.5, 64, -5.5))
    assert "Killed 1 zombie" in does(env, "attack zombie") and zombie.health == 0
    assert (count(env, "wooden_pickaxe"), count(env, "iron_ingot"), count(env, "iron_ore")) == (1, 3, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("terrain", "seed"), [("natural", 0), ("natural", 4), ("biomes", 1)])
def test_a_fixed_list_reaches_an_iron_pickaxe(terrain, seed):
    env = SkillEnv("IronPickaxe", terrain=terrain)
    env.reset(seed=seed)
    results = [env.step(command) for command in IRON_PICKAXE]
    assert all(info["ok"] for *_, info in results) and results[-1][2] and results[-1][4]["success"]
    assert sum(reward for _, reward, *_ in results) == 11
    assert sum(info["steps"] for *_, info in results) == env.world.tick


@pytest.mark.parametrize(
    ("task", "commands"),
    [
        ("Gather", ["collect log 5"]),
        ("Navigate", ["go goal"]),
        ("Build", ["build"]),
        ("Farm", ["till 4", "place seeds 4", "wait 1500", "collect wheat 3", "craft bread"]),
    ],
)
def test_commands_win_other_tasks(task, commands):
    env = SkillEnv(task)
    env.reset(seed=0)
    for command in commands:
        does(env, command)
    assert env.world.players[0].succeeded


@pytest.mark.slow
@pytest.mark.parametrize("task", voxelgym.task_ids())
def test_every_task_plays_or_says_why_not(task):
    try:
        env = SkillEnv(task, budget=25)
    except ValueError as error:
        assert "plays one agent" in str(error) and len(voxelgym.parallel_env(task).possible_agents) > 1
        return
    assert env.reset(seed=0)[0].startswith(f"Task: {env.world.instruction}")
    for command in ("explore", "collect log", "craft stick", "recipes", "shelter", "wait 2"):
        text, _, _, _, info = env.step(command)
        assert text in env.observation_space and (info["ok"] or "failed" in text)


def test_a_packs_blocks_items_and_mobs_go_by_their_names(tmp_path):
    env = flat(carrying={"iron_pickaxe": 1, "diamond_sword": 1}, packs=[write_pack(tmp_path / "ruby")])
    assert "ruby_ore below y 40 with iron_pickaxe" in does(env, "recipes ruby")
    env.world.fill((3, 64, 0), (3, 64, 2), "ruby_ore")
    does(env, "collect 3 rubies")
    does(env, "craft jade")
    does(env, "place jade -3 64 0")
    env.world.spawn("brute", (-8.5, 64, 6.5))
    assert "Killed 1 brute" in does(env, "attack the brute") and env.world.get_block(-3, 64, 0).name == "JADE"


def test_a_command_stops_at_its_budget_and_an_episode_at_its_limit():
    env = flat(budget=10, max_episode_steps=25)
    for steps, ended, words in ((10, False, "budget of 10"), (10, False, "budget"), (5, True, "Time is up")):
        text, _, terminated, truncated, info = env.step("go 50 64 0")
        assert (info["ok"], info["steps"], terminated, truncated) == (False, steps, False, ended) and words in text
    assert "until a reset" in refuses(env, "wait") and env.world.tick == 25


def test_a_command_that_ends_on_its_last_step_is_done():
    assert "done in 10 steps" in does(flat(budget=10), "wait 10")


@pytest.mark.parametrize("defend", [True, False])
def test_it_fights_back_unless_told_not_to(defend):
    env = flat(carrying={"stone_sword": 1}, defend=defend, start_time=18000)
    env.world.spawn("zombie", (6.5, 64, 0.5))
    text, _, terminated, _, info = env.step("wait 400")
    assert (info["ok"], terminated, "You died" in text, "Killed 1 zombie" in text) == (
        defend,
        not defend,
        not defend,
        defend,
    )


@pytest.mark.slow
def test_a_recording_plays_every_step_again(tmp_path):
    env = SkillEnv("Gather", seed_pool=[5, 6])
    env.reset(seed=0)
    with pytest.raises(ValueError, match="nothing to record"):
        env.record(tmp_path / "early.gif")
    _, reward, _, _, info = env.step("collect log 2")
    made = env.record(tmp_path / "film.gif", size=32, draw_with="raycast")
    assert (made["steps"], made["total_reward"], made["seed"]) == (info["steps"], reward, info["seed"]) and reward >= 2
    assert Image.open(tmp_path / "film.gif").n_frames > 5


@pytest.mark.slow
def test_it_works_in_gymnasiums_async_vector_env():
    envs = gym.vector.AsyncVectorEnv([lambda: SkillEnv("Build")] * 2, context="spawn")
    envs.reset(seed=0)
    texts, _, _, _, info = envs.step(("wait 3", "dance"))
    envs.close()
    assert "wait done" in texts[0] and "Not understood" in texts[1] and info["ok"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "Coop"}, "plays one agent"),
        ({"obs": "rgb"}, "sets obs itself"),
        ({"actions": "discrete"}, "sets actions itself"),
        ({"budget": 0}, "budget must be"),
        ({"defend": 1}, "defend must be True or False"),
        ({"max_episode_steps": 2.5}, "max_episode_steps must be"),
        ({"ticks_per_step": 8}, "at most 4"),
        ({"terain": "flat"}, "Did you mean 'terrain'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        SkillEnv(**options)


def test_it_needs_a_reset_and_a_string():
    env = SkillEnv("Build")
    with pytest.raises(ResetNeeded):
        env.step("wait")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="is a command"):
        env.step(3)
    does(env, np.str_("wait 1"))


def test_in_a_maze_it_finds_the_targets_with_no_digging_and_no_compass():
    env = SkillEnv("Maze", maze_size=4)
    assert "The goal is" not in env.reset(seed=0)[0]
    assert "no goal" in refuses(env, "go goal") and "no block be broken" in refuses(env, "collect log")
    found = 0
    for _ in range(12):
        _, reward, _, _, info = env.step(f"go {env.world.players[0].clauses[0].subject}")
        found += reward + (0 if info["ok"] else env.step("explore 8")[1])
    assert found >= 5


def test_shuffled_recipes_are_found_by_trying_and_a_trials_end_ends_the_command():
    env = SkillEnv("Recipes")
    env.reset(seed=0)
    assert "planks = unknown" in does(env, "recipes") and "find out by trying" in does(env, "recipes planks")
    assert "what you carry does not make it." in env.step("craft planks")[4]["result"]
    for part in env.world.reveal_recipes()["planks"].ingredients:
        does(env, f"collect {part.items[0]}")
    assert "Gained 1 planks. Used up" in does(env, "craft planks")
    text, _, terminated, truncated, info = env.step("wait 1000")
    assert "trial 2 has begun" in text and "Inventory: nothing" in text and not (terminated or truncated or info["ok"])
    does(env, "collect log")
