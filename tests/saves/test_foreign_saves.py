"""Worlds that Minecraft, or an editor, wrote."""

import shutil

import nbtlib
import numpy as np
import pytest
from save_scenes import FIXTURE, doubles, plain_chunk, real_files, stack, tile, write_foreign
from scenes import Scene

from voxelgym import Block
from voxelgym.saves import nbt
from voxelgym.saves.chunks import chunk_path, read_cells
from voxelgym.saves.light import Lighting
from voxelgym.saves.reading import open_world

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
    blocks[10, 0, :8], data[10, 0, :8] = [35, 35, 26, 85, 85, 200, 68, 23], [0, 14, 9, 0, 0, 3, 5, 4]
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
    assert "11 things" in message and "2 fence blocks as planks" in message and "1 'Squid' entities left out" in message
    names = "white_wool red_wool bed planks planks stone sign chest".split()
    assert [world.get_block(x, 10, 0).name.lower() for x in range(8)] == names
    assert [world.get_data(x, 10, 0) for x in range(8)] == [0, 0, 9, 0, 0, 0, 12, 4]
    assert world.container(7, 10, 0).slots[:4] == (("red_wool", 5, 0), ("chicken", 2, 0), None, None)
    assert world.sign(6, 10, 0)[0] == "a line that is " and [e.kind for e in world.entities()] == ["zombie"]


def opened_row(folder, ids, values=0, y=10, cover=Block.AIR, tags=(), **data):
    """Return the names that a row of a foreign map's blocks is read as, and the map."""
    blocks, nibbles = plain_chunk()
    blocks[y, 0, : len(ids)], nibbles[y, 0, : len(ids)], blocks[y + 1, 0] = ids, values, cover
    saved = open_world(write_foreign(folder, {(0, 0): plain_chunk(), (0, 1): (blocks, nibbles, tags)}, **data))
    return [Block(block).name.lower() for block in saved.chunk(0, 1)[0][y, 0, : len(ids)]], saved


def test_betas_plants_and_species_of_tree_are_read_with_no_warning(tmp_path):
    player = {"Pos": doubles(4, 12, 4), "Inventory": [stack(17, 0, 1, 2), stack(24, 1), stack(338, 2)]}
    ids, values = [24, 31, 32, 79, 81, 83, 17, 17, 18], [0, 1, 0, 0, 3, 0, 0, 1, 10]
    names, saved = opened_row(tmp_path, ids, values, Player=player)
    assert names == "sandstone tall_grass dead_bush ice cactus reeds log spruce_log birch_leaves".split()
    assert [saved.contents.players[0].slots[slot].item for slot in range(3)] == [Block.BIRCH_LOG, Block.SANDSTONE, 338]


def test_infdevs_sixteen_wools_keep_their_colours_as_blocks_and_as_items(tmp_path):
    player = {"Pos": doubles(4, 12, 4), "Inventory": [stack(21 + slot, slot) for slot in range(16)]}
    names, saved = opened_row(tmp_path, range(21, 37), Player=player)
    assert names == [Block(block).name.lower() for block in range(21, 37)]
    assert [saved.contents.players[0].slots[slot].item for slot in range(16)] == list(range(21, 37))


def test_betas_wool_takes_its_colour_from_the_data_value(tmp_path):
    sheep = [{"id": "Sheep", "Pos": doubles(4, 10, 20), "Color": np.int8(colour)} for colour in (0, 8)]
    player = {"Pos": doubles(4, 12, 4), "Inventory": [stack(35, 0), stack(35, 1, 1, 11)]}
    with pytest.warns(UserWarning, match="1 brown wool as orange_wool, 1 black wool as dark_grey_wool"):
        names, saved = opened_row(tmp_path, [35] * 16, range(16), tags={"Entities": sheep}, Player=player)
    colours = "white orange magenta capri yellow chartreuse rose dark_grey light_grey cyan purple ultramarine"
    assert names == [f"{colour}_wool" for colour in f"{colours} orange green red dark_grey".split()]
    assert [e.stack.item for e in saved.contents.entities] == [Block.WHITE_WOOL, Block.LIGHT_GREY_WOOL]
    slots = saved.contents.players[0].slots
    assert [slots[slot].item for slot in (0, 1)] == [Block.WHITE_WOOL, Block.ULTRAMARINE_WOOL]


@pytest.mark.parametrize(
    ("ids", "options", "expected", "warning"),
    [
        ([21, 35], {"y": 5, "cover": Block.STONE}, "stone white_wool", "lapis ore"),
        ([24, 25], {"cover": Block.SAND}, "sandstone planks", "note block"),
        ([22, 82], {}, "ultramarine_wool clay", "lapis block"),
        ([22], {"SnowCovered": np.int8(0)}, "ultramarine_wool", "lapis block"),
        ([25], {"tags": {"TileEntities": [tile("Music", 0, 10, 16)]}}, "planks", "note block"),
        ([21, 22, 35], {}, "red_wool orange_wool light_grey_wool", "21 to 25 are read as Infdev's wool"),
    ],
)
def test_the_contents_decide_between_infdevs_ids_and_betas(tmp_path, ids, options, expected, warning):
    with pytest.warns(UserWarning, match=warning):
        assert opened_row(tmp_path, ids, **options)[0] == expected.split()


def test_our_wool_and_bed_survive_a_program_that_drops_our_tag(tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "world")
    with nbtlib.load(folder / "level.dat") as file:
        del file["Data"]["voxelgym"], file["Data"]["Player"]["voxelgym"]
    before, after = open_world(FIXTURE), open_world(folder)
    assert all((before.chunk(*place)[0] == after.chunk(*place)[0]).all() for place in before.chunk_positions)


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
    bare, natural = Scene(terrain=write_foreign(tmp_path / "c", {(0, 0): island})), Scene(terrain="natural", seed=0)
    box = (100, 0, 100), (110, 127, 110)
    assert (bare.world.get_blocks(*box) == natural.world.get_blocks(*box)).all() and bare.world.time == 0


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
