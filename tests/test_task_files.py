"""Tasks that users write."""

import gymnasium as gym
import pytest
from scenes import ROOT, TASKS

import voxelgym

HEAD = 'format = 1\nname = "Mine"\n'
TASK = f"""{HEAD}version = 2
max_steps = 30
items = ["planks", "log"]
options = {{ terrain = "flat", mobs = false, obs = ["inventory", "pose"] }}
start = {{ time = 13000, inventory = {{ log = 3 }} }}
rules = {{ time_frozen = true, pitch_limit = 20 }}
actions = {{ wait = {{}}, saw = {{ craft = "planks" }}, nod = {{ pitch = 45 }} }}
rewards = {{ health = 2, gains = [{{ item = "planks", value = 0.5, limit = 6 }}, {{ item = "log" }}] }}
success = {{ item = "planks", count = 12, ends = true }}
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "my task é.toml"
    path.write_text(TASK)
    return path


def test_every_part_of_a_file_takes_effect(path):
    name = voxelgym.register_task(path)
    assert name == "voxelgym/Mine-v2" and name in voxelgym.task_ids()
    env = gym.make(name)
    obs, _ = env.reset(seed=0)
    world = env.unwrapped.world
    assert env.spec.max_episode_steps == 30 and env.unwrapped.action_names == ["wait", "saw", "nod"]
    assert list(obs) == ["inventory", "pose"] and obs["inventory"].tolist() == [0, 3]
    assert env.step(2)[1] == 0, "the starting inventory is no gain"
    assert (world.players[0].pitch, world.time) == (20, 13000)
    world.players[0].health = 19
    assert env.step(0)[1] == -2
    assert [env.step(1)[1:3] for _ in range(3)] == [(2, False), (1, False), (0, True)]


def test_a_file_works_as_a_vector_env_and_its_options_can_be_overridden(path):
    envs = gym.make_vec(voxelgym.register_task(path), num_envs=2, obs="flat")
    assert envs.reset(seed=0)[0].ndim == 2
    assert [envs.step([0, 0])[3].all() for _ in range(30)] == [False] * 29 + [True]


def test_a_relative_path_outlasts_a_change_of_folder(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    name = voxelgym.register_task(path.name)
    monkeypatch.chdir(ROOT)
    assert gym.make(name).action_space.n == 3


def test_registering_again_replaces_the_task(path):
    voxelgym.register_task(path)
    path.write_text(TASK.replace("max_steps = 30", "max_steps = 7"))
    assert gym.make(voxelgym.register_task(path)).spec.max_episode_steps == 7


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_files_from_other_editors(path, encoding, newline):
    path.write_bytes(TASK.replace("\n", newline).encode(encoding))
    assert voxelgym.register_task(path) == "voxelgym/Mine-v2"


def test_the_built_in_tasks_are_the_files_in_envs():
    names = [voxelgym.register_task(path) for path in (ROOT / "envs").glob("*.toml")]
    assert sorted(names) == [f"voxelgym/{task}-v0" for task in TASKS]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'format' is missing"),
        ("format = 1", "'name' is missing"),
        ('format = 99\nname = "Mine"\nnews = 1', "Upgrade"),
        ('format = 1\nname = "a b"', "'a b'"),
        ('format = 1\nname = "Gather"', "built-in"),
        ("format = = 1", "line 1"),
        (HEAD + "max_step = 5", "max_steps"),
        (HEAD + "max_steps = 0", "max_steps"),
        (HEAD + 'items = ["lgo"]', "'lgo'.*'log'"),
        (HEAD + 'items = ["log", "log"]', "only once"),
        (HEAD + "options = 3", "table"),
        (HEAD + "options = { mob = false }", "'mob'.*'mobs'"),
        (HEAD + "start = { inventory = { iron_axe = 37 } }", "37 slots"),
        (HEAD + "start = { time = 24000 }", "23,999"),
        (HEAD + "rules = { pitch_limit = nan }", "pitch_limit"),
        (HEAD + "actions = {}", "named actions"),
        (HEAD + "actions = { go = { foward = true } }", "go.*'foward'"),
        (HEAD + "actions = { go = { yaw = 20 } }", "go.*20"),
        (HEAD + 'items = ["log"]\nactions = { go = { craft = "stick" } }', "go.*'stick'"),
        (HEAD + "rewards = { gains = [{ value = 1 }] }", "'item' is missing"),
        (HEAD + 'rewards = { gains = [{ item = "log", value = "1" }] }', "value"),
        (HEAD + 'success = { item = "log", count = 0 }', "count"),
    ],
)
def test_a_bad_file_is_refused_with_its_path_and_the_fault(path, text, message):
    path.write_text(text)
    before = voxelgym.task_ids()
    with pytest.raises(ValueError, match=message) as error:
        voxelgym.register_task(path)
    assert str(path) in str(error.value) and voxelgym.task_ids() == before


def test_a_file_that_is_missing_or_not_text(path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        voxelgym.register_task(path.with_name("nowhere.toml"))
    path.write_bytes(b"\x89PNG\xff\x00")
    with pytest.raises(ValueError, match="UTF-8"):
        voxelgym.register_task(path)
