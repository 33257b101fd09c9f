"""What the sensors and the views tell of the Nether and the End: the dimension, and never a stored x."""

import pytest
from scenes import Scene

import voxelgym
from voxelgym import Kind

BEYOND = ["nether", "end"]


def scene_in(dimension, task="Sandbox-v0", **options):
    """A player in an empty room at (10.5, 100, -3.5), facing +z."""
    scene = Scene(task, dimensions=True, **options)
    scene.world.fill((5, 99, -9), (15, 99, 9), "stone", dimension=dimension)
    scene.world.fill((5, 100, -9), (15, 110, 9), "air", dimension=dimension)
    scene.player.dimension, scene.player.pos, scene.player.yaw = dimension, (10.5, 100, -3.5), 0
    scene.obs = scene.env.observe()
    return scene


@pytest.mark.parametrize("preset", ["voxels", "pixels"])
def test_the_presets_have_the_dimension_only_in_a_world_with_dimensions(preset):
    assert "dimension" not in voxelgym.VoxelEnv("Sandbox-v0", obs=preset).observation_space.spaces
    assert voxelgym.VoxelEnv("Sandbox-v0", obs=preset, dimensions=True).observation_space["dimension"].shape == (3,)


@pytest.mark.parametrize("dimension", ["overworld", *BEYOND])
def test_the_sensors_give_local_coordinates(dimension):
    scene = scene_in(dimension, obs=["dimension", "pose", "camera_to_world", "compass", "vitals"], start_time=6000)
    assert scene.read("dimension") == {name: name == dimension for name in ("overworld", *BEYOND)}
    assert scene.obs["pose"][:3].tolist() == [10.5, 100, -3.5]
    assert scene.obs["camera_to_world"][:3, 3] == pytest.approx([10.5, 101.62, -3.5])
    assert scene.obs["compass"].any() == (dimension == "overworld")
    assert scene.read("vitals")["daylight"] == (dimension == "overworld")
    assert scene.obs in scene.env.observation_space


def test_a_goal_in_another_dimension_has_no_direction():
    scene = scene_in("nether", "Navigate", obs=["compass"])
    assert not scene.obs["compass"].any()
    scene.player.dimension = "overworld"
    assert scene.env.observe()["compass"].any()


def test_the_dragon_and_crystals_are_listed_from_afar_and_the_dragon_keeps_a_row():
    scene = scene_in("nether", obs=["entities"])
    for kind, z in (("ender_dragon", 96.5), ("end_crystal", 46.5), ("pig", 36.5)):
        scene.world.spawn(kind, (10.5, 100, z), dimension="nether")
    rows = scene.env.observe()["entities"]
    assert rows[:3, [0, 3, 4]].tolist() == [[Kind.END_CRYSTAL, 50, 50], [Kind.ENDER_DRAGON, 100, 100], [0, 0, 0]]
    for z in range(9):
        scene.world.spawn("pig", (12.5, 100, z), dimension="nether")
    obs = scene.env.observe()
    assert obs["entities"][:, 0].tolist() == [Kind.PIG] * 7 + [Kind.ENDER_DRAGON] and obs in scene.env.observation_space


def test_without_xray_a_near_wall_hides_the_far_dragon():
    scene = scene_in("nether", obs=["entities"], xray=False)
    scene.world.spawn("ender_dragon", (10.5, 101, 96.5), dimension="nether")
    assert scene.env.observe()["entities"][0, 0] == Kind.ENDER_DRAGON
    scene.world.fill((5, 100, 0), (15, 110, 0), "stone", dimension="nether")
    assert not scene.env.observe()["entities"].any()


@pytest.mark.parametrize("dimension", BEYOND)
def test_the_views_and_their_errors_give_local_coordinates(dimension):
    scene = scene_in(dimension)
    world, pig = scene.world, scene.world.spawn("pig", (1, 2, 3), dimension=dimension)
    cow = world.spawn("cow", (1, 70, 3))
    assert repr(pig) == f"<pig at (1.00, 2.00, 3.00) in the {dimension}>"
    assert world.entities() == [pig, cow]
    assert (world.entities(dimension=dimension), world.entities(dimension="overworld")) == ([pig], [cow])
    assert world.biome(0, 0, dimension=dimension) == dimension
    assert world.start_dimension == "overworld"
    with pytest.raises(ValueError, match=rf"at \(10, 101, 0\) in the {dimension}: the block there is air"):
        world.container(10, 101, 0, dimension=dimension)
    with pytest.raises(ValueError, match=r"^\(10, 100, 8\) is more than"):
        scene.player.write_sign((10, 100, 8), ["a"])


def test_the_global_state_measures_each_player_from_those_in_its_dimension():
    env = voxelgym.parallel_env("Sandbox-v0", dimensions=True, num_agents=3, terrain="flat")
    env.reset(seed=0)
    for player, dimension, x in zip(env.world.players, ["nether", "overworld", "nether"], [10, 500, 20], strict=True):
        player.dimension, player.pos = dimension, (x, 64, 0)
    state = env.state()
    assert state in env.state_space and state.reshape(3, -1)[:, 2].tolist() == [-5, 0, 5]
    assert state.reshape(3, -1)[:, -3:].argmax(1).tolist() == [1, 0, 1]


@pytest.mark.parametrize(("dimension", "words"), [("nether", "the Nether"), ("end", "the End")])
def test_the_text_names_the_dimension_and_no_time_of_day(dimension, words):
    scene = scene_in(dimension, obs="text")
    scene.world.spawn("blaze", (10.5, 100, 0.5), dimension=dimension)
    scene.world.spawn("ender_dragon", (10.5, 100, -60), dimension=dimension).health = 143
    text = scene.env.observe()
    assert f"At x 10.5, y 100.0, z -3.5, facing +z (yaw 0). You are in {words}.\n" in text and "sky" not in text
    assert ("The ender_dragon has health 143/200." in text) == (dimension == "end")
    scene.player.dimension = "overworld"
    assert "You are in the overworld. It is " in scene.env.observe()
