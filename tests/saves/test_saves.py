"""Saving a world, and opening it as terrain."""

import copy
import json
import pickle

import nbtlib
import numpy as np
import pytest
from light_scenes import assert_lights_agree
from save_scenes import FIXTURE, SIGN, described, homestead
from scenes import Scene, assert_same, make_vec, random_actions, task_file

import voxelgym
from voxelgym import Block
from voxelgym.cli import main
from voxelgym.sim.worldgen.dungeons import NO_DUNGEON, dungeon_in_chunk

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*-v0 is out of date")
ALPHA_TAGS = "xPos zPos LastUpdate TerrainPopulated Blocks Data SkyLight BlockLight HeightMap Entities TileEntities"


def reopened(scene, folder, **options):
    scene.world.save(folder)
    return Scene(terrain=folder, **{"seed": 99} | options)


@pytest.mark.parametrize(
    ("terrain", "x", "z"), [("flat", -40, -25), ("natural", -1000, 7), ("flat", 1_999_987, -1_999_987)]
)
def test_every_block_container_entity_and_player_is_kept(tmp_path, terrain, x, z):
    scene = homestead(x, z, terrain=terrain)
    scene.world.spawn("cow", (x - 500 * np.sign(x), 100, z))
    box = (x - 12, 0, z - 12), (x + 12, 127, z + 12)
    before, state = described(scene.world, *box), scene.env.state_hash()
    second = reopened(scene, tmp_path / "a")
    assert scene.env.state_hash() == state and len(before["entities"]) >= 20
    assert described(second.world, *box) == before
    assert described(reopened(second, tmp_path / "a").world, *box) == before


