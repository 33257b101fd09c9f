"""The cameras in the Nether and the End: their skies, light, large entities, labels and HUD."""

import dimension_views as views
import numpy as np
import pytest
from dimension_views import pixels_of
from label_scenes import LABELS, points
from scenes import MIDNIGHT, NOON, Scene, assert_same, make_vec, random_actions
from test_camera_shortcuts import CAMERA, assert_as_without_shortcuts

from voxelgym import Block, Kind
from voxelgym.content.content_set import BUILT_IN
from voxelgym.sensors.camera.block_light import block_light_at
from voxelgym.sim.physics.dragon_parts import PART_COUNT, part_bounds
from voxelgym.state.dimensions import END_X, NETHER_X


def seeing(arrange, **options):
    scene = Scene("Sandbox-v1", **{"obs": LABELS, "image_size": (72, 96), "start_time": NOON} | options)
    return scene, arrange(scene.world)


@pytest.mark.parametrize("dimension", ["nether", "end"])
def test_there_is_no_day_and_the_sky_is_plain(dimension):
    scene, _ = seeing(lambda world: None)
    scene.player.dimension = dimension
    scene.player.pos, scene.player.pitch = (0.5, 130, 0.5), -60
    frames = []
    for scene.world.time in (NOON, 12500, MIDNIGHT):
        frames.append(scene.env.observe()["rgb"])
    assert (frames[0] == frames).all() and frames[0].mean() < 50 and np.ptp(frames[0], axis=(0, 1)).max() < 16
    assert dimension == "end" or (frames[0] == (51, 8, 8)).all()


def test_an_unlit_hall_can_be_seen_and_glowstone_brightens_it():
    scene, _ = seeing(views.in_a_hall)
    dark = scene.env.observe()["rgb"][-12:].mean()
    scene.world.set_block(0, 66, 3, "glowstone", dimension="nether")
    assert scene.env.observe()["rgb"][-12:].mean() > 1.3 * dark > 1.3 * 40


def test_the_flood_finds_every_generated_source():
    scene, _ = seeing(views.over_the_lava_sea)
    scene.world.set_block(*np.floor(scene.player.pos).astype(int) + np.array([0, 3, 0]), "torch", dimension="nether")
    scene.env.observe()
    cube = scene.env._batch._shards[0].glows[0]
    low = np.array([cube.x - NETHER_X, cube.bottom, cube.z])
    blocks = scene.world.get_blocks(low, low + np.array([63, cube.top - cube.bottom - 1, 63]), dimension="nether")
    light, passes = (
        BUILT_IN.block_property("emits")[blocks].astype(int),
        BUILT_IN.block_property("opacity")[blocks] < 15,
    )
    for _ in range(15):
        padded = np.pad(light, 1)
        beside = np.max([np.roll(padded, step, axis) for axis in range(3) for step in (1, -1)], 0)[1:-1, 1:-1, 1:-1]
        light = np.maximum(light, passes * (beside - 1))
    cells = np.random.default_rng(0).integers(blocks.shape, size=(3000, 3))
    found = [block_light_at(cube, *np.add(cell, (cube.x, cube.bottom, cube.z)).tolist()) for cell in cells]
    assert found == light[tuple(cells.T)].tolist() and len(set(found)) == 16


@pytest.mark.parametrize("textures", ["default", "random"])
def test_shortcuts_and_caches_change_no_pixel_across_dimensions(textures):
    options = {"obs": CAMERA, "image_size": 24, "textures": textures, "mobs": False, "copy": False}
    envs, fresh = make_vec("Sandbox-v1", 1, **options), make_vec("Sandbox-v1", 1, **options)
    envs.reset(seed=0), fresh.reset(seed=1)
    for arrange in (views.over_the_lava_sea, views.with_a_beam, views.among_mobs):
        arrange(envs.worlds[0])
        for actions in random_actions(envs.single_action_space, 12, 1):
            obs = envs.step(actions)[0]
            last = {name: part.copy() for name, part in obs.items()}
            assert_as_without_shortcuts(envs, obs)
        fresh.reset(seed=1)
        assert_same(last, dict(fresh.restore(envs.snapshot())))


def test_a_player_in_a_portal_sees_out_of_it_in_purple():
    scene, _ = seeing(views.in_a_portal)
    obs = scene.env.observe()
    assert (obs["segmentation"] == Block.NETHERRACK).all() and (obs["rgb"][..., 2] > obs["rgb"][..., 1] + 40).all()
    assert_same(scene.env.observe(), obs)


@pytest.mark.parametrize("yaw", [0, 120])
def test_the_dragon_is_drawn_where_it_can_be_hit(yaw):
    scene, dragon = seeing(lambda world: views.with_a_dragon(world, (0.5, 115, 14.5), yaw), image_size=128)
    obs = scene.env.observe()
    drawn = points(obs)[pixels_of(obs, "ender_dragon")] + (END_X, 0, 0)
    boxes = np.array([part_bounds(dragon._body, part) for part in range(PART_COUNT)])[:, None]
    gaps = np.maximum(boxes[..., :3] - drawn, drawn - boxes[..., 3:]).max(2)
    assert np.mean(gaps.min(0) < 1) > 0.85 and np.sum(gaps.min(1) < 0.1) >= PART_COUNT - 1


