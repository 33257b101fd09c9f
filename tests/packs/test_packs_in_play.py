"""A pack's rows in the rules, the sensors, the views, tasks, scene calls and extensions."""

import copy
import pickle
import shutil

import numpy as np
import pytest
from pack_files import RUBY, many, write_pack
from scenes import AHEAD, MIDNIGHT, NOON, ON_FLOOR, Scene, click, make, make_vec, random_actions, run_python, task_file

import voxelgym
from voxelgym import Block, Item, Kind, ext

CAMERA = ["rgb", "depth", "segmentation"]


def test_a_block_is_mined_crafted_with_and_stored(ruby):
    scene = Scene(packs=[ruby])
    scene.hold("iron_pickaxe")
    assert scene.dig("ruby_ore") == 15 and scene.loot()["ruby"] == 1
    scene.player.give("ruby", 6)
    scene.step(craft="jade")
    assert scene.player.craft([["ruby", "ruby"], [None, "ruby"]]) == ("jade", 2) and scene.player.count("jade") == 4
    scene.world.set_block(*ON_FLOOR, "chest")
    assert scene.world.container(*ON_FLOOR).put("jade", 3) == 3
    assert scene.world.container(*ON_FLOOR).slots[0] == ("jade", 3, 0)
    scene.world.set_block(*AHEAD, "Ruby Ore")
    assert scene.world.get_block(*AHEAD).name == "RUBY_ORE" and scene.world.get_block(0, 63, 0) is Block.STONE


def test_ores_replace_only_stone_and_leave_the_rest_of_the_land(ruby):
    plain, modded = (Scene(terrain="natural", packs=packs) for packs in ([], [ruby]))
    before, after = (scene.world.get_blocks((0, 0, 0), (63, 63, 63)) for scene in (plain, modded))
    is_ruby = after == modded.env.content.Block.RUBY_ORE
    assert (before[is_ruby] == Block.STONE).all() and (before[~is_ruby] == after[~is_ruby]).all()
    assert 0.5 < is_ruby.sum() / (16 * 8 * 6) < 1.3 and not is_ruby[:, 40:].any()


def test_a_mob_spawns_by_night_and_attacks(ruby):
    scene = Scene(packs=[ruby], mobs=True, start_time=MIDNIGHT, ticks_per_step=32)
    scene.player.invulnerable = True
    scene.until(lambda: scene.of_kind("brute"), 200)
    scene = Scene(packs=[ruby])
    assert scene.world.spawn("brute", (0.5, 64, 4.5)).health == 60
    scene.until(lambda: scene.player.health < 20, 100)


def test_behaviours_armour_and_tools_without_durability(tmp_path):
    text = """
        blocks.ash = { like = "sand" }
        blocks.crate = { like = "chest" }
        items.mail = { like = "iron_chestplate", protection = 20, durability = false }
        items.drill = { tool = "pickaxe", speed = 45, wear_per_block = 1 }
    """
    scene = Scene(packs=[write_pack(tmp_path, text)])
    scene.world.set_block(3, 68, 3, "ash")
    scene.until(lambda: scene.world.get_block(3, 64, 3).name == "ASH", 60)
    scene.world.set_block(*ON_FLOOR, "crate")
    assert scene.world.container(*ON_FLOOR).put("ash") == 1
    for item in ("mail", "iron_helmet"):
        scene.player.give(item)
        scene.step(wear=item)
    scene.hold("drill")
    assert scene.player.armour == 20 and scene.dig("stone") == 1 and scene.player.held == ("drill", 1, 0)


