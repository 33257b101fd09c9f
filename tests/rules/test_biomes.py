"""What `terrain="biomes"` generates, where it starts an episode, and that its two generators agree."""

import copy
import functools
import math

import numpy as np
import pytest
from scenes import Scene, make_vec

from voxelgym import Block
from voxelgym.content.biomes import BIOMES, pack_biomes
from voxelgym.content.content_set import BUILT_IN
from voxelgym.content.ids import BIOME_FILE
from voxelgym.content.tables import Content
from voxelgym.sim.blocks.neighbour_updates import is_supported
from voxelgym.sim.world.blocks import find_section, shape_of
from voxelgym.sim.world.read_region import read_biomes
from voxelgym.sim.world.sky_light import light_from_above
from voxelgym.state.world import MISSING

NAMES = list(BIOMES)
LOGS = {"log", "birch_log", "spruce_log", "jungle_log"}
# What each biome has, and what it lacks.
SIGNS = {
    "ocean": ({"water", "sand"}, set()),
    "river": ({"water", "clay", "reeds"}, set()),
    "beach": ({"sand", "sandstone"}, set()),
    "plains": ({"grass", "tall_grass", "yellow_flower"}, LOGS),
    "forest": ({"log", "leaves", "birch_log"}, {"spruce_log", "cactus"}),
    "birch_forest": ({"birch_log", "birch_leaves"}, LOGS - {"birch_log"}),
    "taiga": ({"spruce_log", "spruce_leaves"}, LOGS - {"spruce_log"}),
    "desert": ({"sand", "sandstone", "cactus", "dead_bush"}, LOGS | {"grass"}),
    "snowy_tundra": ({"snow_layer", "grass", "spruce_log"}, {"log", "reeds"}),
    "swamp": ({"water", "vine", "lily_pad", "clay", "log", "reeds"}, {"ice", "birch_log"}),
    "mountains": ({"snow_layer", "grass"}, {"cactus", "birch_log"}),
    "jungle": ({"jungle_log", "jungle_leaves", "vine"}, LOGS - {"jungle_log"}),
}


def biome_scene(seed=0, **options):
    return Scene(seed=seed, **{"terrain": "biomes", "obs": "rgb", "image_size": 4} | options)


def feet_of(world):
    return [math.floor(part) for part in world.players[0].pos]


def around(scene, radius=24):
    x, _, z = feet_of(scene.world)
    return scene.world.get_blocks((x - radius, 0, z - radius), (x + radius, 127, z + radius))


@functools.cache
def big_map():
    """Biome ids every 16 blocks, over 8,000 blocks a side."""
    return read_biomes(biome_scene().world._world, -4000, -4000, 500, 16)


def test_every_biome_is_common_and_hundreds_of_blocks_wide():
    shares = dict(zip(NAMES, np.bincount(big_map().ravel()) / big_map().size, strict=True))
    assert min(shares.values()) > 0.015 and 0.1 < shares["ocean"] < 0.35
    assert 80 < 16 / (big_map()[1:] != big_map()[:-1]).mean() < 300


def test_a_desert_never_borders_a_tundra():
    pairs = set(zip(big_map()[1:].ravel().tolist(), big_map()[:-1].ravel().tolist(), strict=True))
    desert, tundra = NAMES.index("desert"), NAMES.index("snowy_tundra")
    assert not pairs & {(desert, tundra), (tundra, desert)} and len(pairs) > 60


def test_the_biome_of_a_place(scene):
    world = biome_scene().world
    assert [world.biome(-4000 + 160 * i, -4000) for i in range(50)] == [NAMES[i] for i in big_map()[::10, 0]]
    assert world.biome(np.int32(1_900_000), -1_900_000) in NAMES and scene.world.biome(0, 0) is None
    with pytest.raises(ValueError, match="whole number"):
        world.biome(0.5, 0)