@pytest.mark.parametrize(("place", "yaw"), [((0.5, 110, 35.5), 180), ((0.5, 111.5, -2.5), 0)], ids=["far", "behind"])
def test_part_of_a_dragon_shows_when_its_middle_is_out_of_view(place, yaw):
    scene, dragon = seeing(lambda world: views.with_a_dragon(world, place, yaw), view_distance=32)
    obs = scene.env.observe()
    shown = pixels_of(obs, "ender_dragon")
    assert shown.sum() > 8 and (obs["instances"][shown] == dragon.instance).all()


def test_a_beam_joins_the_crystal_to_the_dragon_while_it_heals():
    scene, dragon = seeing(views.with_a_beam)
    obs = scene.env.observe()
    reach = np.linalg.norm(points(obs)[pixels_of(obs, "end_crystal")] - dragon.pos, axis=1)
    assert reach.min() < 6 and reach.max() > 17
    dragon._body.shooter = 0
    obs = scene.env.observe()
    assert np.linalg.norm(points(obs)[pixels_of(obs, "end_crystal")] - dragon.pos, axis=1).min() > 15


def test_a_dying_dragon_stays_in_view_and_grows_bright():
    scene, dragon = seeing(views.with_a_dragon)
    sizes, lights = [], []
    for dragon._body.death_timer in (0, 20, 180):
        obs = scene.env.observe()
        sizes.append(pixels_of(obs, "ender_dragon").sum())
        lights.append(obs["rgb"][pixels_of(obs, "ender_dragon")].mean())
    assert 50 < sizes[0] < sizes[1] < sizes[2] and lights[0] < lights[1] < lights[2]


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        *(("ghast", "charge_ticks"), ("blaze", "charge_ticks"), ("zombie_pigman", "anger_timer")),
        *(("ghast", "age"), ("blaze", "age"), ("end_crystal", "age"), ("enderman", "anger_timer")),
    ],
)
def test_anger_and_time_show_on_a_mob(kind, field):
    scene, _ = seeing(views.in_a_hall)
    mob = scene.world.spawn(kind, (0.5, 66, 8) if kind == "ghast" else (0.5, 64, 3), dimension="nether")
    mob.yaw = 180
    before = scene.env.observe()["rgb"]
    setattr(mob._body, field, 15)
    assert (scene.env.observe()["rgb"] != before).any(-1).sum() >= 6


def test_labels_are_local_and_a_change_of_dimension_has_no_flow():
    scene, _ = seeing(lambda world: None)
    scene.step()
    views.in_a_hall(scene.world)
    scene.step()
    assert not scene.obs["flow"].any()
    floor = scene.obs["normals"][..., 1] == 1
    assert floor[-8:].all() and np.abs(points(scene.obs)[floor][:, 1] - 64).max() < 0.01
    assert np.abs(points(scene.obs)[..., 0]).max() < 9.01
    scene.step(3, forward=True)
    assert 0.1 < np.abs(scene.obs["flow"]).max() < 10


@pytest.mark.parametrize("size", [64, (180, 320)])
def test_the_hud_shows_the_dragons_health_in_its_dimension_only(size):
    def filled():
        return np.all(scene.env.observe()["rgb"][:10] == (240, 64, 224), -1).sum(1).max()

    scene, dragon = seeing(views.with_a_dragon, obs=["rgb"], hud=True, image_size=size)
    full, dragon.health = filled(), 50
    assert full >= 64 and filled() == np.ceil(full / 4)
    scene.player.dimension = "overworld"
    assert filled() == 0


def test_no_new_block_or_mob_borrows_a_look():
    textures, skins = BUILT_IN.textures["texels"], BUILT_IN.skins["texels"]
    shapes = [BUILT_IN.tables.shapes[BUILT_IN.tables.blocks[block].shape] for block in Block]
    tops = dict(zip(Block, (textures[shape.textures[3]].tobytes() for shape in shapes), strict=True))
    for name in "netherrack soul_sand glowstone portal stone_bricks end_portal end_portal_frame end_stone".split():
        assert list(tops.values()).count(tops[Block[name.upper()]]) == 1
    assert all(skins[Kind[name.upper()]].any() for name in (*views.NEW_KINDS[:6], "ghast", "ender_dragon"))


@pytest.mark.usefixtures("gl")
@pytest.mark.parametrize(
    "arrange",
    [
        views.among_mobs,
        views.over_the_lava_sea,
        views.with_a_beam,
        views.with_a_dying_dragon,
        views.among_mobs_in_a_portal,
    ],
)
def test_gl_and_rays_see_the_same_things(arrange):
    options = {"obs": CAMERA, "image_size": (120, 160)}
    rays, gl = (seeing(arrange, renderer=name, **options)[0].env.observe() for name in ("raycast", "gl"))
    assert len(np.unique(rays["segmentation"])) > 1
    assert np.mean(rays["segmentation"] == gl["segmentation"]) >= 0.97
    assert np.mean(np.abs(rays["depth"] - gl["depth"]) < 0.3) >= 0.95
    assert np.abs(rays["rgb"].astype(int) - gl["rgb"]).mean() < 20


@pytest.mark.usefixtures("gl")
def test_gl_follows_a_change_of_dimension_and_light_as_a_fresh_picture_would():
    (scene, _), (fresh, _) = (seeing(lambda world: None, obs="rgb", renderer="gl", view_distance=16) for _ in range(2))
    scene.world.fill((-8, 64, 8), (8, 70, 8), "planks")
    scene.env.observe()
    views.in_a_hall(scene.world)
    dark = scene.env.observe()
    scene.world.set_block(1, 64, 3, "glowstone", dimension="nether")
    lit = scene.env.observe()
    assert_same(lit, fresh.env.restore(scene.env.snapshot()))
    assert lit.mean() > dark.mean() + 3
