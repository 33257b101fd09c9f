"""Strongholds: where they are, their rooms, and that both generators and the light agree about them."""

import itertools
import math

import numpy as np
import pytest
from scenes import Scene

from voxelgym import Block
from voxelgym.sim.world.block_index import indexed_block, indexed_blocks_in
from voxelgym.sim.world.block_light import has_block_light
from voxelgym.sim.world.blocks import find_column, find_section
from voxelgym.sim.world.read_region import read_blocks

FRAME, EYE = Block.END_PORTAL_FRAME, 4
RING = [(dx, dz) for dx in range(-2, 3) for dz in range(-2, 3) if max(abs(dx), abs(dz)) == 2 and abs(dx) != abs(dz)]


def all_strongholds(world, name="stronghold"):
    around = [(900 * math.cos(turn * math.pi / 6), 900 * math.sin(turn * math.pi / 6)) for turn in range(12)]
    return sorted({world.locate(name, near=near) for near in around})


def visit(scene, cell):
    scene.player.pos, scene.player.flying = (cell[0] + 0.5, cell[1], cell[2] + 0.5), True
    scene.step()


def test_three_lie_120_degrees_apart_at_640_to_1152_and_a_tenth_of_frames_have_eyes():
    scene, eyes, seen = Scene(dimensions=True), [], set()
    for seed in range(30):
        scene.env.reset(seed=seed)
        found = all_strongholds(scene.world)
        assert len(found) == 3 and all(640 <= math.hypot(x, z) <= 1152 and y < 53 for x, y, z in found)
        angles = sorted(math.degrees(math.atan2(z, x)) for x, _, z in found)
        assert np.diff(angles) == pytest.approx([120, 120], abs=2)
        seen |= set(found)
        for x, y, z in all_strongholds(scene.world, "portal_room"):
            assert all(scene.world.get_block(x + dx, y, z + dz) == FRAME for dx, dz in RING)
            eyes += [scene.world.get_data(x + dx, y, z + dz) >= EYE for dx, dz in RING]
    assert len(seen) == 90 and 0.07 < np.mean(eyes) < 0.13


def flood(open_cells, start):
    reached, waiting = {start}, [start]
    while waiting:
        x, y, z = waiting.pop()
        for cell in ((x - 1, y, z), (x + 1, y, z), (x, y - 1, z), (x, y + 1, z), (x, y, z - 1), (x, y, z + 1)):
            if cell not in reached and open_cells[cell]:
                reached.add(cell)
                waiting.append(cell)
    return reached


@pytest.mark.parametrize("seed", range(3))
def test_a_stronghold_is_one_sealed_space_with_one_portal_room(seed):
    world = Scene(seed=seed, dimensions=True).world
    x, y, z = world.locate("stronghold")
    blocks = world.get_blocks((x - 112, 0, z - 112), (x + 112, 63, z + 112))
    built = np.argwhere(blocks != Block.STONE)
    assert built[:, 1].max() < 53 and np.abs(built[:, ::2] - 112).max() < 112
    assert np.count_nonzero(blocks == FRAME) == 12 and np.count_nonzero(blocks == Block.LAVA) == 15
    air = blocks == Block.AIR
    assert len(flood(air, (112, y, 112))) == np.count_nonzero(air) > 3000
    for axis, shift in itertools.product(range(3), (-1, 1)):
        assert not (np.roll(air, shift, axis) & (blocks == Block.STONE)).any()


def test_the_portal_room_is_11_by_8_by_16_and_its_frames_face_a_hole_over_lava():
    scene, turns = Scene(dimensions=True), set()
    for seed in range(4):
        scene.env.reset(seed=seed)
        for x, y, z in all_strongholds(world := scene.world, "portal_room"):
            room = world.get_blocks((x & ~15, y - 4, z & ~15), (x | 15, y + 4, z | 15)) != Block.STONE
            size = np.ptp(np.argwhere(room), axis=0) + 1
            assert size[1] == 8 and sorted(size[::2]) == [11, 16]
            hole = world.get_blocks((x - 1, y - 2, z - 1), (x + 1, y, z + 1))
            assert (hole[:, 0] == Block.LAVA).all() and (hole[:, 1:] == Block.AIR).all()
            assert [world.get_data(x + dx, y, z + dz) & 3 for dx, dz in ((0, -2), (2, 0), (0, 2), (-2, 0))] == [
                0,
                1,
                2,
                3,
            ]
            for side, (dx, dz) in enumerate(((-1, 0), (1, 0), (0, -1), (0, 1))):
                steps = [(x + dx * (4 + step), y - step, z + dz * (4 + step)) for step in range(3)]
                if world.get_block(*steps[0]) == Block.STONE_STAIRS:
                    assert {(world.get_block(*cell), world.get_data(*cell)) for cell in steps} == {
                        (Block.STONE_STAIRS, side)
                    }
                    turns.add(side)
    assert turns == {0, 1, 2, 3}


