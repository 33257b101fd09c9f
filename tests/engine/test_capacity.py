"""No pool gains more between two of the host's checks than `required_capacity` leaves room for."""

import numpy as np
import pytest
from scenes import Scene

from voxelgym.state.capacity import CHECK_TICKS, required_capacity
from voxelgym.state.world import GROWING_POOLS

TOOLS = ["wooden_sword", "stone_sword", "iron_sword"]


def torches_switch_off(scene):
    """Every torch needs a container, since each stands on a block that a lit torch below it powers."""
    scene.world.fill((-15, 64, 3), (15, 64, 25), "redstone_torch")
    scene.world.fill((-15, 65, 3), (15, 65, 25), "stone")
    scene.world.fill((-15, 66, 3), (15, 66, 25), "redstone_torch")


def crops_lose_their_soil(scene):
    """Each drops items, and the player's respawn leaves them all, and its own, out of the simulated radius."""
    scene.world.fill((490, 63, 2), (510, 63, 22), "farmland")
    scene.world.fill((490, 64, 2), (510, 64, 22), "wheat_crop", 7)
    for slot in range(36):
        scene.player.give(TOOLS[slot % 3])
    scene.player.pos = 500.5, 64, 0.5
    scene.world.fill((490, 63, 2), (510, 63, 22), "stone")
    scene.step(15)  # a death at once would take the budget from the crops
    scene.player.health = 0


def water_falls(scene):
    for x in range(-20, 21, 2):
        scene.world.fill((x, 90, 3), (x, 90, 24), "water")


def sand_lands_on_torches(scene):
    scene.world.fill((-12, 64, 3), (12, 64, 20), "torch")
    scene.world.fill((-12, 80, 3), (12, 80, 20), "sand")


def dirt_blows_up(scene):
    scene.player.invulnerable = True
    scene.world.fill((-14, 64, 6), (14, 78, 24), "dirt")
    for x in range(-12, 13, 6):
        scene.world.set_block(x, 70, 15, "air")
        scene.world.spawn("tnt", (x + 0.5, 70, 15.5))


# The pool that each fills, and the least that it must add to that between two checks to be a test of the bound.
BURSTS = {
    torches_switch_off: ("containers", 35),
    crops_lose_their_soil: ("parked", 70),
    water_falls: ("edits", 300),
    sand_lands_on_torches: ("entities", 70),
    dirt_blows_up: ("updates", 200),
}


@pytest.mark.parametrize("build", BURSTS)
def test_a_burst_stays_within_the_room_that_was_kept(build):
    scene, counts = Scene(respawn=True, obs=["vitals"]), []
    build(scene)
    for _ in range(150):
        counts.append(tuple(getattr(scene.world._world.state, counter) for counter in GROWING_POOLS.values()))
        scene.step()
    ahead = np.lib.stride_tricks.sliding_window_view(counts, CHECK_TICKS + 1, axis=0).max(2)
    before = counts[: len(ahead)]
    assert (ahead <= [required_capacity(row, 1) for row in before]).all()
    pool, least = BURSTS[build]
    assert dict(zip(GROWING_POOLS, (ahead - before).max(0), strict=True))[pool] >= least
