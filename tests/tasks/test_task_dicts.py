"""Tasks that are given as dicts, in each place that names a task."""

import copy
import pickle
import tomllib
from types import MappingProxyType

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import voxelgym_agents
from omegaconf import OmegaConf
from scenes import task_file
from task_dicts import BASE, variant

import voxelgym
from voxelgym import Block, Item
from voxelgym.api.registry import load_task
from voxelgym.tasks.files.loading import built_in_paths


@pytest.fixture(autouse=True)
def own_registry(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    before = [(one, dict(one)) for one in (gym.registry, pettingzoo.parallel_registry, pettingzoo.aec_registry)]
    yield
    for registry, entries in before:
        registry.clear()
        registry.update(entries)


def first_reward(env):
    env.reset(seed=0)
    return env.step(0)[1]


@pytest.mark.parametrize("id", built_in_paths())
def test_a_dict_means_what_its_file_does(id):
    task = tomllib.loads(built_in_paths()[id].read_text())
    assert load_task(task) == load_task(id) and load_task(task).tables == load_task(id).tables
    assert voxelgym.register_task(task) == id


def test_a_registered_dict_is_copied_and_its_spec_stands_alone():
    task = variant(3, extends=voxelgym.register_task(BASE))
    given, id = copy.deepcopy(task), voxelgym.register_task(task)
    assert task == given and id == "voxelgym/Variant3-v0" and id in voxelgym.task_ids()
    task["rewards"]["alive"]["value"] = 0
    assert first_reward(gym.make(id)) == first_reward(voxelgym.VoxelEnv("variant3")) == 3
    assert gym.make_vec(id, 2).unwrapped.max_episode_steps == pettingzoo.make("parallel", id).max_cycles == 6
    spec = gym.make(id).spec.to_json()
    del gym.registry[id], gym.registry["voxelgym/Base-v0"]
    assert first_reward(gym.make(gym.envs.registration.EnvSpec.from_json(spec))) == 3


def test_each_env_takes_a_dict():
    task = variant(4, start={"inventory": {Item.DIRT: 2}})
    made = gym.make("voxelgym/Navigate-v0", task=task)
    for env in (voxelgym.VoxelEnv(task), made, gym.make(made.spec), pickle.loads(pickle.dumps(made))):
        assert first_reward(env) == 4 and env.unwrapped.world.players[0].count("dirt") == 2
    team = voxelgym.parallel_env(task, num_agents=2)
    team.reset(seed=0)
    assert team.step(dict.fromkeys(team.agents, 0))[1] == {"agent_0": 4, "agent_1": 4}
    assert voxelgym.env(task).unwrapped.task_ids == ["voxelgym/Variant4-v0"]
    envs = gym.make_vec("voxelgym/Navigate-v0", 3, tasks=[task, "NavigateDense", variant(5, name="Variant4")])
    envs.reset(seed=0)
    assert envs.step([0] * 3)[1][::2].tolist() == [4, 5] and first_reward(gym.make(envs.get_attr("spec")[2])) == 5
    assert voxelgym.evaluate(voxelgym.VoxelVectorEnv(task, 2), lambda obs: [0, 0], episodes=2)["mean_return"] == 24


def test_a_dict_is_recorded_without_being_registered():
    summary = voxelgym.record(variant(2), "clip.gif", steps=3, size=32, draw_with="raycast")
    assert (summary["task"], summary["total_reward"]) == ("voxelgym/Variant2-v0", 6)
    assert summary["task"] not in voxelgym.task_ids()


def test_an_expert_plays_a_dict_of_its_tasks_name_and_no_other():
    envs = voxelgym.VoxelVectorEnv({"name": "Navigate", "extends": BASE}, 1)
    expert = voxelgym_agents.make_expert(envs)
    envs.reset(seed=0)
    assert envs.action_space.contains(expert())
    envs.reset(options={"tasks": envs.add_task(variant(1))})
    with pytest.raises(ValueError, match="no scripted expert for voxelgym/Variant1-v0"):
        expert()


@pytest.mark.slow
def test_the_trainer_takes_a_dict_and_resumes_without_its_parent(tmp_path):
    parent = task_file(tmp_path, 'extends = "Navigate"\nmax_steps = 2\noptions.terrain = "flat"')
    task = variant(3, extends=parent.name, options={"start_time": None})
    tiny = {"num_envs": 2, "horizon": 4, "width": 8, "minibatches": 1, "device": "cpu", "videos": 0}
    result = voxelgym_agents.train("navigate", "run", task=task, steps=8, repeat=1, **tiny)
    parent.unlink()
    assert voxelgym_agents.train("run", resume=True, steps=16)["steps"] == 16
    env = voxelgym.VoxelEnv(result["task"])
    assert first_reward(env) == 3 and tuple(env.action_names) == load_task("Navigate").action_names


def test_any_mapping_sequence_or_number_type_will_do():
    def task(at, count, block, item):
        heap = {"at": at, "layers": ["Aa"], "legend": {"A": block, "a": "log"}}
        return {"extends": BASE, "START": {"inventory": {item: count}}, "structures": {"heap": heap}}

    usual = task([1, 0, 2], 3, "stone", "dirt")
    others = task(np.array([1, 0, 2]), np.int8(3), Block.STONE, Item.DIRT), task((1, 0, 2), 3, np.str_("stone"), "Dirt")
    for other in (OmegaConf.create(usual), MappingProxyType(usual), *others):
        assert load_task(other) == load_task(usual)
    envs = voxelgym.VoxelVectorEnv(OmegaConf.create(usual), 1, tasks=OmegaConf.create([BASE, usual]))
    assert envs.reset(options={"tasks": OmegaConf.create(usual)})[1]["task"] == 1
    assert envs.worlds[0].task == "voxelgym/Task-v0" and envs.worlds[0].get_block(2, 64, 2) == Block.LOG
    assert load_task({"options": {"seed_pool": voxelgym.TRAIN_SEEDS}}).options.seed_pool == voxelgym.TRAIN_SEEDS


def test_a_parent_file_is_read_again_when_it_or_its_own_parent_changes(tmp_path):
    path = task_file(tmp_path, 'extends = "root.toml"')
    for steps in (3, 4):
        task_file(tmp_path, f"max_steps = {steps}", "Root")
        for name in (path, path.name, voxelgym.register_task(path), "mine"):
            assert load_task({"extends": name}).max_steps == steps


def test_a_child_leaves_its_parent_as_it_was():
    child = {"extends": "Gather", "rewards": {"log": False}, "start": {"time": 9}, "actions": {"jump": False}}
    before = load_task({"extends": "Gather"})
    assert load_task(child).options.start_time == (9, 9) and "jump" not in load_task(child).action_names
    assert load_task({"extends": "Gather"}) == before


def looped(key):
    task = {}
    task[key] = task
    return task


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"structures": {"a": {"block": "stoen"}}}, r"The task 'Bad': \[structures\]: a: .*mean 'stone'"),
        ({"extends": "Gahter"}, "extends: .*mean 'Gather'"),
        ({"extends": "none.toml"}, "no file"),
        ({"extends": 3}, "Expected an id"),
        ({"extends": {"name": "Root", "max_steps": 0}}, "extends: The task 'Root': max_steps"),
        ({"extends": "Gather", "Extends": "Gather"}, "twice"),
        ({"rules": {"damage": 1, "Damage": 2}}, "twice"),
        ({"format": 2}, "Upgrade"),
        ({"rules": {"gravity": float("nan")}}, "gravity"),
        ({"options": {"extensions": [print]}}, "options of the env"),
        ({"items": range(10**30)}, "at most"),
        ({3: 4}, "Unknown key '3'"),
        (looped("extends"), "8 long"),
        (looped("rules"), "contain themselves"),
        ({"name": "Gather"}, "built-in"),
    ],
)
def test_a_bad_dict_is_refused(task, message):
    before = voxelgym.task_ids()
    with pytest.raises(ValueError, match=message):
        voxelgym.register_task({"name": "Bad"} | task)
    assert voxelgym.task_ids() == before


def test_a_dict_needs_a_name_to_be_registered():
    with pytest.raises(ValueError, match="'name' is missing"):
        voxelgym.register_task({"extends": "Gather"})
