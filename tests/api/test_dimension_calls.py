"""Scene calls, extensions and packs in the Nether and the End, and what a world without them refuses."""

import numpy as np
import pytest
from scenes import Scene, make_vec, task_file

import voxelgym
from voxelgym import Block, Item, Kind, ext

NAMES = ["overworld", "nether", "end"]
NEW_KINDS = [Kind(number).name.lower() for number in range(21, 31)]
NEEDS = "dimensions=True"


def started(count=2, **options):
    envs = make_vec("Sandbox-v0", count, **{"terrain": "flat", "mobs": False, "dimensions": True} | options)
    envs.reset(seed=0)
    return envs


def test_scene_calls_do_what_the_views_do_in_each_dimension():
    called, viewed = started(), started()
    for envs in (called, viewed):  # or the views would decide it at two places, and the call at one
        envs.worlds[1].players[0].on_ground = False
    called.set_blocks(1, (-3, 100, 4), ["gold_block", "sand", "chest"], dimension=NAMES)
    called.spawn(1, ["pig", "blaze", "enderman"], (1.5, 100, -2), dimension=np.arange(3))
    called.teleport(1, (7.25, 90, 1), dimension="nether")
    world = viewed.worlds[1]
    for name, block, kind in zip(NAMES, ["gold_block", "sand", "chest"], ["pig", "blaze", "enderman"], strict=True):
        world.set_block(-3, 100, 4, block, dimension=name)
        world.spawn(kind, (1.5, 100, -2), dimension=name)
    world.players[0].dimension, world.players[0].pos = "nether", (7.25, 90, 1)
    assert called.state_hash().tolist() == viewed.state_hash().tolist()
    assert called.blocks_at(1, (-3, 100, 4), dimension=NAMES).tolist() == [Block.GOLD_BLOCK, Block.SAND, Block.CHEST]


def test_teleport_keeps_each_players_dimension_and_its_border():
    envs = started()
    envs.worlds[1].players[0].dimension = "end"
    envs.teleport(None, (5, 70, 6))
    found = [(world.players[0].dimension, world.players[0].pos) for world in envs.worlds]
    assert found == [("overworld", (5, 70, 6)), ("end", (5, 70, 6))]
    with pytest.raises(ValueError, match=r"Row 1 of teleport.*250,?000"):
        envs.teleport(None, (300_000, 70, 6))


@pytest.mark.parametrize(
    ("dimension", "x", "message"),
    [
        ("neither", 0, "Did you mean 'nether'"),
        (3, 0, "0 to 2, not 3"),
        (-1, 0, "not -1"),
        ("nether", -250_001, "x must"),
    ],
)
def test_a_bad_dimension_or_a_cell_beyond_its_border_changes_nothing(dimension, x, message):
    before = (envs := started()).state_hash().tolist()
    with pytest.raises(ValueError, match=f"Row 1 .*{message}"):
        envs.set_blocks(0, [(0, 90, 0), (x, 90, 0)], "stone", dimension=["end", dimension])
    assert envs.state_hash().tolist() == before


def test_a_world_without_dimensions_refuses_them_and_their_kinds(tmp_path):
    envs = started(dimensions=False)
    with pytest.raises(ValueError, match=NEEDS):
        envs.teleport(0, (0, 70, 0), dimension="nether")
    for kind in NEW_KINDS:
        with pytest.raises(ValueError, match=NEEDS):
            envs.spawn(0, kind, (0, 70, 0))
        with pytest.raises(ValueError, match=NEEDS):
            envs.worlds[0].spawn(kind, (0, 70, 0))
    task = task_file(tmp_path, '[mobs.one]\nkind = ["pig", "blaze"]')
    with pytest.raises(ValueError, match=f"blaze.*{NEEDS}"):
        voxelgym.VoxelEnv(task)
    assert voxelgym.VoxelEnv(task, dimensions=True).observation_space["dimension"]


@pytest.mark.parametrize("item", ["ender_pearl", "eye_of_ender"])
def test_without_dimensions_pearls_and_eyes_are_not_thrown(item):
    scene = Scene("Sandbox-v0")
    scene.hold(item)
    scene.step(3, use=True)
    assert scene.player.count(item) == 1 and not scene.world.entities()


