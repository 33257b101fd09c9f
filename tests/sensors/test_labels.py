"""The camera's matrices, `z_depth`, `normals` and `instances`, checked by geometry."""

import math

import numpy as np
import pytest
from label_scenes import LABELS, furnish, labelled, pixel_centres, points, row_of
from pytest import approx
from scenes import BUSY, assert_same, make_vec, random_actions

from voxelgym import Block, Kind, VoxelVectorEnv
from voxelgym.backends.base import kernels_of
from voxelgym.sensors.camera.output import ENTITY_LABELS


@pytest.fixture(params=["raycast", "gl"])
def renderer(request):
    if request.param == "gl":
        request.getfixturevalue("gl")
    return request.param


def test_the_matrices_are_opencvs():
    scene = labelled(obs=["camera_to_world", "intrinsics"], image_size=(360, 640), fov=90)
    assert scene.obs["intrinsics"] == approx(np.array([[180, 0, 320], [0, 180, 180], [0, 0, 1]]))
    facing_south = [[-1, 0, 0, 0.5], [0, -1, 0, 65.62], [0, 0, 1, 0.5], [0, 0, 0, 1]]
    assert scene.obs["camera_to_world"] == approx(np.array(facing_south))
    scene.player.yaw, scene.player.pitch = 90, 30
    rotation = scene.env.observe()["camera_to_world"][:3, :3]
    assert rotation[:, 2] == approx([-math.sqrt(0.75), -0.5, 0]) and np.linalg.det(rotation) == approx(1)
    assert not scene.env._batch.config.sensor_set.has_camera


@pytest.mark.parametrize(
    ("size", "fov", "options"),
    [((64, 64), 70, {}), ((37, 91), 140, {"num_agents": 2}), ((360, 640), 70, {}), ((50, 21), 15, {"start": "cave"})],
)
def test_a_pixel_unprojects_onto_the_face_of_its_block(renderer, size, fov, options):
    envs = make_vec("Sandbox", 2, obs=LABELS, image_size=size, fov=fov, renderer=renderer, **options)
    envs.reset(seed=3)
    for world in envs.worlds:
        for index, player in enumerate(world.players):
            player.yaw, player.pitch = 33.3 + 100 * index, 14.1
    every, cubes = envs.observe(), [Block.STONE, Block.GRASS, Block.DIRT, Block.LOG, Block.LEAVES, Block.SAND]
    for index in np.ndindex(every["z_depth"].shape[:-2]):
        obs = row_of(every, *index)
        shown, sky = np.isin(obs["segmentation"], cubes), obs["segmentation"] == 0
        places, normals = points(obs)[shown], obs["normals"][shown]
        assert shown.mean() > 0.2 and obs in envs.agent_observation_space
        assert (np.abs(normals).sum(1) == 1).all() and not obs["normals"][sky].any()
        assert ((normals * (places - obs["camera_to_world"][:3, 3])).sum(1) < 0).all()
        height = (normals * places).sum(1)  # along the normal, which is whole on a face
        assert np.abs(height - height.round()).max() < (0.001 if renderer == "raycast" else 0.02)
        found = envs.blocks_at(np.full(len(places), index[0]), np.floor(places - 0.5 * normals).astype(int))
        assert np.mean(found == obs["segmentation"][shown]) > (0.999 if renderer == "raycast" else 0.99)


def test_z_depth_is_the_depth_along_the_axis():
    scene = labelled(fov=110)
    scene.world.fill((-20, 64, 5), (20, 80, 5), "planks")
    obs = scene.env.observe()
    assert obs["z_depth"][obs["segmentation"] == Block.PLANKS] == approx(4.5, abs=1e-4)
    slopes = (pixel_centres(scene.obs) - obs["intrinsics"][:2, 2]) / obs["intrinsics"][0, 0]
    assert scene.obs["z_depth"] == approx(scene.obs["depth"] / np.sqrt(1 + (slopes**2).sum(2)), rel=1e-5)


def test_a_floor_faces_up_even_where_rays_hit_its_seams(renderer):
    scene = labelled(image_size=65, fov=90, renderer=renderer)
    scene.player.pos, scene.player.pitch = (0, 64, 0), 45
    obs = scene.env.observe()
    assert (obs["normals"][obs["segmentation"] == Block.STONE] == (0, 1, 0)).all()


def assert_normals_fit_the_surface(obs, shown):
    """Where neighbouring pixels have one normal, it is square to the line between their points."""
    places, normals = points(obs), obs["normals"]
    for axis in (0, 1):
        step, other = np.roll(places, 1, axis) - places, np.roll(normals, 1, axis)
        flat = shown & np.roll(shown, 1, axis) & (np.abs(other - normals).max(2) < 1e-5)
        assert flat.sum() > 0.6 * shown.sum() > 10
        assert np.mean(np.abs((step * normals).sum(2))[flat] < 2e-3) > 0.9  # the rest are steps between parallel faces
    assert np.linalg.norm(normals[shown], axis=1) == approx(1, abs=1e-6)
    assert ((normals * (places - obs["camera_to_world"][:3, 3])).sum(2)[shown] < 0).all()


