"""The ray caster's shortcuts, which skip empty cells and reuse frames, change no pixel."""

import numpy as np
import pytest
from scenes import assert_same, make_vec, random_actions

from voxelgym import Block
from voxelgym.content.ids import PACK_BLOCKS
from voxelgym.jit import native
from voxelgym.sensors.camera.draw import draw_figures, draw_frames, set_up_frames
from voxelgym.sensors.camera.occupancy import check_occupancy, pillar_offset, read_occupancy, word_index
from voxelgym.sensors.camera.reuse import NOT_KEPT
from voxelgym.state.shard import OCCUPANCY_CHUNKS

CAMERA = ["rgb", "depth", "segmentation"]


def views_of(envs):
    views = envs._batch._shards[0].views
    return [views[agent] for agent in range(len(views))]


def assert_as_without_shortcuts(envs, obs):
    """Draw the latest frames again, marching every ray from the eye, and then spoil the output buffers."""
    batch, drawn = envs._batch, {name: part.copy() for name, part in obs.items()}
    kept = batch.buffers["views"].copy()
    for view in views_of(envs):
        view.rays.skips, view.rays.medium, view.reuses, view.keeps = False, Block.AIR, False, False
        view.faces.keys[:] = [-1] * len(view.faces.keys)
    for shard in batch._shards:
        native.load(draw_frames)(shard)
    batch.buffers["views"][:] = kept
    for name, part in drawn.items():
        np.testing.assert_array_equal(part, batch.buffers[name].reshape(part.shape), name)
        batch.buffers[name][...] = 7


@pytest.mark.parametrize(
    "options",
    [
        {"image_size": (33, 47), "fov": 110, "start_time": 12500},
        {"start": "cave", "image_size": 24},
        {"view_distance": 64, "image_size": 32, "fov": 30},
        {"num_agents": 2, "image_size": (6, 21), "view_distance": 9.5},
    ],
)
def test_random_play_looks_the_same(options):
    envs = make_vec("Diamond", 6, obs=CAMERA, max_episode_steps=40, copy=False, **{"start_time": 6000} | options)
    envs.reset(seed=0)
    skipped = reused = 0
    for actions in random_actions(envs.single_action_space, 60, 6):
        assert_as_without_shortcuts(envs, envs.step(actions)[0])
        skipped += sum(view.rays.skips for view in views_of(envs))
        reused += sum(view.reuses for view in views_of(envs))
    assert skipped > 300 and reused > 0


@pytest.mark.parametrize("medium", ["air", "water"])
def test_rays_through_edges_and_corners_look_the_same(medium):
    envs = make_vec("Sandbox", 1, obs=CAMERA, terrain="flat", mobs=False, image_size=45, fov=90)
    envs.reset(seed=0)
    world, chance = envs.worlds[0], np.random.default_rng(0)
    world.fill((-16, 64, -16), (15, 70, 15), medium)
    cells = chance.integers((-32, 64, -32), (32, 90, 32), (3000, 3))
    cells = cells[(cells[:, :3:2] // 16).sum(1) % 2 == 1]  # rays come to them across chunks of open sky
    envs.set_blocks([0] * len(cells), cells, chance.choice([Block.STONE, Block.GLASS, Block.SLAB], len(cells)))
    for _ in range(150):
        x, y, z = chance.integers((-12, 130, -12), (12, 150, 12)) / 2 + chance.choice([0, 0, 1e-7, -1e-5], 3)
        player = world.players[0]
        player.pos, player.yaw, player.pitch = (x, y + 0.38, z), 45 * chance.integers(8), chance.choice([0, 0, 45, -90])
        assert_as_without_shortcuts(envs, envs.observe())


def test_a_still_camera_sees_every_change():
    envs = make_vec("Sandbox", 1, obs=CAMERA, terrain="flat", mobs=False, actions="multi", copy=False, image_size=32)
    envs.reset(seed=0)
    world, start = envs.worlds[0], envs.snapshot()
    changes = [
        lambda: envs.set_blocks([0], [(0, 65, 2)], "log"),
        lambda: envs.step(envs.action(attack=True)[None]),
        lambda: world.fill((1, 64, 3), (4, 70, 3), "water"),
        lambda: world.spawn("pig", (-1.5, 64, 4.5)),
        lambda: setattr(world.entities()[0], "pos", (0.5, 64, -5.5)),
        lambda: setattr(world, "time", 13000),
        lambda: world.set_block(-1, 64, 2, "torch"),
        lambda: setattr(world.players[0], "pitch", -20),
        lambda: envs.restore(start),
    ]
    before = envs.observe()["rgb"].copy()
    for change in changes:
        change()
        for _ in range(3):
            after = (obs := envs.observe())["rgb"].copy()
            assert_as_without_shortcuts(envs, obs)
        assert views_of(envs)[0].reuses and (after != before).any()
        before = after


def test_clouds_drift_behind_water_while_the_camera_is_still():
    envs = make_vec("Sandbox", 1, obs=CAMERA, terrain="flat", mobs=False, image_size=32, start_time=6000)
    envs.reset(seed=0)
    world = envs.worlds[0]
    world.fill((-6, 69, -6), (6, 71, 0), "glass")
    world.fill((-5, 70, -5), (5, 70, -1), "water")
    world.players[0].pitch = -90
    for _ in range(60):
        assert_as_without_shortcuts(envs, envs.step([0])[0])
    assert views_of(envs)[0].reuses


def test_the_interpreted_camera_equals_the_compiled_one():
    envs = make_vec("Diamond", 1, obs=CAMERA, image_size=(14, 17), view_distance=20, start_time=6000)
    compiled, batch = envs.reset(seed=0)[0], envs._batch
    for name in ("views", "figure_frames", *CAMERA):
        batch.buffers[name][...] = 0
    for kernel in (check_occupancy, read_occupancy, set_up_frames, draw_figures, draw_frames):
        kernel(batch._shards[0])
    assert_same(compiled, {name: batch.buffers[name] for name in compiled})


def test_no_two_pillars_share_a_word_and_no_label_reads_as_not_kept():
    x, z = np.indices((16 * OCCUPANCY_CHUNKS,) * 2) - 1_000_000
    words = [word_index(pillar_offset(x, z, mirrored), mirrored) for mirrored in (0, 1)]
    assert len(np.unique(words)) == 2 * x.size
    assert PACK_BLOCKS.stop <= NOT_KEPT
