"""Worlds that Minecraft, or an editor, wrote."""

import shutil

import numpy as np
import pytest
from save_scenes import doubles, plain_chunk, real_files, stack, tile, write_foreign
from scenes import Scene

from voxelgym import Block
from voxelgym.saves import nbt
from voxelgym.saves.chunks import chunk_path, read_cells
from voxelgym.saves.light import Lighting

pytestmark = pytest.mark.filterwarnings("error")
REAL_CHUNKS = [(0, 0), (-11, -2), (-7, 0), (-7, 1)]


def test_chunks_have_minecrafts_paths():
    assert [chunk_path(place).as_posix() for place in REAL_CHUNKS[1:3]] == ["1h/1q/c.-b.-2.dat", "1l/0/c.-7.0.dat"]


def test_the_real_world_has_its_blocks_chests_and_animals():
    folder, files = real_files()
    world = Scene(terrain=folder / "alpha_world").world
    for x, z in REAL_CHUNKS:
        ids, counts = np.unique(
            world.get_blocks((16 * x, 0, 16 * z), (16 * x + 15, 127, 16 * z + 15)), return_counts=True
        )
        expected = files[f"alpha_world/{chunk_path((x, z)).as_posix()}"]["block_counts"]
        assert dict(zip(map(str, ids), counts, strict=True)) == expected
    assert world.container(-174, 17, -20).slots[1] == ("saddle", 1, 0) and world.time == 885
    assert (world.get_block(-172, 17, -21), world.get_data(-172, 17, -21)) == (Block.MOB_SPAWNER, 2)
    assert sorted(e.kind for e in world.entities()).count("sheep") == 3 and len(world.entities()) == 12
    assert [e.pos for e in world.entities() if e.pos[0] < -160] == [(-165.875, 66, -25.744542424768508)]


def test_an_agent_walks_on_the_real_chunks():
    scene = Scene(terrain=real_files()[0] / "alpha_world")
    assert scene.player.pos == (7.5, 72, 7.5) and scene.world.get_block(7, 71, 7) == Block.GRASS
    scene.player.pos = -104.5, 71, 2.5
    scene.until(lambda: scene.player.pos[2] > 28, 300, forward=True, jump=True)
    scene.step(20)
    x, y, z = np.floor(scene.player.pos).astype(int).tolist()
    assert scene.player.on_ground and scene.player.health > 0 and scene.world.get_block(x, y - 1, z) != Block.AIR
    assert len(scene.of_kind("sheep")) == 3


def test_our_light_is_minecrafts_where_the_neighbours_are_known():
    levels = {
        at: nbt.loads((real_files()[0] / "alpha_world" / chunk_path(at)).read_bytes())[1]["Level"] for at in REAL_CHUNKS
    }
    for place, level in levels.items():
        sky, glow, heights = Lighting(lambda at: read_cells(levels[at])[0] if at in levels else None).of(place)
        assert heights.tobytes() == level["HeightMap"]
        for ours, name in ((sky, "SkyLight"), (glow, "BlockLight")):
            theirs = read_cells(level | {"Data": level[name]})[1]
            assert (ours == theirs).mean() > 0.96, (place, name)


def test_ids_that_we_lack_are_replaced_with_one_warning(tmp_path):
    blocks, data = plain_chunk()
    blocks[10, 0, :8], data[10, 0, :8] = [35, 35, 26, 82, 82, 200, 68, 23], [0, 14, 9, 0, 0, 3, 5, 4]
    tiles = [
        tile("Sign", 6, 10, 0, Text1="a line that is too long"),
        tile("Trap", 7, 10, 0, Items=[stack(35, 0, 5, 14), stack(349, 1, 2), stack(2256, 2), stack(4, 3, 0)]),
        tile("Music", 8, 10, 0),
    ]
    mobs = [{"id": name, "Pos": doubles(5, 10, 5)} for name in ("PigZombie", "Squid")]
    write_foreign(tmp_path, {(0, 0): (blocks, data, {"TileEntities": tiles, "Entities": mobs})})
    with pytest.warns(UserWarning) as caught:
        world = Scene(terrain=tmp_path).world
    (message,) = (str(warning.message) for warning in caught)
    assert "11 things" in message and "2 clay blocks as dirt" in message and "1 'Squid' entities left out" in message
    names = "light_grey_wool red_wool bed dirt dirt stone sign chest".split()
    assert [world.get_block(x, 10, 0).name.lower() for x in range(8)] == names
    assert [world.get_data(x, 10, 0) for x in range(8)] == [0, 0, 9, 0, 0, 0, 12, 4]
    assert world.container(7, 10, 0).slots[:4] == (("red_wool", 5, 0), ("chicken", 2, 0), None, None)
    assert world.sign(6, 10, 0)[0] == "a line that is " and [e.kind for e in world.entities()] == ["zombie"]


