"""The generator's settings: their effects, their checks, and that saves, clients and snapshots keep them."""

import numpy as np
import pytest
from net_scenes import Table
from pack_files import write_pack
from scenes import Scene, make_vec, task_file
from voxelgym_agents import make_expert
from voxelgym_agents.training.config import Config

import voxelgym
from voxelgym import Block
from voxelgym.content.content_set import BUILT_IN

TERRAINS = ["natural", "biomes"]
SETTINGS = {"relief": (0.5, 2), "sea_level": (50, 68), "trees": 2, "caves": (0, 3), "ores": {"gold_ore": 8}}
IS_GROUND = (BUILT_IN.block_property("opacity") == 15) & (BUILT_IN.block_property("counts_as") != Block.LOG)


def lines(world, length=1500):
    """Two lines of the land, indexed [x, y, z]."""
    return np.concatenate([world.get_blocks((x, 0, 0), (x, 127, length)) for x in (0, 900)])


def land(terrain, **options):
    return lines(Scene(terrain=terrain, **options).world)


def heights(blocks):
    return (IS_GROUND[blocks] * np.arange(128)[:, None]).max(1)


@pytest.mark.parametrize("terrain", TERRAINS)
def test_each_setting_has_its_effect(terrain):
    usual = land(terrain, biomes=["forest"] if terrain == "biomes" else None)

    def changed(**options):
        return land(terrain, biomes=["forest"] if terrain == "biomes" else None, **options)

    def ratio(blocks, block, top=128):
        return (blocks[:, 11:top] == block).sum() / (usual[:, 11:top] == block).sum()

    assert heights(changed(relief=2, caves=0)).std() / heights(changed(caves=0)).std() == pytest.approx(2, rel=0.1)
    assert np.nonzero(changed(sea_level=70, relief=2) == Block.WATER)[1].max() == 70
    assert ratio(changed(trees=0), Block.LEAVES) == 0 and 0.3 < ratio(changed(trees=0.5), Block.LEAVES) < 0.7
    assert ratio(changed(caves=0), Block.AIR, 35) == 0 and 2.2 < ratio(changed(caves=3), Block.AIR, 35) < 3.3
    rich = changed(ores={"iron_ore": 3, "coal_ore": 0})
    assert ratio(rich, Block.COAL_ORE) == 0 and ratio(rich, Block.IRON_ORE) == pytest.approx(3, rel=0.2)


def test_neutral_settings_leave_natural_terrain_as_it_is():
    assert (land("natural", ores={"iron_ore": 1}) == land("natural")).all()


def test_a_packs_ore_has_a_richness(tmp_path):
    options = {"packs": [write_pack(tmp_path / "ruby")]}
    ruby = Scene(**options).world.content.Block.RUBY_ORE
    usual, rich = ((land("biomes", ores={"ruby_ore": factor}, **options) == ruby).sum() for factor in (1, 4))
    assert rich / usual == pytest.approx(4, rel=0.3)


def test_a_range_in_a_task_file_is_drawn_from_by_the_seed(tmp_path):
    text = 'extends = "Sandbox"\n[options]\nterrain = "biomes"\nstart = "ocean"\nsea_level = [60, 63]'
    envs, levels = make_vec(task_file(tmp_path, text), 40), []
    for _ in range(2):
        envs.reset(seed=0)
        levels.append([int(world.players[0].pos[1]) - 1 for world in envs.worlds])  # the shore is at sea level
    assert levels[0] == levels[1] and set(levels[0]) == {60, 61, 62, 63}


