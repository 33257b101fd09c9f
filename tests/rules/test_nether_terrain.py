"""The Nether's terrain: caverns, the lava sea, what grows there, and fortresses."""

import numpy as np
import pytest
from scenes import Scene

from voxelgym import Block
from voxelgym.sim.world.blocks import find_section
from voxelgym.sim.worldgen import fortresses
from voxelgym.state.dimensions import NETHER_X
from voxelgym.state.world import MISSING


def nether(seed=0, **options):
    return Scene(seed=seed, dimensions=True, **options)


def blocks(scene, lo, hi):
    return scene.world.get_blocks(lo, hi, dimension="nether")


def state_of(scene):
    return scene.env._batch.on_host(0)[0]


def fortress_of(scene):
    """The middle block of the deck of the nearest fortress to the origin."""
    x, y, z = scene.world.locate("fortress", (0, 0))
    return x, y - 1, z


@pytest.fixture(scope="module")
def chunks():
    """The blocks of 144 chunks that are far apart and have no fortress, as [chunk, x, y, z]."""
    scene = nether()
    corners = [(304 * i, 304 * k) for i in range(-6, 6) for k in range(-6, 6)]
    found = np.stack([blocks(scene, (x, 0, z), (x + 15, 127, z + 15)) for x, z in corners])
    return found[~(found == Block.NETHER_BRICK).any(axis=(1, 2, 3))]


def test_two_fifths_are_open_and_lava_fills_them_to_31(chunks):
    assert 0.35 < np.isin(chunks, (Block.AIR, Block.LAVA)).mean() < 0.45
    assert not (chunks[:, :, :32] == Block.AIR).any()
    assert (chunks[:, :, 31] == Block.LAVA).mean() > 0.3 and (chunks[:, :, 32] == Block.LAVA).mean() < 0.003


def test_bedrock_is_whole_at_both_ends_and_ragged_for_four_layers(chunks):
    share = (chunks == Block.BEDROCK).mean(axis=(0, 1, 3))
    for end in (share[:6], share[:-7:-1]):
        assert end == pytest.approx([1, 0.8, 0.6, 0.4, 0.2, 0], abs=0.03)
    assert not share[5:123].any()


def test_patches_lie_from_60_to_65_and_the_rest_has_its_support(chunks):
    for patch in (Block.SOUL_SAND, Block.GRAVEL):
        assert set(np.nonzero(chunks == patch)[2]) == set(range(60, 66))
    for block in (Block.FIRE, Block.BROWN_MUSHROOM, Block.RED_MUSHROOM):
        assert set(chunks[:, :, :-1][chunks[:, :, 1:] == block]) == {Block.NETHERRACK}
    assert set(chunks[:, :, 1:][chunks[:, :, :-1] == Block.GLOWSTONE]) == {Block.GLOWSTONE, Block.NETHERRACK}
    assert 5 < (chunks == Block.GLOWSTONE).sum() / len(chunks) < 25


def test_lava_falls_from_springs_in_the_ceiling_and_stays_as_it_is_when_woken():
    scene = nether()
    x, _, z = first_fall(scene)
    column = blocks(scene, (x, 0, z), (x, 127, z)).ravel()
    top = 32 + int((column[32:] != Block.LAVA).argmax()) - 1
    assert column[top + 1] == Block.NETHERRACK
    assert [scene.world.get_data(x, y, z, dimension="nether") for y in (31, 32, top - 1, top)] == [0, 8, 8, 0]
    scene.player.dimension, scene.player.pos = "nether", (x + 3.5, 41, z + 0.5)
    scene.world.fill((x + 1, 40, z), (x + 3, 40, z), "stone", dimension="nether")
    scene.step(60)
    assert (blocks(scene, (x, 0, z), (x, 127, z)).ravel() == column).all()
    assert (blocks(scene, (x - 1, 32, z - 1), (x + 1, 44, z + 1)) == Block.LAVA).sum() == 13


def first_fall(scene):
    return np.argwhere((blocks(scene, (0, 32, 0), (127, 45, 127)) == Block.LAVA).all(axis=1, keepdims=True))[0].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_stairs_lead_up_to_the_spawner_without_a_jump(seed):
    scene = nether(seed)
    (x, y, z), (mid_x, _, mid_z) = scene.world.locate("blaze_spawner"), scene.world.locate("fortress")
    dx, dz = np.sign([x - mid_x, z - mid_z]).tolist()
    scene.player.dimension, scene.player.pos = "nether", (x + 0.5 - 10 * dx, y - 2, z + 0.5 - 10 * dz)
    scene.player.yaw = np.degrees(np.arctan2(-dx, dz))
    scene.step(60, forward=True)
    assert scene.player.pos == pytest.approx((x + 0.5 - 0.8 * dx, y, z + 0.5 - 0.8 * dz), abs=0.01)


