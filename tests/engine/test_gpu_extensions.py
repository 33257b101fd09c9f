"""Users' sensors, rewards and tick rules on a real GPU, against the CPU."""

import math
import pickle

import numpy as np
import pytest
from scenes import MODES, assert_same, make_vec, random_actions
from test_gpu import DEVICE, assert_same_step, pair, pytestmark, to_host

from voxelgym import Block, Item, Kind, ext

__all__ = ["pytestmark"]


@ext.sensor(shape=(2, 3), dtype="float64")
def surroundings(world, player, out):
    x, y, z = ext.position(player)
    out[0, 0], out[0, 1], out[0, 2] = math.sin(x) * math.exp(y / 64), math.atan2(x, z), abs(x) ** 0.3 + z % 3
    out[1, 0], out[1, 1] = ext.raycast(world, ext.eyes(player), ext.look(player), 16)[0], ext.get_state(world, 0)
    out[1, 2] = ext.count_near(player, Kind.PIG, 10)


@ext.reward
def on_gold(world, player):
    x, y, z = ext.cell(player)
    return 0.5 if ext.block_at(world, x, y - 1, z) == Block.GOLD_BLOCK else 0.0


@ext.on_tick
def busy(world):
    player = ext.player(world, 0)
    x, y, z = ext.cell(player)
    ext.set_block(world, x, y - 1, z, Block.GOLD_BLOCK)
    ext.set_block(world, x + ext.tick(world) % 30, 120, z + ext.tick(world) // 30, Block.GLASS)
    ext.set_state(world, 0, ext.get_state(world, 0) + ext.random(world, 0))
    if ext.random(world, 1) < 0.05:
        ext.damage(ext.spawn(world, Kind.PIG, x + 2.5, y + 1, z + 0.5), 2)
        ext.give(player, Item.COAL)
    if ext.random(world, 2) < 0.005:
        ext.end_episode(world, success=True)


EXTENSIONS = [surroundings, on_gold, busy]


@pytest.mark.parametrize("mode", MODES)
def test_extensions_agree_with_the_cpu(mode):
    cpu, gpu = pair("Gather", 70, extensions=EXTENSIONS, autoreset_mode=mode)
    for actions in random_actions(cpu.single_action_space, 300, 70):
        expected, _ = assert_same_step(cpu, gpu, actions)
        if mode == "Disabled" and (ended := expected[2] | expected[3]).any():
            cpu.reset(options={"reset_mask": ended}), gpu.reset(options={"reset_mask": ended})
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_their_state_survives_a_pickle_and_a_move_between_devices():
    cpu, gpu = pair("Gather", 4, extensions=EXTENSIONS)
    for _ in range(10):
        wanted = cpu.step(np.ones(4, int))[0]
    assert_same(to_host(gpu.restore(cpu.snapshot())), wanted)
    assert_same_step(cpu, pickle.loads(pickle.dumps(gpu)), np.ones(4, int))


def test_an_index_out_of_range_raises_and_the_gpu_goes_on():
    @ext.sensor(shape=2)
    def wild(world, player, out):
        out[1 + (ext.tick(world) == 8) * 10**9] = 1

    envs = make_vec("Gather", 4, device=DEVICE, extensions=[wild])
    envs.reset(seed=0)
    with pytest.raises(ext.ExtensionError, match="wild used an index"):
        for _ in range(40):
            envs.step(np.zeros(4, int))
    assert to_host(envs.step(np.zeros(4, int))[0])["wild"].tolist() == [[0, 1]] * 4
