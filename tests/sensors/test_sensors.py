"""The sensors agree with the world and with each other, and stay in their spaces."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import AHEAD, BUSY, NOON, Scene, assert_same, make, make_vec, random_actions

from voxelgym import Block, Item, Kind
from voxelgym.sensors import features, goal, trials
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.registry import FIELDS, SENSORS

HEADINGS = [0, 90, 180, -90]
MIDDLE = (32, 32)


def sensing(yaw=0, origin=0, **options):
    scene = Scene(**{"obs": list(SENSORS), "image_size": 65} | options)
    scene.world.time, scene.player.yaw, scene.player.pos = NOON, yaw, (origin + 0.5, 64, origin + 0.5)
    return scene


def cell(scene, forward, right, up):
    """The block at an offset from the feet, for a player who faces along an axis."""
    x, y, z = map(math.floor, scene.player.pos)
    sine, cosine = (round(turn(math.radians(scene.player.yaw))) for turn in (math.sin, math.cos))
    return x - forward * sine - right * cosine, y + up, z + forward * cosine - right * sine


@pytest.mark.parametrize("origin", [0, -1_000_000])
@pytest.mark.parametrize("yaw", HEADINGS)
def test_every_sensor_finds_the_same_blocks(yaw, origin):
    scene = sensing(yaw, origin)
    scene.world.set_block(*cell(scene, 3, 0, 1), "gold_block")
    scene.world.set_block(*cell(scene, 4, 2, 3), "diamond_block")
    scene.step()
    obs = scene.obs
    assert np.argwhere(obs["voxels"] == Block.GOLD_BLOCK).tolist() == [[4 + 1, 4 + 3, 4]]
    assert np.argwhere(obs["voxels"] == Block.DIAMOND_BLOCK).tolist() == [[4 + 3, 4 + 4, 4 + 2]]
    assert (scene.read("target")["block"], scene.read("target")["distance"]) == (Block.GOLD_BLOCK, approx(2.5))
    assert (obs["segmentation"][MIDDLE], obs["depth"][MIDDLE]) == (Block.GOLD_BLOCK, approx(2.5, abs=1e-3))
    red, green, blue = obs["rgb"][obs["segmentation"] == Block.GOLD_BLOCK].mean(axis=0)
    assert min(red, green) > 1.3 * blue
    pixels_per_block = 65 / 2 / math.tan(math.radians(70 / 2)) / 3.5  # on the face that looks at the player
    place = round(32 - (3.5 - 1.62) * pixels_per_block), round(32 + 2 * pixels_per_block)
    assert obs["segmentation"][place] == Block.DIAMOND_BLOCK
    assert obs["depth"][place] == approx(math.hypot(3.5, 2, 3.5 - 1.62), abs=0.06)


@pytest.mark.parametrize("yaw", HEADINGS)
@pytest.mark.parametrize("kind", [Kind.ZOMBIE, Kind.PIG])
def test_every_sensor_finds_the_same_mob(yaw, kind):
    scene = sensing(yaw)
    empty = scene.env.restore(scene.env.snapshot())
    scene.world.spawn(kind, np.add(cell(scene, 6, -2, 0), (0.5, 0, 0.5)))
    scene.obs = obs = scene.env.restore(scene.env.snapshot())
    row = {"kind": kind, "right": -2, "up": 0, "forward": 6, "distance": math.hypot(6, 2), "health": 1, "item": 0}
    assert scene.read("entities") == approx(row | {"side": 0}, abs=1e-5) and not obs["entities"][1:].any()
    shown = obs["segmentation"] == ENTITY_LABELS + kind
    assert np.nonzero(shown)[1].mean() == approx(32 - 2 / 6 * 32.5 / math.tan(math.radians(35)), abs=2)
    assert obs["depth"][shown].mean() == approx(math.hypot(6, 2), abs=0.6)
    assert (obs["rgb"] != empty["rgb"]).any(axis=2)[shown].mean() > 0.9


def test_a_mob_in_the_crosshair_is_the_target_unless_a_wall_hides_it():
    scene = sensing()
    scene.world.spawn("zombie", (0.5, 64, 3.4))
    scene.step()
    assert (scene.read("target")["kind"], scene.obs["segmentation"][MIDDLE]) == (
        Kind.ZOMBIE,
        ENTITY_LABELS + Kind.ZOMBIE,
    )
    scene.world.fill((-2, 64, 2), (2, 67, 2), "stone")
    scene.step()
    assert (scene.read("target")["kind"], scene.read("target")["block"]) == (0, Block.STONE)
    assert scene.obs["segmentation"].max() < ENTITY_LABELS and scene.read("entities")["kind"] == Kind.ZOMBIE


@pytest.mark.parametrize("yaw", [*HEADINGS, 40, -130])
def test_the_crop_is_the_world_turned_with_the_facing(yaw):
    scene = Scene(terrain="natural", start="cave", voxel_size=(5, 19, 7))
    scene.player.yaw = yaw
    scene.step()
    scene.player.yaw = 90 * round(yaw / 90)
    for (up, forward, right), block in np.ndenumerate(scene.obs["voxels"]):
        assert block == scene.world.get_block(*cell(scene, forward - 9, right - 3, up - 2))


def test_entities_lists_the_nearest_eight_in_order(scene):
    for distance in (9, 3, 14, 5, 12, 4, 20, 7, 6, 8):
        scene.world.spawn("item", (0.5, 64, 0.5 + distance), item="coal")
    scene.step()
    assert scene.obs["entities"][:, 4].tolist() == approx([3, 4, 5, 6, 7, 8, 9, 12])
    assert scene.read("entities")["item"] == Item.COAL


def test_vitals_pose_and_progress():
    scene = sensing(30)
    scene.hold("golden_shovel")
    scene.player.health, scene.player.food = 5, 10
    scene.step()
    assert scene.read("pose") == approx(
        {"x": 0.5, "y": 64, "z": 0.5, "yaw": 30, "pitch": 0, "vx": 0, "vy": -0.0784, "vz": 0, "on_ground": 1}
    )
    scene.player.yaw = 0
    scene.dig("glass")
    scene.step(5)
    scene.world.set_block(*AHEAD, "log")
    scene.step(15, attack=True)
    assert scene.read("target")["progress"] == approx(15 / 60)
    wanted = {"health": 0.25, "food": 0.5, "air": 1, "held_item": Item.GOLDEN_SHOVEL, "held_condition": 31 / 32}
    assert wanted.items() <= scene.read("vitals").items()


def test_the_sky_is_blue_and_as_deep_as_the_view():
    scene = sensing(view_distance=20)
    scene.step()
    sky = scene.obs["segmentation"] == Block.AIR
    red, _, blue = scene.obs["rgb"][sky].mean(axis=0)
    assert sky[:32].all() and not sky[40:].any() and blue > red
    assert (scene.obs["depth"][sky] == 20).all()


def test_water_is_seen_through():
    frames = []
    for bed in ("gold_block", "obsidian"):
        scene = sensing()
        scene.world.fill((-9, 62, 1), (9, 62, 9), bed)
        scene.world.fill((-9, 63, 1), (9, 63, 9), "water")
        scene.step(pitch=45)
        assert scene.obs["segmentation"][MIDDLE] == Block.WATER
        frames.append(scene.obs["rgb"][MIDDLE].astype(int))
    assert frames[0][0] > frames[1][0] + 20


def test_gamma_lifts_a_dark_room():
    means = []
    for gamma in (0, 1):
        scene = sensing(gamma=gamma)
        scene.world.fill((-3, 40, -3), (3, 43, 3), "air")
        scene.player.pos = (0.5, 40, 0.5)
        scene.step()
        means.append(scene.obs["rgb"].mean())
    assert means[0] < 15 and means[1] > 40


def test_a_sensor_reads_the_same_alone_and_in_company():
    together = make("Diamond", obs=list(SENSORS)).reset(seed=3)[0]
    for name in SENSORS:
        assert_same(make("Diamond", obs=[name]).reset(seed=3)[0], {name: together[name]})
    assert_same(make("Diamond", obs="rgb").reset(seed=3)[0], together["rgb"])
    assert list(make("Diamond", obs="pixels").reset(seed=3)[0]) == ["rgb", "inventory", "vitals"]
    voxels = make("Diamond").reset(seed=3)[0]
    flat = np.concatenate([part.ravel() for part in voxels.values()], dtype=np.float32)
    assert_same(make("Diamond", obs="flat").reset(seed=3)[0], flat)


def test_a_frame_is_what_the_camera_sees_at_that_size():
    env = make("Treechop", obs="rgb", image_size=(75, 131), render_size=(75, 131), render_mode="rgb_array")
    env.reset(seed=1)
    for action in (1, 4, 6):
        assert_same(env.step(action)[0], env.render())


EXTREMES = {
    "full inventory": lambda scene: scene.player.give("dirt", 10_000),
    "overkill": lambda scene: (setattr(scene.player, "health", 1), scene.world.fill((0, 64, 0), (0, 66, 0), "lava")),
    "out of air": lambda scene: (
        setattr(scene.player, "air", -10),
        scene.world.fill((-4, 64, -4), (4, 70, 4), "water"),
    ),
    "inside stone": lambda scene: setattr(scene.player, "pos", (0, 20, 0)),
    "high above": lambda scene: setattr(scene.player, "pos", (0, 100_000, 0)),
    "in the void": lambda scene: setattr(scene.player, "pos", (0, -100_000, 0)),
    "at the border": lambda scene: setattr(scene.player, "pos", (-2_000_000, 64, 2_000_000)),
    "flung": lambda scene: setattr(scene.player, "vel", (10, 10, -10)),
    "in a crowd": lambda scene: [scene.world.spawn("zombie", (0.5, 64 + n / 9, 0.5)) for n in range(40)],
}


@pytest.mark.parametrize("extreme", EXTREMES)
def test_observations_stay_in_their_space_in_extremes(extreme):
    scene = sensing(image_size=16)
    EXTREMES[extreme](scene)
    for tick in range(40):
        scene.step(forward=True, sprint=True, yaw=45 * (tick % 3 == 0), pitch=15 if tick < 10 else -15)
        for name, space in scene.env.observation_space.items():
            assert scene.obs[name] in space and scene.obs[name].dtype == space.dtype, (name, tick)


def test_observations_stay_in_their_space_in_random_play():
    envs = make_vec(BUSY, 8, obs=list(SENSORS), image_size=12, max_episode_steps=250)
    assert envs.reset(seed=0)[0] in envs.observation_space
    for actions in random_actions(envs.single_action_space, 600, 8):
        assert envs.step(actions)[0] in envs.observation_space


def test_the_kernels_write_as_many_fields_as_the_catalogue_names():
    constants = vars(features) | {"GOAL_FIELDS": goal.GOAL_FIELDS, "TRIALS_FIELDS": trials.TRIAL_FIELDS}
    strides = {name: constants[f"{name.upper().replace('IES', 'Y')}_FIELDS"] for name in FIELDS}
    assert strides == {name: len(fields) for name, fields in FIELDS.items()}