@pytest.mark.parametrize(("seed", "dx", "y"), [(0, 0, 40), (1, 30, 64), (2, -700, 90)])
def test_cached_sections_equal_the_blocks_read_one_by_one(seed, dx, y):
    scene = nether(seed, view_distance=64, obs=["depth"])
    x, _, z = np.add(fortress_of(scene), (dx, 0, 0)).tolist()
    scene.player.dimension, scene.player.pos = "nether", (x, y, z)
    scene.step()
    box = (x - 32, max(y - 40, 0), z - 32), (x + 32, min(y + 40, 127), z + 32)
    assert all(find_section(state_of(scene), NETHER_X + x - 24, box[end][1], z + 24) != MISSING for end in (0, 1))
    cached = blocks(scene, *box)
    scene.env._batch.memory.drop_columns(0, None)
    assert find_section(state_of(scene), NETHER_X + x, y, z) == MISSING
    assert (cached == blocks(scene, *box)).all()


def test_a_third_of_the_regions_have_a_fortress_that_starts_in_their_middle():
    w = state_of(scene := nether())
    found = [
        fortresses.fortress_in_region(w, NETHER_X + 256 * i, 256 * k) for i in range(-15, 15) for k in range(-15, 15)
    ]
    x, y, z, _ = np.array([one for one in found if one[1] != fortresses.NO_FORTRESS]).T
    assert 260 < len(x) < 340 and set(y) == set(range(48, 71))
    assert set(x >> 4 & 15) == set(z >> 4 & 15) == set(range(4, 12))
    nearest = np.hypot(x - NETHER_X, z).argmin()
    assert fortress_of(scene) == (x[nearest] - NETHER_X, y[nearest], z[nearest])


def walkable_from(grid, start):
    """The cells that a player can reach on nether brick, by steps of at most one up or down."""
    air = grid == Block.AIR
    floor = np.isin(grid[:, :-2], (Block.NETHER_BRICK, Block.NETHER_BRICK_STAIRS)) & air[:, 1:-1] & air[:, 2:]
    left, reached, queue = set(map(tuple, np.argwhere(floor).tolist())), set(), [start]
    while queue:
        x, y, z = queue.pop()
        for cell in ((x + dx, y + dy, z + dz) for dx, dz in ((1, 0), (-1, 0), (0, 1), (0, -1)) for dy in (-1, 0, 1)):
            lower = min(cell, (x, y, z), key=lambda one: one[1])
            if cell in left and (cell[1] == y or air[lower[0], lower[1] + 3, lower[2]]):
                left.remove(cell)
                reached.add(cell)
                queue.append(cell)
    return reached


@pytest.mark.parametrize("seed", range(3))
def test_a_player_can_walk_from_the_crossing_to_each_spawner_and_roof(seed):
    scene = nether(seed)
    x, deck, z = fortress_of(scene)
    grid = blocks(scene, (x & -256, deck, z & -256), (x | 255, deck + 10, z | 255))
    reached, spawners = walkable_from(grid, (x & 255, 0, z & 255)), np.argwhere(grid == Block.MOB_SPAWNER)
    assert len(spawners) in (1, 2) and all((i + 1, j - 1, k) in reached for i, j, k in spawners.tolist())
    assert sum(y == 4 for _, y, _ in reached) == 2 * 22, "the roofs of both stair rooms"
    assert all(cell in reached for cell in map(tuple, np.argwhere(decks(grid)).tolist()))
    built = np.argwhere(grid == Block.NETHER_BRICK)
    assert abs(built[:, ::2] - (x & 255, z & 255)).max() <= 112
    w = state_of(scene)
    assert fortresses.is_in_fortress(w, NETHER_X + x, deck + 1, z)
    assert not any(fortresses.is_in_fortress(w, NETHER_X + x + d, deck + dy, z + d) for d, dy in ((0, 20), (9, 1)))


def decks(grid):
    return (grid[:, :1] == Block.NETHER_BRICK) & (grid[:, 1:2] == Block.AIR)
