"""Scene calls, extensions, saves and the global state in the Nether and the End: a GPU against the CPU."""

import numpy as np
from scenes import assert_same, make_vec, random_actions
from test_gpu import DEVICE, pytestmark, to_host

from voxelgym import Block, ext

__all__ = ["pytestmark"]
NAMES = ["overworld", "nether", "end"]


@ext.on_tick
def gild(world):
    x, y, z = ext.cell(ext.player(world, 0))
    ext.set_block(world, x, y - 1, z, Block.GOLD_BLOCK)


@ext.sensor(shape=(2,), low=-1000, high=1000)
def whereabouts(world, player, out):
    out[0], out[1] = ext.dimension(player), ext.position(player)[0]


def pair(**options):
    batches = [make_vec("Sandbox-v1", 3, device=device, **options) for device in ("cpu", DEVICE)]
    for envs in batches:
        envs.reset(seed=0)
    return batches


def play(cpu, gpu, steps):
    for actions in random_actions(cpu.single_action_space, steps, 3):
        expected, found = (envs.step(actions)[0] for envs in (cpu, gpu))
        assert_same(to_host(found), expected)
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_scene_calls_extensions_and_sensors():
    cpu, gpu = pair(terrain="flat", extensions=[gild, whereabouts], xray=False)
    for envs in (cpu, gpu):
        dimensions = envs.observe()["dimension"].argmax(1) + 1  # on the GPU, a tensor
        envs.teleport(None, (-3.5, 80, 2.5), dimension=NAMES)
        envs.set_blocks(None, (-4, 79, 2), "netherrack", dimension=dimensions)
        envs.spawn(None, ["enderman", "blaze", "ghast"], (0.5, 80, 6.5), dimension=NAMES)
        envs.teleport(2, (20.5, 70, 0.5))
        assert envs.blocks_at(None, (-4, 79, 2), dimension="nether").tolist() == [Block.NETHERRACK] * 3
    play(cpu, gpu, 60)


def test_a_saved_fight_goes_on(tmp_path):
    source = make_vec("Dragon", 1)
    source.reset(seed=0)
    for _ in range(30):
        source.step(np.zeros(1, int))
    source.worlds[0].save(tmp_path / "world")
    play(*pair(terrain=tmp_path / "world"), 100)


def test_the_global_state_of_a_split_team():
    cpu, gpu = pair(terrain="flat", num_agents=3)
    for envs in (cpu, gpu):
        envs.teleport(
            0, [(1.1, 70, 0), (30.7, 70, 5), (9.3, 70, 2)], agents=[0, 1, 2], dimension=["end", "nether", "end"]
        )
    assert_same(to_host(gpu.state()), cpu.state())