@pytest.mark.parametrize("name", NAMES)
def test_an_episode_starts_on_dry_land_in_the_named_biome(name):
    envs = make_vec("Sandbox", 40, terrain="biomes", start=name, obs=["vitals"], sea_level=(50, 75), relief=(0, 2))
    envs.reset(seed=0)
    for world in envs.unwrapped.worlds:
        x, y, z = feet_of(world)
        below, *body = (world.content.blocks[world.get_block(x, y + dy, z).name.lower()] for dy in (-1, 0, 1))
        assert world.biome(x, z) == name and below.solid
        assert not any(block.solid or "water" in block.name for block in body)


@pytest.mark.parametrize("name", NAMES)
def test_what_each_biome_has(name):
    scene = biome_scene(start=name, biomes=None if name in ("ocean", "river", "beach") else [name])
    found = set()
    for seed in range(3):
        scene.env.reset(seed=seed)
        found |= {Block(block).name.lower() for block in np.flatnonzero(np.bincount(around(scene).ravel()))}
    assert found >= SIGNS[name][0] | {"bedrock", "iron_ore", "diamond_ore"} and not found & SIGNS[name][1]


@pytest.mark.parametrize("name", [*NAMES, "far", "natural"])
def test_cached_blocks_and_sky_light_equal_the_rules(name):
    extremes = {"relief": 2, "sea_level": (40, 80), "caves": 4, "trees": 2, "ores": {"gold_ore": (0, 9)}}
    options = extremes if name in ("far", "mountains", "natural") else {}
    options |= {"terrain": "natural"} if name == "natural" else {"start": "land" if name == "far" else name}
    scene = biome_scene(len(name), view_distance=64, **options)
    if name == "far":
        scene.player.pos = -1_000_000, 70, 1_000_000
        scene.step()
    batch, (x, y, z) = scene.env._batch, feet_of(scene.world)
    world = batch.on_host(0)[0]
    assert all(find_section(world, x - 20, y + dy, z + 20) != MISSING for dy in (-16, 0, 16))
    cells = np.random.default_rng(0).integers((x - 20, y - 3, z - 20), (x + 20, y + 10, z + 20), (12, 3)).tolist()
    blocks, light = around(scene, 20), [light_from_above(world, *cell) for cell in cells]
    batch.memory.drop_columns(0, None)
    assert find_section(world, x, y, z) == MISSING
    assert (blocks == around(scene, 20)).all() and light == [light_from_above(world, *cell) for cell in cells]


