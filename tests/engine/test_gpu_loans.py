"""Pools take their memory back from the section cache on a real GPU, as they do on the CPU."""

import numpy as np
import pytest
from scenes import assert_same
from test_gpu import assert_same_step, pair, pytestmark
from test_loans import CHANGES, OPTIONS, fill_cache

__all__ = ["pytestmark"]


def blow_up_dirt(envs):
    world = envs.worlds[0]
    world.players[0].invulnerable = True
    world.fill((3, 94, -9), (20, 108, 9), "dirt")
    for place in range(3):
        world.set_block(6 + 5 * place, 101, 0, "air")
        world.spawn("tnt", (6.5 + 5 * place, 101, 0.5))


@pytest.mark.parametrize("change", [*CHANGES, blow_up_dirt])
def test_a_pool_takes_back_slots_that_hold_sections(change):
    cpu, gpu = pair("Sandbox", 2, **OPTIONS)
    for envs in (cpu, gpu):
        fill_cache(envs), change(envs)
    most = 0
    for step in range(120):
        assert_same_step(cpu, gpu, np.zeros(2, int))
        most = max(most, gpu._batch.memory.headers()["cache"]["reclaimed_slots"][0])
        if step == 90:
            fill_cache(cpu), fill_cache(gpu)
    assert most >= 2
    assert_same(gpu.state_hash(), cpu.state_hash())