def test_the_spiral_stair_can_be_walked_up_without_a_jump():
    scene = Scene(dimensions=True)
    x, y, z = scene.world.locate("stronghold")
    scene.player.pos = (x - 0.5, y - 8, z - 1.5)
    for dx, dz in [(-1, -1), (1, -1), (1, 1), (-1, 1)] * 2 + [(-1, 0), (0, 0)]:
        for _ in range(40):
            east, south = x + dx + 0.5 - scene.player.pos[0], z + dz + 0.5 - scene.player.pos[2]
            if math.hypot(east, south) > 0.25:
                scene.player.yaw = math.degrees(math.atan2(-east, south))
                scene.step(forward=1)
    assert scene.player.pos == pytest.approx((x + 0.5, y, z + 0.5), abs=0.3)


@pytest.mark.parametrize(
    "options",
    [{"terrain": "flat"}, {"terrain": "biomes"}, {"terrain": "natural", "sea_level": 32, "relief": 2, "caves": 8}],
)
def test_sections_and_sky_maps_agree_with_single_blocks(options):
    scene = Scene(dimensions=True, **options)
    opacity = np.array([scene.world._world.content.blocks[block].opacity for block in range(128)])
    for x, y, z in all_strongholds(scene.world) + all_strongholds(scene.world, "portal_room"):
        visit(scene, (x, y + 1, z))
        w, corner = scene.world._world, (x & ~15, 0, z & ~15)
        assert find_section(w, x, y, z) > 0
        blocks = read_blocks(w, corner, (16, 128, 16), base=True)
        assert Block.STONE_BRICKS in blocks
        np.testing.assert_array_equal(read_blocks(w, corner, (16, 128, 16)), blocks)
        column = w.columns[find_column(w, x, z)]
        for heights, least in ((column.roof, 15), (column.cover, 1)):
            expected = ((opacity[blocks] >= least) * np.arange(1, 129)[:, None]).max(1)
            np.testing.assert_array_equal(np.reshape(list(heights), (16, 16)).T, expected)


def test_its_torches_and_lava_give_light_until_they_are_removed():
    scene = Scene(dimensions=True, obs="rgb")
    world = scene.world
    for x, _, z in all_strongholds(world) + all_strongholds(world, "portal_room"):
        blocks = world.get_blocks((x & ~15, 0, z & ~15), (x | 15, 63, z | 15))
        lights = np.argwhere(np.isin(blocks, [Block.TORCH, Block.LAVA])) + np.array([x & ~15, 0, z & ~15])
        run = indexed_blocks_in(world._world, x, z, 0, 128)
        assert sorted(list(indexed_block(world._world, run, n)[:3]) for n in range(run[0])) == lights.tolist()
    x, y, z = world.locate("portal_room", (x, z))
    assert has_block_light(world._world, x, y, z, 13) and not has_block_light(world._world, x, y, z, 14)
    visit(scene, (x, y, z))
    lit = scene.obs.mean()
    for cell in lights.tolist():
        world.set_block(*cell, "stone")
    scene.step()
    assert scene.obs.mean() < lit / 2 and not has_block_light(world._world, x, y, z, 2)


def test_generated_data_values_survive_edits_and_a_save(tmp_path):
    scene = Scene(dimensions=True)
    world, (x, y, z) = scene.world, scene.world.locate("portal_room")
    before = [world.get_data(x + dx, y, z + dz) for dx, dz in RING]
    world.set_block(x + 2, y, z, FRAME, 0)
    assert world.get_data(x + 2, y, z) == 0
    world.set_block(x + 2, y, z, FRAME, before[RING.index((2, 0))])
    assert world._world.state.edit_count == 0
    visit(scene, (x, y + 1, z))
    world.save(tmp_path / "world")
    opened = Scene(terrain=tmp_path / "world", dimensions=True).world
    assert opened.locate("portal_room") == (x, y, z)
    assert [opened.get_data(x + dx, y, z + dz) for dx, dz in RING] == before


def test_a_world_without_dimensions_has_none():
    x, y, z = Scene(dimensions=True).world.locate("portal_room")
    world = Scene().world
    assert (world.get_blocks((x - 8, y - 4, z - 8), (x + 8, y + 8, z + 8)) == Block.STONE).all()
    assert world.get_data(x + 2, y, z) == 0
    with pytest.raises(ValueError, match="dimensions=True"):
        world.locate("stronghold")


def test_locate_starts_from_the_player_and_checks_its_arguments():
    scene = Scene(dimensions=True)
    for x, y, z in all_strongholds(scene.world):
        assert scene.world.locate("Stronghold", np.array([x + 50, 64, z])) == (x, y, z)
        scene.player.dimension = "nether"
        scene.player.pos = (x / 8, 64, z / 8)
        assert scene.world.locate("stronghold") == (x, y, z)
    with pytest.raises(ValueError, match="portal_room"):
        scene.world.locate("village")
    for near in ("here", (1,), (0, math.nan), (1e9, 0, 0)):
        with pytest.raises(ValueError, match="near"):
            scene.world.locate("stronghold", near)