@pytest.mark.parametrize("name", ["desert", "swamp", "jungle"])
def test_wild_plants_have_what_they_need(name):
    scene = biome_scene(start=name, biomes=[name])
    world, (x, _, z), blocks = scene.world._world, feet_of(scene.world), around(scene, 16)
    cells = np.argwhere(BUILT_IN.block_property("needs")[blocks] > 0)
    assert len(cells) > 10
    for dx, y, dz in cells[:: len(cells) // 60 + 1].tolist():
        plant = world.content.blocks[blocks[dx, y, dz]]
        assert is_supported(world, plant, shape_of(world, plant, 0), x - 16 + dx, y, z - 16 + dz), blocks[dx, y, dz]


def test_the_ground_has_no_step_at_a_border():
    scene, ground = (
        biome_scene(biomes=["mountains", "swamp"], caves=0, trees=0),
        BUILT_IN.block_property("opacity") == 15,
    )
    strip = scene.world.get_blocks((0, 0, 0), (0, 127, 3000))[0]
    heights = (ground[strip] * np.arange(128)[:, None]).max(0)
    assert heights.min() < 63 and heights.max() > 94 and np.abs(np.diff(heights)).max() <= 3


def test_a_task_limits_the_biomes():
    world = biome_scene(biomes="Taiga, desert").world
    found = read_biomes(world._world, -3000, -3000, 200, 30)
    assert {NAMES[biome] for biome in np.unique(found)} == {"desert", "taiga"}


def test_each_biome_has_its_own_animals():
    def animals(name):
        envs = make_vec("Sandbox", 48, terrain="biomes", biomes=[name], obs=["vitals"])
        envs.reset(seed=0)
        return [entity.kind for world in envs.unwrapped.worlds for entity in world.entities()]

    plains, mountains = animals("plains"), animals("mountains")
    assert not animals("snowy_tundra") and set(plains) == {"cow", "pig", "sheep", "chicken"}
    assert mountains.count("sheep") / len(mountains) > 1.5 * plains.count("sheep") / len(plains)


@pytest.mark.parametrize("renderer", ["raycast", "gl"])
def test_grass_takes_the_biomes_tint(renderer, request):
    if renderer == "gl":
        request.getfixturevalue("gl")

    def colour(name):
        scene = biome_scene(biomes=[name], trees=0, image_size=8, start_time=6000, renderer=renderer)
        x, y, z = feet_of(scene.world)
        scene.world.fill((x - 3, y + 19, z - 3), (x + 3, y + 19, z + 3), "grass")
        scene.player.pos, scene.player.pitch = (x + 0.5, y + 20, z + 0.5), 90
        scene.step()
        return scene.obs.mean((0, 1))

    expected = np.array([0xBF, 0xB7, 0x55]) / (0x79, 0xC0, 0x5A)
    np.testing.assert_allclose(colour("desert") / colour("forest"), expected, rtol=0.04)


@pytest.mark.parametrize("block", ["snow_layer", "lily_pad", "dead_bush", "reeds"])
def test_flat_blocks_look_as_they_do_on_other_terrain(block):
    frames = []
    for terrain in ("natural", "biomes"):
        scene = biome_scene(terrain=terrain, obs=["segmentation", "depth"], image_size=48, view_distance=6)
        scene.world.fill((-8, 120, -8), (8, 120, 8), "stone")
        scene.world.fill((-3, 121, 1), (1, 121, 4), block)
        scene.player.pos, scene.player.yaw, scene.player.pitch = (0.37, 121, 0.21), 11, 33
        frames.append(scene.env.observe())
    (labels, depth), (other_labels, other_depth) = ((frame["segmentation"], frame["depth"]) for frame in frames)
    same = labels == other_labels
    assert (labels == Block[block.upper()]).mean() > 0.05 and same.mean() > 0.995
    assert (np.abs(depth.squeeze() - other_depth.squeeze()) < 0.01).mean() > 0.99


@pytest.mark.parametrize(("height", "pitch"), [(121, 5), (119.7, 0), (119.44, -3)])  # the last has its eyes in the snow
def test_low_rays_meet_snow_where_they_do_on_other_terrain(height, pitch):
    depths = []
    for terrain in ("natural", "biomes"):
        scene = biome_scene(terrain=terrain, obs=["depth"], image_size=64, fov=40, view_distance=18)
        scene.world.fill((-20, 120, 1), (20, 120, 20), "stone")
        scene.world.fill((-20, 121, 1), (20, 121, 20), "snow_layer")
        scene.world.fill((-2, 121, 6), (0, 121, 9), "air")
        scene.world.fill((2, 121, 8), (3, 121, 9), "water")
        scene.player.pos, scene.player.yaw, scene.player.pitch = (0.37, height, 0.21), 7, pitch
        depths.append(scene.env.observe()["depth"])
    assert (depths[0] < 17).mean() > 0.25 and (np.abs(depths[0] - depths[1]) < 0.01).mean() > 0.998


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"top": "glass"}, "top must be a solid, opaque block"),
        ({"plants": {"stone": 0.1}}, "not a plant"),
        ({"species": {"elm": 1}}, "Unknown tree 'elm'"),
        ({"hight": 3}, "Did you mean 'height'"),
        ({"tint": {"grass": "green"}}, "A tint is a colour"),
        ({"animals": {"zombie": 1}}, "zombie"),
    ],
)
def test_a_bad_row_of_the_table_is_refused(change, message):
    file = copy.deepcopy(BIOME_FILE)
    file["biomes"]["forest"] |= change
    with pytest.raises(ValueError, match=rf"biomes.forest.*{message}"):
        pack_biomes(Content.from_buffer_copy(BUILT_IN.tables), BUILT_IN.definitions, file)