def test_a_missing_seed_spawn_or_player_has_a_default(tmp_path):
    flooded, island = plain_chunk(), plain_chunk(20)
    flooded[0][10] = Block.WATER
    assert Scene(terrain=write_foreign(tmp_path / "a", {(0, 0): flooded, (-3, 2): island})).player.pos == (
        -40.5,
        21,
        39.5,
    )
    spawn = {"SpawnX": np.int32(3), "SpawnY": np.int32(64), "SpawnZ": np.int32(4)}
    assert Scene(terrain=write_foreign(tmp_path / "b", {(0, 0): island}, **spawn)).player.pos == (3.5, 21, 4.5)
    empty, natural = Scene(terrain=write_foreign(tmp_path / "c", {})), Scene(terrain="natural", seed=0)
    assert empty.player.pos == natural.player.pos and empty.world.time == 0


def test_a_foreign_player_has_its_feet_under_its_eyes(tmp_path):
    player = {"Pos": doubles(4.5, 11.62000000476837, 4.5), "Rotation": [np.float32(-388), np.float32(2)]}
    player |= {"Health": np.int16(7), "Fire": np.int16(-20), "Inventory": [stack(257, 0, 1, 12), stack(309, 100)]}
    found = Scene(terrain=write_foreign(tmp_path, {(0, 0): plain_chunk()}, Player=player) / "level.dat").player
    assert (found.pos, found.yaw, found.health, found.food, found.on_fire) == ((4.5, 10, 4.5), -28, 7, 20, False)
    assert found.held == ("iron_pickaxe", 1, 12) and found.armour == 2


def test_a_foreign_maps_crops_grow_and_its_paintings_hang(tmp_path):
    blocks, data = plain_chunk()
    blocks[9, 1], data[9, 1], blocks[10, 1], blocks[9, 0] = Block.FARMLAND, 7, Block.WHEAT_CROP, Block.WATER
    blocks[10, 12, 12] = Block.PLANKS
    wall = {"TileX": np.int32(12), "TileY": np.int32(10), "TileZ": np.int32(12), "Pos": doubles(12, 10, 12)}
    paintings = [{"id": "Painting", "Dir": np.int8(side)} | wall for side in range(4)]
    scene = Scene(
        terrain=write_foreign(tmp_path / "a", {(0, 0): (blocks, data, {"Entities": paintings})}), ticks_per_step=32
    )
    scene.step(200)
    assert sum(scene.world.get_data(x, 10, 1) for x in range(16)) > 0
    assert [(e.kind, e.yaw) for e in scene.world.entities()] == [("painting", yaw) for yaw in (-180, 90, 0, -90)]
    scene.world.save(tmp_path / "b")
    written = nbt.loads((tmp_path / "b" / chunk_path((0, 0))).read_bytes())[1]["Level"]["Entities"]
    assert [(tags["Dir"], tags["TileX"], tags["TileZ"]) for tags in written] == [(side, 12, 12) for side in range(4)]


def test_saving_over_a_foreign_world_keeps_the_original(tmp_path):
    folder = write_foreign(tmp_path / "World1", {(0, 0): plain_chunk()})
    before = (folder / "level.dat").read_bytes()
    with pytest.warns(UserWarning, match="kept as .*World1.original"):
        Scene(terrain=folder).world.save(folder)
    Scene(terrain=folder).world.save(folder)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["World1", "World1.original"]
    assert (tmp_path / "World1.original" / "level.dat").read_bytes() == before


def test_the_real_beta_level_is_named_as_a_later_format(tmp_path):
    shutil.copyfile(real_files()[0] / "beta_level.dat", tmp_path / "level.dat")
    with pytest.raises(ValueError, match=r"level.dat.*McRegion.*later"):
        Scene(terrain=tmp_path)