def test_every_sensor_shows_them_within_its_space(ruby):
    sensors = [*CAMERA, "voxels", "lidar", "entities", "target", "inventory", "vitals", "text"]
    scene = Scene(packs=[ruby], obs=sensors, xray=False, lidar_size=(5, 64), start_time=NOON)
    content = scene.env.content
    scene.world.fill((-1, 64, 2), (0, 66, 2), "ruby_ore")
    scene.world.spawn("brute", (2.2, 64, 3.5))
    scene.hold("ruby", 3)
    obs, brute, ore = scene.env.observe(), content.Kind.BRUTE, content.Block.RUBY_ORE
    assert scene.env.observation_space.contains(obs) and scene.env.observation_space["voxels"].high.max() < 255
    assert obs["voxels"][5, 6:8, 4].tolist() == [ore, voxelgym.UNKNOWN_BLOCK]
    assert {ore, 128 + brute} <= set(obs["segmentation"].ravel()) & set(obs["lidar"][..., 1].ravel())
    assert (obs["target"][0], obs["entities"][0, 0], obs["vitals"][5]) == (ore, brute, content.Item.RUBY)
    assert obs["inventory"][scene.env.item_names.index("ruby")] == 3
    assert all(words in obs["text"] for words in ("Crosshair: ruby_ore", "- brute:", "3 ruby", "Craftable: jade"))


def brightest(obs, label):
    """The channel, red, green or blue, that is strongest where the segmentation has this label."""
    return obs["rgb"][obs["segmentation"] == label].mean(0).argmax()


@pytest.mark.parametrize("renderer", ["raycast", "gl"])
def test_two_envs_draw_the_same_ids_with_their_own_pictures(tmp_path, ruby, renderer, request):
    if renderer == "gl":
        request.getfixturevalue("gl")
    text = (
        'blocks.a = { texture = "green.png" }\nentities.b = { like = "zombie", texture = "skin.png", size = [0.3, 1] }'
    )
    options = {"obs": CAMERA, "renderer": renderer, "start_time": NOON, "view_distance": 8}
    scenes = [Scene(packs=[folder], **options) for folder in (ruby, write_pack(tmp_path / "green", text))]
    block, kind = scenes[0].env.content.Block.RUBY_ORE, scenes[0].env.content.Kind.BRUTE
    for scene in scenes:
        scene.world.set_block(-1, 65, 2, int(block))
        scene.world.spawn(int(kind), (1.3, 64, 4.5))
    seen = [scene.env.observe() for scene in scenes * 2]
    assert [(brightest(obs, block), brightest(obs, 128 + kind)) for obs in seen] == [(0, 2), (1, 1)] * 2
    tall, short = ((obs["segmentation"] == 128 + kind).any(1).sum() for obs in seen[:2])
    assert 1.6 < tall / short < 2.3