def test_normals_of_blocks_that_are_not_cubes(renderer):
    scene = labelled(image_size=(180, 240), renderer=renderer)
    furnish(scene)
    obs = scene.env.observe()
    for block in (Block.RED_FLOWER, Block.SLAB, Block.WATER, Block.PLANKS):
        assert_normals_fit_the_surface(obs, obs["segmentation"] == block)
    assert np.abs(obs["normals"][obs["segmentation"] == Block.RED_FLOWER] ** 2 - (0.5, 0, 0.5)).max() < 1e-6
    assert (obs["normals"][obs["segmentation"] == Block.WATER] == (0, 1, 0)).all()


def test_normals_of_a_sea_and_of_sloping_rails(renderer):
    scene = labelled(image_size=(180, 240), renderer=renderer)
    scene.world.fill((-30, 62, 4), (30, 63, 30), "water")
    scene.world.set_block(0, 64, 3, "stone")
    scene.world.set_block(0, 64, 2, "rail", 5)
    scene.player.yaw, scene.player.pitch = 3, 20
    obs = scene.env.observe()
    assert np.mean(obs["normals"][obs["segmentation"] == Block.WATER][:, 1]) > 0.999
    assert_normals_fit_the_surface(obs, obs["segmentation"] == Block.RAIL)


@pytest.mark.parametrize("kind", ["zombie", "spider", "sheep", "item"])
def test_normals_turn_with_an_entitys_boxes(renderer, kind):
    scene = labelled(image_size=160, renderer=renderer)
    scene.player.pitch = 25
    scene.world.spawn(kind, (0.5, 64, 2.7), **({"item": "log"} if kind == "item" else {})).yaw = 150
    obs = scene.env.observe()
    assert_normals_fit_the_surface(obs, obs["instances"] > 0)
    if kind == "zombie":
        chest = np.array([-math.sin(math.radians(150)), 0, math.cos(math.radians(150))])
        assert np.mean(np.abs(obs["normals"][obs["instances"] > 0] - chest).max(1) < 1e-5) > 0.4


def test_each_entity_keeps_its_own_number(renderer):
    scene = labelled(renderer=renderer)
    scene.player.pitch = 15
    places = (0.2, 64, 3.5), (0.9, 64, 4.3), (-1.5, 64, 5)
    pigs = [scene.world.spawn("pig", place) for place in places]
    numbers = [pig.instance for pig in pigs]
    assert len({0, scene.player.instance, *numbers}) == 5

    def check(obs):
        assert_same(obs["instances"] > 0, obs["segmentation"] >= ENTITY_LABELS)
        assert set(obs["instances"][obs["segmentation"] == ENTITY_LABELS + Kind.PIG]) == {pig.instance for pig in pigs}
        for pig in pigs:
            assert np.linalg.norm(points(obs)[obs["instances"] == pig.instance] - pig.pos, axis=1).max() < 1.3

    check(scene.env.observe())
    pigs.pop(0).pos = -200, 64, 0
    scene.player.pos = 200, 64, 0  # which parks them all, and frees their slots
    scene.step(2)
    scene.player.pos = 0.5, 64, 0.5
    pigs.append(scene.world.spawn("pig", (2.5, 64, 4)))
    scene.step(2)
    check(scene.obs)
    assert [pig.instance for pig in pigs[:2]] == numbers[1:] and pigs[2].instance not in numbers


def test_players_see_each_others_numbers():
    envs = make_vec("Sandbox", 1, obs=["instances"], num_agents=2, terrain="flat", mobs=False)
    envs.reset(seed=0)
    for index, player in enumerate(envs.worlds[0].players):
        player.pos, player.yaw = (0.5, 64, 0.5 + 3 * index), 180 * index
    assert [set(frame.ravel()) for frame in envs.observe()["instances"][0]] == [{0, 2}, {0, 1}]


def test_labels_change_neither_the_game_nor_the_frames():
    plain, full = (make_vec(BUSY, 2, obs=obs, image_size=20, max_episode_steps=30) for obs in (LABELS[:3], LABELS))
    plain.reset(seed=0), full.reset(seed=0)
    for actions in random_actions(plain.single_action_space, 70, 2):
        wanted, found = plain.step(actions)[0], full.step(actions)[0]
        assert_same({name: found[name] for name in wanted}, wanted)
    assert_same(full.state_hash(), plain.state_hash())


def test_unused_they_have_no_kernel_and_no_memory():
    batch = make_vec("Sandbox", 1, obs=["rgb", "depth", "segmentation"])._batch
    modules = {kernel.__module__.rpartition(".")[2] for kernel in kernels_of(batch.plans.step)}
    assert not modules & {"labels", "entity_labels", "history", "calibration", "hud"}
    assert not batch.buffers.keys() & {*LABELS[3:], "mismatches", "histories", "hud_texels"}


def test_tasks_that_share_intrinsics_share_a_field_of_view():
    tasks = [{"format": 1, "name": f"Fov{fov}", "options": {"fov": fov}} for fov in (60, 90)]
    VoxelVectorEnv(num_envs=2, tasks=tasks, obs=["camera_to_world"])
    with pytest.raises(ValueError, match="fov"):
        VoxelVectorEnv(num_envs=2, tasks=tasks, obs=["intrinsics"])
