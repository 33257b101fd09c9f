"""`textures="random"` changes only colours, follows the episode's seed, and keeps things apart."""

import itertools
import pickle

import numpy as np
import pytest
from pack_files import write_pack
from scenes import MIDNIGHT, NOON, Scene, assert_same, make_vec, random_actions
from test_camera_shortcuts import CAMERA, assert_as_without_shortcuts

from voxelgym import Block, Kind
from voxelgym.content.content_set import BUILT_IN
from voxelgym.sensors.camera.draw import draw_figures, draw_frames, set_up_frames
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.camera.random_textures import material_colour

RANDOM = {"obs": CAMERA, "textures": "random", "image_size": 32}
ORES = [Block.COAL_ORE, Block.IRON_ORE, Block.GOLD_ORE, Block.DIAMOND_ORE, Block.REDSTONE_ORE]


def showroom(count, blocks=ORES, mobs=("zombie", "pig"), **options):
    """What each of `count` seeds makes of one scene: these blocks in a wall of stone, behind mobs on grass."""
    options = RANDOM | {"image_size": 64, "terrain": "flat", "mobs": False, "start_time": NOON} | options
    envs = make_vec("Sandbox", count, **options)
    envs.reset(seed=0)
    for world in envs.worlds:
        world.fill((-5, 63, 0), (5, 63, 5), "grass")
        world.fill((-5, 64, 6), (5, 67, 6), "stone")
        for place, block in enumerate(blocks):
            world.set_block(place - 2, 66, 6, block)
        for place, kind in enumerate(mobs):
            world.spawn(kind, (3 * place - 1, 64, 4.5), item="red_wool" if kind == "sheep" else None).yaw = 160
    return envs


def mean_colours(obs, label):
    return np.array([rgb[labels == label].mean(0) for rgb, labels in zip(obs["rgb"], obs["segmentation"], strict=True)])


def apart(first, second):
    return np.linalg.norm(first - second, axis=-1)


def test_only_colours_change_through_autoresets_and_reused_frames():
    plain, varied = (
        make_vec("Diamond", 4, max_episode_steps=15, copy=False, **RANDOM | {"textures": textures})
        for textures in ("default", "random")
    )
    plain.reset(seed=0), varied.reset(seed=0)
    for actions in random_actions(plain.single_action_space, 40, 4):
        (one, *results), (other, *other_results) = plain.step(actions), varied.step(actions)
        assert_same(results, other_results)
        assert_same([one["depth"], one["segmentation"]], [other["depth"], other["segmentation"]])
        assert (one["rgb"] != other["rgb"]).any(-1).mean() > 0.9
        assert_as_without_shortcuts(varied, other)
    assert_same(plain.state_hash(), varied.state_hash())


def test_the_look_follows_the_seed_through_pools_snapshots_and_pickles():
    envs = showroom(3)
    first, snapshot = envs.observe()["rgb"], envs.snapshot()
    envs.reset(seed=7)
    assert_same(envs.restore(snapshot)["rgb"], first)
    assert_same(pickle.loads(pickle.dumps(envs)).observe()["rgb"], first)
    pooled = make_vec("Sandbox", 1, terrain="flat", mobs=False, seed_pool=[4, 5], max_episode_steps=1, **RANDOM)
    looks = {pooled.reset(options={"world_seed": [seed]})[0]["rgb"].tobytes() for seed in (4, 5)}
    assert len(looks) == 2
    assert {[pooled.step([0]), pooled.step([0])][1][0]["rgb"].tobytes() for _ in range(12)} == looks


def test_worlds_differ_and_each_stays_readable():
    envs = showroom(48)
    obs = envs.observe()
    mobs = ENTITY_LABELS + Kind.ZOMBIE, ENTITY_LABELS + Kind.PIG
    colours = {label: mean_colours(obs, label) for label in (0, Block.GRASS, Block.STONE, *ORES, *mobs)}
    assert all(np.median(apart(one[1:], one[:-1])) > 40 for one in colours.values())
    plain = showroom(1, textures="default").observe()
    faintest = min(apart(mean_colours(plain, ore), mean_colours(plain, Block.STONE)).item() for ore in ORES)
    assert min(apart(colours[ore], colours[Block.STONE]).min() for ore in ORES) > faintest > 5
    for rgb, labels, grass in zip(obs["rgb"], obs["segmentation"], colours[Block.GRASS], strict=True):
        assert min(np.median(apart(rgb[labels == mob], grass)) for mob in mobs) > 30
    for world in envs.worlds:
        world.time = MIDNIGHT
    assert mean_colours(envs.observe(), 0).mean(1).max() < 50 < 140 < colours[0].mean(1).min()