def test_the_most_rows_of_every_table_work_together(tmp_path):
    text = (
        many("blocks", 64, 'like = "stone_stairs"')
        + many("items", 64, "", "i")
        + many("entities", 24, 'like = "zombie"')
    )
    scene = Scene("Combat", packs=[write_pack(tmp_path, text)], obs=["voxels", "segmentation"], voxel_size=(3, 9, 9))
    for number in range(64):
        scene.world.set_block(number % 8 - 4, 63, number // 8 - 4, f"x{number}", number % 4)
    scene.player.pos = 0.5, 64, 0.5
    assert scene.world.spawn("x23", (0.5, 64, 2.5)).kind == "x23" and scene.player.give("i63") == 1
    obs = scene.env.observe()
    assert {scene.env.content.Block[f"X{number}"] for number in range(64)} <= set(obs["voxels"].ravel())
    assert scene.env.observation_space.contains(obs)


TASK = """
    items = ["ruby", "jade"]
    start.inventory = { ruby = 1 }
    recipes.jade = { ingredients = { ruby = 1 } }
    structures.a = { block = "ruby_ore", at = [0, -1, 0] }
    mobs.a = { kind = "brute", at = [20, 0, 0] }
    actions = { noop = {}, make = { craft = "jade" } }
    rewards.made = { event = "crafted", of = "jade", value = 4 }
    rewards.stood = { event = "reached", of = "ruby_ore" }
    rewards.killed = { event = "killed", of = "brute" }
"""


def test_a_task_file_names_packs_relative_to_itself(tmp_path, ruby, monkeypatch):
    path = task_file(tmp_path, TASK + '    options.packs = ["ruby"]')
    monkeypatch.chdir(ruby)
    scene = Scene(path, actions="discrete")
    assert [scene.step(name="noop"), scene.step(name="noop"), scene.step(name="make")] == [1, 0, 4]
    assert len(scene.of_kind("brute")) == 1 and scene.env.options["packs"] == (ruby.resolve(),)
    scene.env.reset(seed=1)
    assert scene.step(name="noop") == 1


def test_the_option_gives_a_task_its_names(tmp_path, ruby):
    path = task_file(tmp_path, TASK)
    with pytest.raises(ValueError, match="Unknown item 'jade'"):
        Scene(path)
    envs = make_vec(path, 2, packs=[ruby], terrain="flat")
    envs.reset(seed=0)
    assert envs.step([1, 0])[1].tolist() == [5, 1]


def test_events_have_their_columns_and_placing_pays_once(ruby):
    seen = []
    scene = Scene(
        packs=[ruby], break_speed=1000, reward_fn=lambda events: seen.append(copy.deepcopy(events)) or events.reward
    )
    content = scene.env.content
    scene.dig("jade")
    scene.world.set_block(0, 65, 3, "bedrock")
    scene.hold("jade")
    click(scene)
    snapshot = scene.env.snapshot()
    scene.env.reset(seed=1), scene.env.restore(snapshot)
    scene.until(lambda: not scene.world.get_block(*AHEAD), attack=True)
    scene.world.spawn("brute", (0.5, 64, 2)).health = 1
    scene.step(10, attack=True)
    totals = {name: sum(getattr(events, name)[0] for events in seen) for name in ("mined", "placed", "killed")}
    assert totals["mined"][content.Block.JADE] == totals["placed"][content.Item.JADE] == 1
    assert totals["killed"][content.Kind.BRUTE] == totals["killed"].sum() == 1


def test_without_packs_spaces_and_events_are_as_narrow_as_ever():
    shapes = []
    scene = Scene(
        obs=["voxels", "segmentation"], reward_fn=lambda e: shapes.extend([e.mined.shape, e.killed.shape]) or e.reward
    )
    scene.step()
    assert shapes == [(1, 128), (1, 32)] and [box.high.max() for box in scene.env.observation_space.values()] == [
        127,
        159,
    ]


def test_added_tasks_and_scene_calls_take_their_names(tmp_path, ruby, opal):
    first = {"extends": "Sandbox", "options": {"packs": [ruby], "terrain": "flat", "mobs": False}}
    envs = voxelgym.VoxelVectorEnv(first, 2)
    floor = {
        "structures": {"a": {"block": "jade", "at": [0, -1, 0]}},
        "rewards": {"a": {"event": "reached", "of": "jade"}},
    }
    with pytest.raises(ValueError, match=r"differ in packs .*ruby.*opal"):
        envs.add_task(first | {"options": {"packs": [opal]}})
    shutil.rmtree(ruby)
    assert envs.add_task(first | floor) == 1
    envs.set_tasks([envs.add_task({"extends": "Sandbox", "options": {"terrain": "flat"}} | floor), 0])
    envs.reset(seed=0)
    assert envs.step([0, 0])[1].tolist() == [1, 0]
    envs.set_blocks([0, 1], (3, 70, 3), ["ruby_ore", "jade"])
    envs.spawn([1], "brute", [(3, 64, 3)])
    assert envs.blocks_at([0, 1], (3, 70, 3)).tolist() == [envs.content.Block.RUBY_ORE, envs.content.Block.JADE]
    assert envs.give([0, 1], "ruby", 2).tolist() == [2, 2] and envs.worlds[1].entities()[0].kind == "brute"
    with pytest.raises(ValueError, match="Unknown block 186"):
        envs.set_blocks([0], (3, 70, 3), np.array([186]))


@pytest.mark.slow
def test_extensions_name_rows_by_any_enum_and_get_the_envs_ids(tmp_path, ruby, opal):
    alone = voxelgym.load_packs([ruby])

    @ext.on_tick
    def rule(world):
        if ext.tick(world) == 0:
            ext.set_block(world, 3, 64, 3, alone.Block.JADE)
            ext.spawn(world, Kind.BRUTE, 9.0, 64.0, 9.0)
            ext.give(ext.player(world, 0), Item.RUBY, 2)

    scene = Scene(packs=[opal, ruby], extensions=[rule])
    (tmp_path / "env.pickle").write_bytes(pickle.dumps(scene.env))
    scene.step()
    assert scene.world.get_block(3, 64, 3).name == "JADE" and scene.of_kind("brute") and scene.player.count("ruby") == 2
    with pytest.raises(ext.CompileError, match="this env has no such block"):
        Scene(extensions=[rule])
    shutil.rmtree(ruby)
    code = f"""
        import pickle
        env = pickle.load(open({str(tmp_path / "env.pickle")!r}, "rb"))
        env.step(env.action())
        print(env.world.get_block(3, 64, 3).name, env.state_hash())
    """
    assert run_python(code).stdout.split() == ["JADE", str(scene.env.state_hash())]


def test_a_pickle_holds_its_packs(ruby):
    env = make("Sandbox", packs=[ruby], obs="pixels", image_size=16)
    env.reset(seed=0)
    data, member = pickle.dumps(env), env.unwrapped.content.Block.JADE
    write_pack(ruby, RUBY.replace("60", "61"))
    twin = pickle.loads(data)
    for action in random_actions(env.action_space, 20):
        assert (env.step(action)[0]["rgb"] == twin.step(action)[0]["rgb"]).all()
    assert twin.unwrapped.state_hash() == env.unwrapped.state_hash() and pickle.loads(pickle.dumps(member)) is member
    assert twin.unwrapped.world.spawn("brute", (0, 100, 0)).health == 60


def test_the_hud_and_the_overlays_draw_them(tmp_path, ruby):
    scene = Scene(packs=[ruby], render_mode="rgb_array", render_size=(60, 200), render_hud=True, view_distance=4)
    scene.hold("jade")
    assert (scene.env.render() == (0, 255, 0)).all(-1).sum() == 16 * 16
    video = {"size": 48, "distance": 4, "draw_with": "raycast", "overlays": ["action", "inset"], "steps": 2}
    assert (
        voxelgym.record(task_file(tmp_path, TASK), tmp_path / "a.gif", lambda _: [1], packs=[ruby], **video)[
            "total_reward"
        ]
        == 5
    )


def test_a_member_of_an_enum_with_other_packs_stands_for_its_name(ruby, opal):
    block = voxelgym.load_packs([opal]).Block.OPAL  # its id is that of ruby_ore in the env
    table = (block, Block.STONE)

    @ext.sensor(shape=(2,))
    def ids(world, player, out):
        out[0], out[1] = block, table[0]

    task = {"extends": "Sandbox", "structures": {"one": {"block": block, "at": [0, 0, 3]}}}
    envs = voxelgym.VoxelVectorEnv(task, packs=[ruby, opal], terrain="flat", extensions=[ids])
    own, cells = envs.content.Block.OPAL, [(0, 64, 3), (0, 70, 0), (1, 70, 0), (2, 70, 0), (3, 70, 0)]
    assert own != block and envs.reset(seed=0)[0]["ids"].tolist() == [[own, own]]
    envs.worlds[0].set_block(*cells[1], block)
    envs.set_blocks(0, cells[2], block)
    envs.set_blocks(0, cells[3:], table)
    assert envs.blocks_at(0, cells).tolist() == [own] * 4 + [Block.STONE]
    with pytest.raises(ValueError, match=r"Row 1 of set_blocks.*Unknown block 'zombie'"):
        envs.set_blocks(0, cells[3:], [Block.AIR, Kind.ZOMBIE])
    with pytest.raises(ext.CompileError, match="this env has no block opal"):
        make_vec("Sandbox", 1, packs=[ruby], extensions=[ids])


def test_a_group_that_packs_make_too_large_is_refused_with_the_cause(tmp_path):
    pack = write_pack(tmp_path / "horde", many("entities", 24, 'like = "zombie"'))
    kills = {"event": "killed", "of": ["monster", "animal", "player"]}
    with pytest.raises(ValueError, match=r"kills: of: Expected 1 to 32 names.*with those of packs"):
        voxelgym.VoxelEnv({"extends": "Gather", "rewards": {"kills": kills}}, packs=[pack])


def test_an_animal_cannot_have_a_goal_that_it_would_never_follow(tmp_path):
    pack = write_pack(tmp_path / "farm", 'entities.bull = { like = "cow", goals = ["flee", "strike"], damage = 3 }')
    with pytest.raises(ValueError, match=r"entities.bull.*Only a monster has a target, which the goal strike needs"):
        voxelgym.load_packs([pack])
