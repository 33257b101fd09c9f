"""Views of worlds that Python cannot read in place, as on a GPU: they work on a copy, which is written back."""

import numpy as np
import pytest
from scenes import assert_same

from voxelgym import Block, WorldView
from voxelgym.api.base_env import make_config
from voxelgym.backends.base import Backend
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch

CHAIN_TICKS = 600


class FarBackend(CpuBackend):
    on_host = False
    editing = Backend.editing


@pytest.fixture
def batches():
    """The same three worlds, in host memory and out of it."""
    config = make_config("Sandbox", {"terrain": "flat", "obs": ["voxels", "rgb", "entities"], "image_size": 8})
    pair = Batch([config], 3, CpuBackend(1)), Batch([config], 3, FarBackend(1))
    for batch in pair:
        batch.reset(np.ones(3, bool), [0, 1, 2])
    return pair


def step(batch, name="noop"):
    batch.step(np.full(3, batch.config.file.action_names.index(name)))


def assert_equal(near, far):
    assert near.images(range(3)) == far.images(range(3))
    assert_same(near.observation(copy=False), far.observation(copy=False))


def test_changes_show_at_once_in_the_view_and_in_the_next_step(batches):
    for batch in batches:
        world = WorldView(batch, 1)
        world.fill((-40, 64, 2), (40, 66, 20), "planks")
        world.time, world.players[0].yaw = 18000, 20
        world.players[0].give("torch", 3)
        pigs = [world.spawn("pig", (x - 100, 64, -5)) for x in range(200)]
        assert (world.get_block(0, 65, 2), world.players[0].count("torch")) == (Block.PLANKS, 3)
        for _ in range(40):
            step(batch, "forward")
        assert (batch.buffers["voxels"] == Block.PLANKS).any(axis=(1, 2, 3)).tolist() == [False, True, False]
        assert (world.time, world.players[0].pos[2]) == (18040, pytest.approx(1.7))
        pigs[100].health = 3
        world.fill((-40, 64, 2), (40, 66, 20), "air")
        step(batch)
        assert pigs[100].health == 3 and Block.PLANKS not in batch.buffers["voxels"]
    assert_equal(*batches)


def test_a_pending_change_is_in_a_snapshot_and_does_not_outlast_a_restore_or_a_reset(batches):
    for batch in batches:
        first, second, third = (WorldView(batch, index).players[0] for index in range(3))
        first.health = 5
        snapshot = batch.snapshot([0])
        second.health = 7
        batch.restore(snapshot, [1])
        first.food, third.health = 3, 9
        batch.reset(np.array([False, False, True]), [None] * 3)
        assert (first.food, second.health, third.health) == (3, 5, 20)
    assert_equal(*batches)


def test_pools_grow_in_time_though_the_host_seldom_looks(batches):
    for batch in batches:
        player = WorldView(batch, 2).players[0]
        for _ in range(640):
            player.give("wooden_sword")  # which cannot merge
            step(batch, "drop")
        assert len(WorldView(batch, 2).entities()) == 640 and not batch.buffers["overflow"].any()
    assert_equal(*batches)


def test_a_chain_of_200_tnt_ends_and_leaves_the_next_world_alone(batches):
    untouched = Batch([batches[0].config], 3, CpuBackend(1))
    untouched.reset(np.ones(3, bool), [0, 1, 2])
    for batch in batches:
        world = WorldView(batch, 1)
        world.players[0].invulnerable = True
        world.fill((-5, 64, 12), (4, 65, 21), "tnt")
        world.spawn("tnt", (0.5, 66, 16.5))
    for batch in (*batches, untouched):
        for _ in range(CHAIN_TICKS):
            step(batch)
            assert not batch.buffers["overflow"].any()
    world = WorldView(batches[0], 1)
    blocks = world.get_blocks((-5, 60, 12), (4, 65, 21))
    assert Block.TNT not in blocks and (blocks[:, 3] == Block.AIR).mean() > 0.9
    assert "tnt" not in {entity.kind for entity in world.entities()}
    assert batches[0].images([0, 2]) == untouched.images([0, 2])
    assert_equal(*batches)
