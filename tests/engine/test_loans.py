"""The pools lend their unused memory to the section cache, and take it back without harm to either."""

import numpy as np
import pytest
from far_envs import use_counting_backend
from scenes import assert_same, make_vec

from voxelgym.backends.launch_shapes import SHAPES
from voxelgym.batch import memory
from voxelgym.batch.loans import lendable_pages
from voxelgym.jit.dependencies import reached
from voxelgym.sim.world.loans import reclaim
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.state.world import AIR_SLOT, RECLAIMED

OPTIONS = {"mobs": False, "obs": ["voxels"], "voxel_size": 15}
HEAP = {"block": "sand", "size": [20, 2, 20], "at": [5, 5, 5]}


def world_of(envs):
    return envs.worlds[0]._world


def stamps(envs):
    return world_of(envs).slot_owners.numpy()["stamp"][1:]


def cached_sections(envs):
    """The corner and the blocks, as [x, y, z], of each section that has a slot."""
    world = world_of(envs)
    columns, cells = world.columns.numpy(), world.sections.numpy()["cells"]
    for column in columns[columns["key"] != 0]:
        for level in np.flatnonzero(column["slots"] > AIR_SLOT):
            corner = int(column["x"]), 16 * int(level), int(column["z"])
            yield corner, cells[column["slots"][level]].reshape(16, 16, 16).transpose(2, 0, 1)


