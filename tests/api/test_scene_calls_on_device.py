"""When scene calls wait for a GPU, tested on the CPU with a backend that counts its waits."""

import numpy as np
import pytest
from far_envs import on_device, use_counting_backend
from scene_rows import random_calls, springs
from scenes import assert_same
from test_scene_calls import CELL, SPOT, started

from voxelgym import Block, Kind

NOOPS = [0, 0, 0]
HEAP = {"block": "glass", "size": [30, 30, 30], "at": [5, 0, 5]}


@pytest.fixture
def both(monkeypatch):
    """A batch whose worlds are as if on a GPU, and the same on the host."""
    twin = started()
    use_counting_backend(monkeypatch)
    return started(), twin


def waits_in(envs, call):
    before = envs._batch.backend.waits
    call()
    return envs._batch.backend.waits - before


def test_device_tensors_give_what_host_arrays_do(both):
    envs, twin = both
    for seed in range(3):
        for name, arguments, keywords in random_calls(twin, seed=seed):
            tensors = [one if one.dtype.kind == "U" else on_device(one) for one in arguments]
            assert_same(getattr(envs, name)(*tensors, **keywords), getattr(twin, name)(*arguments, **keywords))
        envs.step(NOOPS), twin.step(NOOPS)
        assert_same(envs.state_hash(), twin.state_hash())


def test_small_calls_in_every_step_wait_only_for_growth_and_capacity_checks(both):
    def edit_and_step(envs, wrap, step):
        worlds = wrap([2, 0, 1])
        envs.set_blocks(worlds, wrap((step, 70, 50)), "water"), envs.blocks_at(worlds, CELL)
        envs.spawn(worlds, wrap(Kind.PIG), SPOT), envs.give(worlds, "log"), envs.teleport(worlds, wrap(SPOT))
        envs.step(NOOPS)

    envs, twin = both
    waits = [waits_in(envs, lambda: edit_and_step(envs, on_device, step)) for step in range(70)]  # noqa: B023
    assert np.flatnonzero(waits).tolist() == [0, 32, 64]
    for step in range(70):
        edit_and_step(twin, np.array, step)
    assert_same(envs.state_hash(), twin.state_hash())


NEXT_CALLS = {
    "step": lambda envs: envs.step(NOOPS)[0],
    "view": lambda envs: envs.worlds[1].get_blocks((100, 70, 100), (120, 120, 180)),
    "blocks_at": lambda envs: envs.blocks_at(1, springs(9000)),
    "reset": lambda envs: envs.reset(seed=1)[0],
    "hash": lambda envs: envs.state_hash(),
}


@pytest.mark.parametrize("name", NEXT_CALLS)
def test_a_call_that_outgrows_the_pools_does_not_wait_and_the_next_finishes_it(name, both):
    envs, twin = both
    assert waits_in(envs, lambda: envs.set_blocks(on_device(1), on_device(springs(9000)), "water")) == 0
    twin.set_blocks(1, springs(9000), "water")
    assert_same(NEXT_CALLS[name](envs), NEXT_CALLS[name](twin))
    assert waits_in(envs, lambda: envs.spawn(on_device([2] * 900), "pig", (50, 64, 50))) == 0
    twin.spawn([2] * 900, "pig", (50, 64, 50))
    assert_same(envs.state_hash(), twin.state_hash())


def test_the_known_room_is_not_trusted_after_a_restore(both):
    envs, twin = both
    twin.spawn([0] * 1000, "pig", (50, 64, 50))
    for _ in range(2):
        envs.spawn(on_device([0]), "pig", SPOT)
    envs.restore(twin.snapshot())
    envs.spawn(on_device([0]), "pig", SPOT)
    assert waits_in(envs, envs.observe) > 0


def test_the_known_room_allows_for_a_task_that_is_added_later(both):
    envs, _ = both
    for _ in range(2):
        envs.set_blocks(on_device([0]), CELL, "log")
    assert waits_in(envs, envs.observe) == 0
    envs.add_task({"format": 1, "name": "Heap", "extends": "Sandbox", "structures": {"heap": HEAP}})
    envs.set_blocks(on_device([0]), CELL, "log")
    assert waits_in(envs, envs.observe) > 0 and envs._batch.memory.reserve[2] >= 30**3


def test_a_bad_row_on_the_device_changes_nothing_and_a_later_call_raises_once(both):
    envs, twin = both
    envs.set_blocks(on_device([0, 1]), CELL, on_device([1, 127]))
    envs.give(on_device([0, 7]), "log")
    envs.set_blocks(on_device(2), CELL, "log"), twin.set_blocks(2, CELL, "log")
    assert_same(envs.state_hash(), twin.state_hash())
    with pytest.raises(ValueError, match=r"An earlier call was refused.* Row 1 of set_blocks\(\): Unknown block 127"):
        for _ in range(33):
            envs.step(NOOPS)
    for _ in range(40):
        envs.step(NOOPS)
    assert envs.blocks_at(on_device([2, 3]), CELL).tolist() == [0, 0]
    with pytest.raises(ValueError, match=r"An earlier call was refused.* Row 1 of blocks_at"):
        envs.blocks_at(2, CELL)
    assert envs.blocks_at(2, CELL).tolist() == [Block.LOG]
    with pytest.raises(ValueError, match="cells must be integers"):
        envs.blocks_at(0, on_device(SPOT))