def test_patterns_differ_and_not_only_colours():
    obs = showroom(16, mobs=()).observe()
    floors = obs["rgb"][:, -8:].sum(-1).reshape(16, -1)
    assert np.median(np.corrcoef(floors)) < 0.6


def test_no_key_brings_the_materials_of_a_group_together():
    keys = np.random.default_rng(0).integers(1, 2**31, (2000, 1))
    zombie = np.bincount(BUILT_IN.skin_materials["texels"][Kind.ZOMBIE] & 511)[1:].argmax() + 1
    for materials in (range(16), range(16, 32), [0, 1, 2, 3, *range(zombie & ~15 | 4, (zombie | 15) + 1)]):
        colours = material_colour(keys, np.array(materials))[..., None] >> np.array([16, 8, 0]) & 255
        assert min(apart(*pair).min() for pair in itertools.combinations(colours.swapaxes(0, 1), 2)) > 25


def test_ores_and_the_side_of_grass_share_their_materials():
    def materials(texture):
        return set(BUILT_IN.texture_materials["texels"][BUILT_IN.definitions.texture_numbers[texture], :256] & 511)

    assert materials("grass_side") == materials("grass_top") | materials("dirt")
    assert materials("coal_ore") & materials("diamond_ore") == materials("stone") != materials("cobblestone")


def test_packs_get_random_textures_and_leave_the_rest_alone(tmp_path):
    packs = [write_pack(tmp_path / "ruby")]
    envs = showroom(12, ["ruby_ore", "jade"], ["brute"], packs=packs)
    obs, content = envs.observe(), envs._batch.config.content
    for label in (content.Block.RUBY_ORE, content.Block.JADE, ENTITY_LABELS + content.Kind.BRUTE):
        colours = mean_colours(obs, label)
        assert colours.std(0).min() > 15 and apart(colours, mean_colours(obs, Block.STONE)).min() > 25
    assert_same(showroom(2, packs=packs).observe(), showroom(2).observe())


def test_the_interpreted_camera_equals_the_compiled_one():
    envs = showroom(1, image_size=(14, 17))
    compiled, batch = envs.observe(), envs._batch
    batch._shards[0].views[0].keeps, batch.buffers["rgb"][...] = False, 0
    for kernel in (set_up_frames, draw_figures, draw_frames):
        kernel(batch._shards[0])
    assert_same(compiled["rgb"], batch.buffers["rgb"])


@pytest.mark.usefixtures("gl")
def test_gl_gives_the_same_look_and_the_default_one_between():
    plain = showroom(1, renderer="gl", textures="default")
    before = plain.observe()
    rays, gl = (showroom(4, mobs=("zombie", "sheep"), renderer=name).observe() for name in ("raycast", "gl"))
    for label in (0, Block.GRASS, Block.STONE, *ORES, ENTITY_LABELS + Kind.ZOMBIE, ENTITY_LABELS + Kind.SHEEP):
        assert apart(mean_colours(rays, label), mean_colours(gl, label)).max() < 20, label
    for one, other in zip(rays["rgb"][:, -8:].sum(-1), gl["rgb"][:, -8:].sum(-1), strict=True):
        assert np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.8
    assert_same(plain.observe(), before)


@pytest.mark.usefixtures("gl")
@pytest.mark.parametrize("fluid", ["water", "lava"])
def test_both_renderers_agree_inside_a_fluid(fluid):
    seen = []
    for renderer in ("raycast", "gl"):
        scene = Scene(seed=1, renderer=renderer, start_time=NOON, **RANDOM)
        scene.world.fill((-32, 64, -2), (32, 84, 32), fluid)
        seen.append(scene.env.observe()["rgb"].mean((0, 1)))
    assert apart(*seen) < 25


@pytest.mark.parametrize("size", [64, 136], ids=["rays", "gl"])
def test_render_has_the_look_of_the_observation(size):
    scene = Scene(render_mode="rgb_array", render_size=size, start_time=NOON, **RANDOM)
    assert apart(scene.env.render()[-size // 4 :].mean((0, 1)), scene.obs["rgb"][-8:].mean((0, 1))) < 6


def test_tasks_with_a_camera_must_agree_in_their_textures():
    envs = make_vec("Gather", 1, obs="rgb", image_size=8)
    with pytest.raises(ValueError, match="differ in textures"):
        envs.add_task({"format": 1, "name": "Odd", "extends": "Gather", "options": {"textures": "random"}})