@pytest.mark.parametrize("row", ['like = "blaze"', 'like = "zombie"\nspawns = 0\ngoals = ["bombard"]'])
def test_a_packs_mob_that_needs_dimensions_is_refused_without_them(tmp_path, row):
    (tmp_path / "pack.toml").write_text(f"format = 1\n[entities.imp]\n{row}")
    with pytest.raises(ValueError, match=f"imp.*{NEEDS}"):
        Scene("Sandbox-v0", packs=[tmp_path]).world.spawn("imp", (0, 70, 0))
    assert Scene("Sandbox-v0", packs=[tmp_path], dimensions=True).world.spawn("imp", (0, 70, 0)).exists
    (tmp_path / "pack.toml").write_text('format = 1\n[entities.imp]\nlike = "blaze"\nspawns = 5')
    with pytest.raises(ValueError, match=f"imp.*{NEEDS}"):
        voxelgym.VoxelEnv("Sandbox-v0", packs=[tmp_path])
    (tmp_path / "pack.toml").write_text('format = 1\n[entities.imp]\nlike = "ender_dragon"')
    with pytest.raises(ValueError, match="can be like one of"):
        voxelgym.load_packs(tmp_path)


@pytest.mark.parametrize("terrain", ["flat", "biomes"])
def test_only_a_world_with_dimensions_crafts_their_items(terrain):
    for dimensions in (False, True):
        scene = Scene("Sandbox-v0", terrain=terrain, dimensions=dimensions, obs=["item_mask", "text"])
        scene.player.give("stone", 4)
        scene.player.give("gold_ingot")
        obs = scene.env.observe()
        assert obs["item_mask"][0, [Item.STONE_BRICKS, Item.GOLD_NUGGET]].tolist() == [dimensions] * 2
        assert ("stone_bricks" in obs["text"]) == bool(scene.player.match_recipe([["stone"] * 2] * 2)) == dimensions
        scene.step(craft="stone_bricks")
        assert scene.player.count("stone_bricks") == 4 * dimensions
        assert ("this world has no such recipe" in scene.obs["text"]) != dimensions


def test_the_default_actions_have_their_items_only_with_dimensions(tmp_path):
    for dimensions in ("false", "true"):
        task = task_file(tmp_path, f'items = "all"\n[options]\nterrain = "biomes"\ndimensions = {dimensions}')
        names = voxelgym.VoxelEnv(task).action_names
        assert "equip_cactus" in names and ("equip_netherrack" in names) == (dimensions == "true")


@ext.sensor(shape=(8,), low=-1000, high=1000)
def surroundings(world, player, out):
    x, y, z = ext.cell(player)
    out[0], out[1], out[2], out[3] = ext.dimension(player), x, ext.position(player)[0], ext.block_at(world, x, y - 1, z)
    out[4] = ext.raycast(world, ext.eyes(player), (0.0, -1.0, 0.0), 5.0)[2]
    out[5] = ext.block_at(ext.in_dimension(world, ext.Dimension.OVERWORLD), x, 63, z)
    out[6], out[7] = ext.count_near(player, Kind.PIG, 1e9), ext.block_at(world, 600_000, 0, 0)


@ext.on_tick
def scripted(world):
    first, second = ext.player(world, 0), ext.player(world, 1)
    if ext.tick(world) == 0:
        ext.teleport(first, -7.5, 100.0, 2.5)
        ext.teleport(second, 3.5, 100.0, 2.5, ext.Dimension.END)
        ext.set_block(world, -8, 99, 2, Block.GOLD_BLOCK)
        ext.set_block(ext.in_dimension(world, ext.dimension(second)), 3, 99, 2, Block.IRON_BLOCK)
        ext.spawn(world, Kind.PIG, -5.5, 100.0, 2.5)


def test_extensions_have_local_places_in_the_dimension_of_their_player():
    envs = started(1, num_agents=2, extensions=[surroundings, scripted], obs=["surroundings"])
    envs.worlds[0].players[0].dimension = "nether"
    envs.worlds[0].fill((-9, 100, 1), (-4, 103, 3), "air", dimension="nether")
    seen = envs.step(np.zeros(envs.action_space.shape, int))[0]["surroundings"].reshape(2, 8).tolist()
    assert seen[0] == [1, -8, -7.5, Block.GOLD_BLOCK, -8, Block.STONE, 1, Block.AIR]
    assert seen[1] == [2, 3, 3.5, Block.IRON_BLOCK, 3, Block.STONE, 0, Block.AIR]


def test_an_extension_cannot_reach_what_needs_dimensions_without_them():
    @ext.on_tick
    def summon(world):
        if ext.tick(world) == 0:
            ext.spawn(world, Kind.BLAZE, 0.5, 70.0, 0.5)
        else:
            ext.teleport(ext.player(world, 0), 0.5, 70.0, 0.5, ext.Dimension.NETHER)

    scene = Scene("Sandbox-v0", extensions=[summon])
    for _ in range(2):
        with pytest.raises(ext.ExtensionError, match=NEEDS):
            scene.step()
    assert not scene.world.entities() and scene.player.dimension == "overworld"