def fill_cache(envs):
    """Take the player round, underground, until every slot that is lent holds a section. Then put it at rest."""
    for turn in range(12):
        envs.teleport([0], (32 * (turn % 3), 32, 32 * (turn // 3)))
        envs.observe()
    envs.teleport([0], (0.5, 100, 0.5))
    envs.worlds[0].players[0].flying = True


def assert_alike(envs, twin):
    assert_same(envs.state_hash(), twin.state_hash())
    assert np.count_nonzero(stamps(envs) == RECLAIMED) == world_of(envs).cache.reclaimed_slots
    for corner, blocks in cached_sections(envs):
        assert_same(blocks, read_blocks(world_of(twin), corner, (16, 16, 16)))


def play(envs, twin, steps):
    for _ in range(steps):
        assert_same(envs.step([0])[0], twin.step([0])[0])
    assert_alike(envs, twin)


@pytest.fixture
def both(monkeypatch):
    """A world whose cache is full, and the same one with pools that lend nothing."""
    envs = make_vec("Sandbox", 1, **OPTIONS)
    monkeypatch.setattr(memory, "lendable_pages", lambda lengths: {})
    twin = make_vec("Sandbox", 1, **OPTIONS)
    for one in (envs, twin):
        one.reset(seed=3)
        fill_cache(one)
    assert world_of(envs).updates_loan.first_slot and not world_of(twin).updates_loan.first_slot
    assert stamps(envs).all()
    return envs, twin


def park_pigs(envs):
    envs.spawn([0] * 20, "pig", (100, 90, 0))


def write_chests(envs):
    for x in range(10):
        envs.worlds[0].set_block(x, 110, 0, "chest")
        envs.worlds[0].container(x, 110, 0).put("log")


def spring_by_view(envs):
    envs.worlds[0].fill((100, 110, 0), (119, 110, 14), "water")


def spring_by_call(envs):
    envs.set_blocks(0, np.argwhere(np.ones((20, 1, 15))) * 2 + (100, 110, 0), "water")


CHANGES = [park_pigs, write_chests, spring_by_view, spring_by_call]


@pytest.mark.parametrize("change", CHANGES)
def test_a_pool_takes_back_slots_that_hold_sections(change, both):
    envs, twin = both
    before = world_of(envs).cache.reclaimed_slots
    change(envs), change(twin)
    play(envs, twin, 3)
    ahead = change in (spring_by_view, spring_by_call)  # the first page of the updates was reclaimed in advance
    assert before == 1 and world_of(envs).cache.reclaimed_slots >= before + 2 - ahead
    fill_cache(envs), fill_cache(twin)
    play(envs, twin, 3)


def test_a_restore_takes_back_slots_and_another_or_a_reset_lends_them_again(both):
    envs, twin = both
    envs.reset(seed=3), fill_cache(envs)
    empty = envs.snapshot()
    for change in CHANGES[:3]:
        change(twin)
    twin.step([0])
    for lend_again in (lambda: envs.restore(empty), lambda: envs.reset(seed=3)):
        envs.restore(twin.snapshot())
        assert world_of(envs).cache.reclaimed_slots >= 4
        assert_alike(envs, twin)
        lend_again()
        assert world_of(envs).cache.reclaimed_slots <= 1
        fill_cache(envs)
    twin.reset(seed=3), fill_cache(twin)
    assert_alike(envs, twin)


def test_a_burst_between_two_looks_of_the_host_fills_lent_slots_which_growth_gives_back(both):
    envs, twin = both
    envs._batch._check_every = 32
    for one in both:
        one.worlds[0].fill((3, 96, -6), (15, 108, 6), "dirt")
        for place in range(3):
            one.worlds[0].spawn("tnt", (6.5 + 3 * place, 102, 0.5))
        one.worlds[0].players[0].invulnerable = True
        one.worlds[0].fill((-24, 110, -9), (-6, 110, 9), "sand")
    most = 0
    for _ in range(25):
        play(envs, twin, 5)
        most = max(most, world_of(envs).cache.reclaimed_slots)
    assert most >= 2
    for one in both:
        one.worlds[0].fill((100, 110, 0), (139, 110, 39), "water")
    assert not world_of(envs).updates_loan.first_slot and world_of(envs).cache.reclaimed_slots < most
    fill_cache(envs), fill_cache(twin)
    play(envs, twin, 3)


def test_a_world_that_the_host_cannot_read_in_place_gives_up_slots_too(both, monkeypatch):
    _, twin = both
    use_counting_backend(monkeypatch)
    monkeypatch.setattr(memory, "lendable_pages", lendable_pages)
    far = make_vec("Sandbox", 1, **OPTIONS)
    far.reset(seed=3), fill_cache(far)
    for change in CHANGES:
        change(far), change(twin)
        for _ in range(3):
            assert_same(far.step([0])[0], twin.step([0])[0])
        fill_cache(far), fill_cache(twin)
        assert_same(far.state_hash(), twin.state_hash())
        assert far._batch.memory.headers()["cache"]["reclaimed_slots"] > 0


def test_a_task_with_large_structures_moves_the_pools_out_of_the_cache(both):
    envs, twin = both
    for one in both:
        spring_by_view(one), park_pigs(one), one.step([0])
        one.add_task({"format": 1, "name": "Heap", "extends": "Sandbox", "structures": {"heap": HEAP}})
        fill_cache(one)
    assert not world_of(envs).updates_loan.first_slot
    play(envs, twin, 3)
    for one in both:
        one.reset(seed=0, options={"tasks": 1})
    play(envs, twin, 40)


def test_a_camera_keeps_all_that_it_sees_when_the_pools_take_their_slots_back():
    options = {"mobs": False, "obs": ["rgb", "depth"], "image_size": 16}
    envs, fresh = make_vec("Sandbox", 1, **options), make_vec("Sandbox", 1, **options)
    envs.reset(seed=3)
    home = envs.worlds[0].players[0].pos
    for turn in range(6):  # so that the sections in view come to lie in lent slots
        envs.teleport([0], (200 * turn, 40, 0)), envs.observe()
        envs.teleport([0], home), envs.observe()
        envs.spawn([0] * 6, "pig", (900, 90, 0))
        envs.step([0])
        assert_same(envs.step([0])[0], fresh.restore(envs.snapshot()))
    assert world_of(envs).cache.reclaimed_slots >= 2


def test_no_kernel_reclaims_while_other_threads_of_a_gpu_read_the_same_world():
    reclaiming = {kernel: shape for kernel, shape in SHAPES.items() if reclaim in reached(kernel)}
    shared = {kernel.__name__ for kernel, shape in reclaiming.items() if shape.unit != "world" or shape.lanes > 1}
    assert len(reclaiming) > len(shared)
    # One lane breaks a crater's blocks, between two barriers. One thread writes all the rows of a world.
    assert shared == {"dig_craters", "write_blocks"}


def test_a_player_with_voxels_takes_at_most_400_kilobytes():
    assert make_vec("Diamond", 256, obs="voxels", num_threads=1)._batch.size <= 256 * 400_000