def test_the_fixture_of_format_1_opens_whole():
    world = Scene(terrain=FIXTURE).world
    player, furnace = world.players[0], world.container(-42, 64, -25)
    assert (player.pos, player.yaw, player.health, player.xp) == ((-39.7, 64, -24.3), 33.3, 13.5, 55)
    assert (player.count("log"), player.armour, player.selected, world.time) == (100, 2, 2, 9876)
    assert world.container(-42, 64, -26).count("diamond") == 70 and world.sign(-42, 64, -24) == SIGN
    assert furnace.slots == (("iron_ore", 2, 0), ("coal", 1, 0), ("iron_ingot", 1, 0)) and furnace.cook_ticks == 30
    later = Block.ICE, Block.CACTUS, Block.CLAY, Block.REEDS, *range(Block.NETHERRACK, Block.BED)
    for place, block in enumerate(block for block in Block if block <= Block.BED and block not in later):
        cell = -50 + 2 * (place % 10), 70, -35 + 2 * (place // 10)
        assert (world.get_block(*cell), world.get_data(*cell)) == (block, place % 16)
    kinds = [entity.kind for entity in world.entities()]
    assert kinds == [voxelgym.Kind(kind).name.lower() for kind in range(2, 21)]
    assert [world.entities()[place].item for place in (4, 6, 8)] == ["saddle", "cyan_wool", "log"]
    assert world.get_block(900, 63, 900) == Block.STONE and world.get_block(900, 64, 900) == Block.AIR


def test_nbtlib_reads_the_layout_of_alpha(tmp_path):
    homestead().world.save(tmp_path / "a")
    data = nbtlib.load(tmp_path / "a" / "level.dat")["Data"]
    assert list(data["Player"]["Pos"]) == [-39.7, 65.62, -24.3] and data["Time"] == 9876
    assert {"id": 306, "Count": 1, "Damage": 0, "Slot": 103} in data["Player"]["Inventory"]
    assert (data["voxelgym"]["Format"], data["voxelgym"]["Generator"]) == (1, 1)
    levels = [nbtlib.load(path)["Level"] for path in (tmp_path / "a").glob("*/*/c.*.dat")]
    assert len(levels) == 49 and all(level.keys() - {"voxelgym"} == set(ALPHA_TAGS.split()) for level in levels)
    level = nbtlib.load(tmp_path / "a" / "1p" / "1q" / "c.-3.-2.dat")["Level"]
    index = 64 + 128 * (-26 & 15) + 2048 * (-42 & 15)
    assert level["Blocks"][index] == Block.CHEST and level["Data"][index // 2] & 15 == 2
    assert level["HeightMap"][16 * (-26 & 15) + (-42 & 15)] == 65
    assert {"Chest", "Furnace", "Sign"} <= {tile["id"] for tile in level["TileEntities"]}
    assert {"Zombie", "Item", "PrimedTnt"} <= {entity["id"] for level in levels for entity in level["Entities"]}


def test_what_another_program_changes_wins_over_our_own_tags(tmp_path):
    homestead().world.save(tmp_path)
    with nbtlib.load(tmp_path / "level.dat") as file:
        file["Data"]["SpawnX"] = nbtlib.Int(100)
        file["Data"]["Player"]["Health"] = nbtlib.Short(4)
        file["Data"]["Player"]["Pos"][1] = nbtlib.Double(101.62)
    player = Scene(terrain=tmp_path).player
    assert (player.health, player.pos[1], player.respawn_point) == (4, 100, (100, 64, 0))


def test_beyond_the_chunks_the_same_land_goes_on_whatever_the_seed(tmp_path):
    scene = Scene(terrain="natural", seed=2**64 - 5)
    x, _, z = map(int, scene.player.pos)
    box = (x, 0, z), (x + 120, 127, z + 3)
    for seed in (1, 2):
        second = reopened(scene, tmp_path, seed=seed)
        assert second.world.seed == seed and (second.world.get_blocks(*box) == scene.world.get_blocks(*box)).all()


def test_a_saved_world_looks_and_plays_as_the_generated_one(tmp_path):
    options = {"obs": ["rgb", "depth", "voxels", "lidar"], "image_size": 24, "seed": 0}
    scene = Scene(terrain="natural", **options)
    second = reopened(scene, tmp_path, **options)
    for one in (scene, second):
        x, y, z = map(int, one.player.pos)
        one.world.fill((x - 3, y - 4, z - 3), (x + 3, y, z + 3), "air")
    for action in random_actions(scene.env.action_space, 200):
        assert_same(scene.env.step(action)[0], second.env.step(action)[0])


def test_an_unopened_dungeon_keeps_its_treasure_and_its_spawner(tmp_path):
    scene = Scene(terrain="natural")
    x, y, z = next(s for i in range(999) if (s := dungeon_in_chunk(scene.world._world, 16 * i, 900))[1] != NO_DUNGEON)
    scene.world.set_block(x, 127, z, "glass")
    second = reopened(scene, tmp_path, mobs=True)
    assert second.world.container(x, y, z + 3).slots == scene.world.container(x, y, z + 3).slots != (None,) * 27
    second.player.pos, second.player.invulnerable = (x + 2.5, y, z + 0.5), True
    second.until(lambda: any(np.abs(np.subtract(e.pos, (x, y, z))).max() < 5 for e in second.world.entities()), 30)


def test_what_was_under_way_goes_on(tmp_path):
    scene = Scene()
    scene.world.set_block(8, 64, 0, "flowing_water")
    scene.world.set_block(-2, 64, 0, "furnace")
    scene.world.container(-2, 64, 0).put("sand")
    scene.world.container(-2, 64, 0).put("coal")
    scene.step(7)
    second = reopened(scene, tmp_path)
    for _ in range(20):
        scene.step(10)
        second.step(10)
        assert described(second.world, (-3, 64, -9), (17, 64, 9)) == described(scene.world, (-3, 64, -9), (17, 64, 9))
    assert second.world.container(-2, 64, 0).count("glass") == 1 and second.world.get_block(15, 64, 0) != Block.AIR


def test_a_rider_is_in_the_saddle_again(tmp_path):
    scene = Scene()
    scene.world.spawn("minecart", (0.5, 64, 2))
    scene.player.pitch = 35
    scene.step(2, use=True)
    second = reopened(scene, tmp_path)
    assert second.player.vehicle.kind == "minecart" and second.player.pos == scene.player.pos


def test_the_maps_tables_and_lights_work_until_they_are_broken(tmp_path):
    scene = Scene()
    scene.world.fill((-4, 40, -4), (4, 43, 4), "air")
    scene.world.set_block(2, 40, 0, "crafting_table")
    scene.world.set_block(-2, 40, 0, "torch")
    scene.world.set_block(-2, 40, 3, "redstone_torch")
    scene.player.pos = 0.5, 40, 0.5
    second = reopened(scene, tmp_path, obs="rgb", image_size=8)
    second.player.give("planks", 16)
    for _ in range(2):
        second.step(craft="chest")
        assert second.player.count("chest") == 1
        assert_lights_agree(second, (-4, 40, -4), (4, 43, 4), searches=1 if second.world.get_block(2, 40, 0) else 0)
        second.world.fill((-2, 40, 0), (2, 40, 0), "air")


def test_each_world_of_a_batch_has_its_own_edits_and_starts_afresh(tmp_path):
    homestead().world.save(tmp_path)
    envs = make_vec("Sandbox", 3, terrain=str(tmp_path))
    envs.reset(seed=0)
    hashes, cell = envs.state_hash(), (-42, 64, -23)
    envs.worlds[1].set_block(*cell, "crafting_table", 0)
    envs.worlds[2].container(-42, 64, -26).put("dirt")
    assert [world.get_data(*cell) for world in envs.worlds] == [2, 0, 2]
    assert [world.container(-42, 64, -26).count("dirt") for world in envs.worlds] == [0, 0, 1]
    envs.worlds[1].set_block(*cell, "crafting_table", 2)
    assert envs.worlds[1]._world.state.edit_count == 0
    envs.reset(seed=0)
    assert (envs.state_hash() == hashes).all()
    grown = make_vec("Sandbox", 4, terrain=tmp_path)._batch.size - envs._batch.size
    assert grown < 1.05 * make_vec("Sandbox", 1, terrain="flat")._batch.size


def test_copies_and_snapshots_need_no_folder(tmp_path):
    scene = reopened(homestead(), tmp_path)
    snapshot = scene.env.snapshot()
    Scene().world.save(tmp_path)
    for twin in (copy.deepcopy(scene.env), pickle.loads(pickle.dumps(scene.env))):
        assert twin.state_hash() == scene.env.state_hash() and twin.world.sign(-42, 64, -24) == SIGN
    with pytest.raises(ValueError, match="another task or terrain"):
        Scene(terrain=tmp_path).env.restore(snapshot)


def test_a_task_tops_up_its_kit_and_sets_what_it_names(tmp_path):
    scene = Scene()
    scene.player.pos, scene.player.yaw, scene.world.time = (70.5, 64, 3.5), 90, 15_000
    scene.player.give("dirt", 5)
    scene.world.save(tmp_path / "maps" / "plain")
    text = '[options]\nterrain = "maps/plain"\n[start]\nhealth = 7\ninventory = { dirt = 8, apple = 1 }\n'
    env = voxelgym.VoxelEnv(task_file(tmp_path, f'extends = "Sandbox"\n{text}'))
    env.reset()
    player = env.world.players[0]
    assert (player.pos, player.yaw, player.health, env.world.time) == ((70.5, 64, 3.5), 90, 7, 15_000)
    assert (player.count("dirt"), player.count("apple")) == (8, 1)
    navigating = Scene("Navigate", terrain=tmp_path / "maps" / "plain")
    assert navigating.world.time == 6000
    assert np.hypot(navigating.world.goal[0] - 70.5, navigating.world.goal[2] - 3.5) == pytest.approx(64, abs=2)


def test_tasks_with_and_without_a_map_share_a_batch(tmp_path):
    homestead().world.save(tmp_path / "home")
    files = [
        task_file(tmp_path, f'extends = "Sandbox"\n[options]\nterrain = "{name}"', name.title())
        for name in ("home", "flat")
    ]
    envs = voxelgym.VoxelVectorEnv(num_envs=2, tasks=files)
    for tasks, expected in (([0, 1], [Block.CHEST, Block.AIR]), ([1, 0], [Block.AIR, Block.CHEST])):
        envs.reset(seed=0, options={"tasks": tasks})
        assert [world.get_block(-42, 64, -26) for world in envs.worlds] == expected


def test_players_who_are_away_are_kept_and_newcomers_start_nearby(tmp_path):
    def team(size, terrain):
        env = voxelgym.parallel_env("Sandbox", num_agents=size, terrain=terrain)
        env.reset(seed=0)
        return env.unwrapped.world

    world = team(2, "flat")
    world.players[0].pos, world.players[1].pos = (300.5, 64, 0.5), (-200.5, 64, 9.5)
    world.players[1].give("diamond", 3)
    world.save(tmp_path)
    Scene(terrain=tmp_path).world.save(tmp_path)
    first, second, third = team(3, tmp_path).players
    assert (second.pos, second.count("diamond")) == ((-200.5, 64, 9.5), 3)
    assert np.abs(np.subtract(third.pos, first.pos)).max() <= 2


def test_a_dead_player_comes_back_at_the_start(tmp_path):
    scene = Scene()
    scene.player.pos, scene.player.health = (90, -70, 0), 0
    player = reopened(scene, tmp_path).player
    assert (player.pos, player.health) == ((0.5, 64, 0.5), 20)


def test_classic_terrain_keeps_its_crowd_and_its_clock(tmp_path):
    scene = Scene(terrain="classic", mobs=True)
    scene.step(300)
    second = reopened(scene, tmp_path, mobs=True)
    assert [e.pos for e in second.world.entities()] == [e.pos for e in scene.world.entities()]
    assert len(second.world.entities()) == 100 and second.env.metadata["render_fps"] == 60


def test_a_score_names_the_map_that_it_was_on(capsys):
    assert main(["eval", "Gather", "--terrain", str(FIXTURE), "--episodes", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["options"] == {"terrain": str(FIXTURE)}


def test_a_player_in_a_closed_door_stays_underground(tmp_path):
    scene = Scene()
    scene.world.fill((0, 20, 0), (0, 21, 0), "wooden_door")
    scene.player.pos = 0.3, 20, 0.6
    assert reopened(scene, tmp_path).player.pos == (0.3, 20, 0.6)
    scene.world.fill((0, 20, 0), (0, 21, 0), "stone")
    assert reopened(scene, tmp_path).player.pos == (0.3, 64, 0.6)


def test_monsters_just_beyond_the_simulated_radius_wait(tmp_path):
    scene = Scene()
    for angle in np.linspace(0, 6, 40):
        scene.world.spawn("zombie", (0.5 + 32.15 * np.sin(angle), 64, 0.5 + 32.15 * np.cos(angle)))
    second = reopened(scene, tmp_path)
    second.step(5)
    assert len(second.of_kind("zombie")) == 40


def test_a_skeletons_arrow_is_still_not_to_be_picked_up(tmp_path):
    scene = Scene(start_time=18_000)
    scene.world.spawn("skeleton", (0.5, 64, 9))
    scene.until(lambda: scene.of_kind("arrow"))
    scene.world.spawn("arrow", (9, 70, 9))
    assert [arrow.item for arrow in reopened(scene, tmp_path).of_kind("arrow")] == [None, "arrow"]
