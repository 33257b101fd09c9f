"""Tasks that users write."""

import time

import gymnasium as gym
import pytest
from scenes import ALL_TASKS, ROOT, Scene, id_of, task_file

import voxelgym

HEAD = 'format = 1\nname = "Mine"\n'
TASK = f"""{HEAD}version = 2
max_steps = 30
items = ["planks", "log"]
options = {{ terrain = "flat", mobs = false, obs = ["inventory", "pose"] }}
start = {{ time = 13000, inventory = {{ log = 3 }} }}
rules = {{ time_frozen = true, pitch_limit = 20 }}
actions = {{ wait = {{}}, saw = {{ craft = "planks" }}, nod = {{ pitch = 45 }} }}
success = {{ event = "collected", of = "planks", count = 12, ends = true }}

[rewards]
health = {{ event = "health", value = 2 }}
planks = {{ event = "collected", of = "planks", value = 0.5, limit = 6 }}
log = {{ event = "collected", of = "log" }}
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
    assert sorted(names) == [id_of(task) for task in ALL_TASKS]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'format' is missing"),
        ("format = 1", "'name' is missing"),
        ('format = 99\nname = "Mine"\nnews = 1', "Upgrade"),
        ('format = 1\nname = "a b"', "'a b'"),
        ('format = 1\nname = "Gather"', "built-in"),
        ("format = = 1", "line 1"),
        (HEAD + "max_steps =\xa05\n", r"line 3.*xa05"),
        (HEAD + "options.mobs = False\n", "lower case"),
        (HEAD + "max_step = 5", "max_steps"),
        (HEAD + "max_steps = 0", "max_steps"),
        (HEAD + 'items = ["lgo"]', "'lgo'.*'log'"),
        (HEAD + 'items = ["log", "log"]', "only once"),
        (HEAD + "options = 3", "table"),
        (HEAD + "options = { mob = false }", "'mob'.*'mobs'"),
        (HEAD + "start = { inventory = { iron_axe = 37 } }", "37 slots"),
        (HEAD + "start = { time = 24000 }", "23,999"),
        (HEAD + "rules = { pitch_limit = nan }", "pitch_limit"),
        (HEAD + "actions = {}", "at least one action"),
        (HEAD + "actions = { go = { foward = true } }", "go.*'foward'"),
        (HEAD + "actions = { go = { yaw = 20 } }", "go.*20"),
        (HEAD + 'items = ["log"]\nactions = { go = { craft = "stick" } }', "go.*'stick'"),
        (HEAD + "rewards.a = { value = 1 }", "a: .*'event' is missing"),
        (HEAD + 'rewards.a = { event = "hurt", value = "1" }', "a: value"),
        (HEAD + 'rewards.a = { event = "colected" }', r"\[rewards\]: a: .*mean 'collected'"),
        (HEAD + 'rewards.a = { event = "mined", of = "ston" }', "a: of: .*mean 'stone'"),
        (HEAD + 'rewards.a = { event = "killed", of = "monsters" }', "a: of: .*mean 'monster'"),
        (HEAD + 'rewards.a = { event = "hurt", of = "zombie" }', "takes no `of`"),
        (HEAD + 'rewards.a = { event = "hurt", onse = true }', "mean 'once'"),
        (HEAD + 'rewards.a = { event = "hurt", once = true, limit = 2 }', "only one"),
        (HEAD + 'rewards.a = { event = "crafted", of = "log" }', "can be crafted"),
        (HEAD + 'rewards.a = { event = "approached" }', "goal = true"),
        (HEAD + '[[rewards]]\nevent = "hurt"', "Give each row a name"),
        (HEAD + 'success = { event = "hurt", count = 0 }', "count"),
        (HEAD + 'success = { event = "cleared" }', "waves"),
        (HEAD + 'extends = "Gahter"', "extends: .*mean 'Gather'"),
        (HEAD + 'extends = "nowhere.toml"', "no file"),
        (HEAD + 'extends = "my task é.toml"', "circle"),
        (HEAD + 'extends = "Gather"\nrewards.logs = false', r"\[rewards\]: .*mean 'log'"),
        ('name = "Mine"\nextends = "Gather"', "'format' is missing"),
        (HEAD + "gravity = 2", r"belongs in \[rules\]"),
        (HEAD + "[rules]\nmax_steps = 2", "belongs at the top"),
        (HEAD + "rules.gravity = [2, 1]", r"gravity.*mean \[1, 2\]"),
        (HEAD + "rules.gravity = 0", "gravity.*0.1 to 4"),
        (HEAD + "rules.gravity = 1" + "0" * 400, "gravity.*0.1 to 4"),
        (HEAD + "rules.gravty = 1", "mean 'gravity'"),
        (HEAD + 'start.wear = ["iron_helmet", "gold_helmet"]', "wear: .*same part"),
        (HEAD + "start.inventory = { iron_pickax = 1 }", "inventory: .*mean 'iron_pickaxe'"),
        (HEAD + "start.time = 1\noptions.start_time = 2", "only one"),
        (HEAD + "recipes.torch = { ingredients = { stik = 1 } }", "torch: ingredients: .*mean 'stick'"),
        (HEAD + "food.wheat = 2", r"\[food\]: wheat"),
        (HEAD + 'structures.a = { block = "ston" }', "a: .*mean 'stone'"),
        (HEAD + 'structures.a = { block = "stone", bearing = 3 }', "needs a distance"),
        (HEAD + 'structures.a = { layers = ["#"] }', "a: layers: .*'#'"),
        (HEAD + 'structures.a = { layers = [".. ."] }', "Layer 1"),
        (HEAD + 'structures.a = { layers = ["# #\\n# #"], legend = { "#" = "log" } }', "a: layers: .*space"),
        (HEAD + 'mobs.a = { kind = "zombi" }', "a: .*mean 'zombie'"),
        (HEAD + 'mobs.a = { kind = "pig", wave = 2 }', "Wave 1 has no mobs"),
        (HEAD + 'blueprint = { block = "stick", count = 2 }', r"\[blueprint\]: .*'stick'"),
        (HEAD + 'blueprint = { block = "log", count = 19 }', "count.*18"),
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


def test_names_may_be_in_any_letter_case(path):
    hashes = []
    for text in (TASK, TASK.upper().replace("TRUE", "true").replace("FALSE", "false")):
        path.write_text(text)
        scene = Scene(path, actions="discrete")
        hashes.append((scene.step(name="saw"), scene.env.state_hash()))
    assert hashes[0] == hashes[1]


def test_a_file_extends_another_key_by_key(tmp_path):
    (tmp_path / "base").mkdir()
    parent = """
        extends = "gather"
        start.inventory = { dirt = 2 }
        structures.ground = { block = "sand", at = [0, -1, 0] }
        structures.post = { block = "log", at = [0, 0, 3] }
        """
    task_file(tmp_path / "base", parent, "Parent")
    child = """
        extends = "base/parent.toml"
        max_steps = false
        start.inventory = { coal = 1 }
        structures.ground = false
        actions = { jump = false, back = { back = true } }
        success.count = 2
        """
    path = task_file(tmp_path, child)
    scene = Scene(path)
    assert gym.spec(voxelgym.register_task(path)).max_episode_steps is None
    assert scene.env.action_names[-2:] == ["forward", "back"] and scene.carried() == {"coal": 1}
    assert [scene.world.get_block(*cell).name for cell in ((0, 63, 0), (0, 64, 3))] == ["STONE", "LOG"]
    scene.player.give("log", 2)
    assert scene.step() == 2 and scene.info["success"] and scene.world.time == 6004


def test_a_fault_in_a_parent_names_the_parent(tmp_path):
    task_file(tmp_path, "rules.gravty = 2", "Parent")
    with pytest.raises(ValueError, match=r"parent\.toml: \[rules\]"):
        voxelgym.register_task(task_file(tmp_path, 'extends = "parent.toml"'))


def test_a_chain_may_be_eight_files_long(tmp_path):
    paths = [task_file(tmp_path, f'extends = "t{n - 1}.toml"' * (n > 0), f"T{n}") for n in range(9)]
    voxelgym.register_task(paths[7])
    with pytest.raises(ValueError, match="8 long"):
        voxelgym.register_task(paths[8])


def rows(section, count, row):
    return "".join(f"{section}.row{number} = {{ {row} }}\n" for number in range(count))


LIMITS = {
    "1,048,576 bytes": "#" * 2**20,
    "nested": "items = " + "[" * 100_000,
    "64 rows": rows("structures", 65, 'block = "log"'),
    "256": rows("structures", 1, 'block = "log", size = [257, 1, 1]'),
    "8,388,608": rows("structures", 1, 'block = "log", size = [256, 128, 256]'),
    "65,536 cells": rows("structures", 64, 'block = "log", size = [8, 8, 8], count = [0, 3]'),
    "512 at the start": rows("mobs", 2, 'kind = "pig", count = 257'),
    "wave 1 has 31": rows("mobs", 1, 'kind = "pig", count = 31, wave = 1'),
    "96 rewards": rows("rewards", 50, 'event = "hurt"') + rows("ends", 47, 'event = "hurt"'),
    "1,024 rows": rows("actions", 1025, ""),
}


@pytest.mark.parametrize("message", LIMITS)
def test_a_limit_is_refused_quickly(tmp_path, message):
    path, start = task_file(tmp_path, LIMITS[message]), time.process_time()
    with pytest.raises(ValueError, match=message):
        voxelgym.register_task(path)
    assert time.process_time() - start < 1