@pytest.mark.parametrize(
    "options",
    [
        {"start": "forest", "trees": 0},
        {"start": "trees", "trees": 1e-9},
        {"start": "cave", "caves": 0},
        {"relief": 0},
        {"sea_level": 75},
        {"terrain": "biomes", "start": "trees", "biomes": ["desert"]},
        {"terrain": "biomes", "start": "cave", "caves": 1e-9},
        {"terrain": "biomes", "biomes": ["ocean", "beach"], "sea_level": 80},
    ],
)
def test_a_start_that_cannot_be_found_gives_way_to_dry_land(options):
    scene = Scene(**{"terrain": "natural"} | options)
    x, y, z = np.floor(scene.player.pos).astype(int).tolist()
    assert y > options.get("sea_level", 63) and IS_GROUND[scene.world.get_block(x, y - 1, z)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"biomes": ["dessert"]}, "Unknown biome 'dessert'. Did you mean 'desert'.*plains, forest"),
        ({"biomes": ["ocean", "river"]}, "at least one that has dry land"),
        ({"biomes": []}, "at least one"),
        ({"biomes": 3}, "a list of names"),
        ({"biomes": ["taiga"], "start": "desert"}, "Valid choices: taiga"),
        ({"start": "tundra"}, "Valid choices: land, trees, forest, cave, nether, fortress, end, ocean"),
        ({"start": "desert", "terrain": "natural"}, 'needs terrain="biomes"'),
        ({"biomes": ["taiga"], "terrain": "natural"}, 'needs terrain="biomes"'),
        ({"relief": 2, "terrain": "flat"}, 'needs terrain="natural" or "biomes"'),
        ({"relief": 3}, "from 0 to 2"),
        ({"relief": float("nan")}, "from 0 to 2"),
        ({"caves": (2, 1)}, "is empty"),
        ({"sea_level": 60.5}, "whole number from 32 to 80"),
        ({"sea_level": 70, "relief": 0.2, "terrain": "natural"}, "too little dry land.*up to 65"),
        ({"ores": {"diamond": 2}}, "Did you mean 'diamond_ore'"),
        ({"ores": {"iron_ore": 64}}, "as many veins"),
        ({"ores": {"iron_ore": 64, "coal_ore": 64}}, "Lower several"),
        ({"ores": 2}, "a factor for each ore"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        voxelgym.VoxelEnv("Sandbox", **{"terrain": "biomes"} | options)


def test_an_ore_that_is_too_rich_is_told_the_most_that_fits():
    with pytest.raises(ValueError, match="diamond_ore may be up to") as caught:
        voxelgym.VoxelEnv("Sandbox", ores={"diamond_ore": 64, "gold_ore": 2})
    most = int(str(caught.value).split()[-1].rstrip("."))
    voxelgym.VoxelEnv("Sandbox", ores={"diamond_ore": most, "gold_ore": 2})
    with pytest.raises(ValueError, match=f"up to {most}"):
        voxelgym.VoxelEnv("Sandbox", ores={"diamond_ore": most + 1, "gold_ore": 2})


def test_the_trainer_takes_biomes_for_the_generator_beside_a_folder_of_that_name(tmp_path):
    (tmp_path / "biomes").mkdir()
    assert Config(env={"terrain": "biomes"}).with_absolute_paths(tmp_path).env["terrain"] == "biomes"


def test_a_batch_mixes_terrains_and_a_snapshot_knows_its_own():
    tasks = [
        {"name": f"In_{name}", "extends": "Gather", "options": {"terrain": "biomes", "biomes": [name]}}
        for name in ("taiga", "jungle")
    ]
    envs = make_vec("Gather", 2).unwrapped
    envs.reset(seed=0)
    envs.set_tasks([envs.add_task(task) for task in tasks])
    envs.reset(seed=0)
    assert [world.biome(0, 0) for world in envs.worlds] == ["taiga", "jungle"]
    with pytest.raises(ValueError, match="another task or terrain"):
        Scene(terrain="natural", relief=2).env.restore(Scene(terrain="natural").env.snapshot())


@pytest.mark.parametrize("terrain", TERRAINS)
def test_a_save_keeps_the_settings(tmp_path, terrain):
    world = Scene(terrain=terrain, **SETTINGS).world
    world.save(tmp_path / "world")
    loaded = Scene(terrain=tmp_path / "world", seed=9).world
    assert (lines(loaded, 300) == lines(world, 300)).all() and loaded.biome(900, 0) == world.biome(900, 0)


def test_a_client_generates_the_servers_terrain():
    with Table(terrain="biomes", biomes=["swamp", "desert"], mobs=False, **SETTINGS) as table:
        session = table.join()
        table.step(2)
        assert (lines(session.seats[0].world, 300) == lines(table.world, 300)).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["birch_forest", "taiga", "jungle", "swamp"])
def test_the_expert_gathers_logs_of_any_species(name):
    envs = make_vec("Gather", 2, terrain="biomes", biomes=[name])
    assert voxelgym.evaluate(envs, make_expert(envs), seeds=[0, 1])["success_rate"] == 1
