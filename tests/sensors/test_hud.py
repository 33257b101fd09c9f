"""`hud=True`: the hand, the hotbar and the meters in `rgb`."""

import itertools

import numpy as np
import pytest
from label_scenes import LABELS, labelled
from scenes import MIDNIGHT, assert_same, dress, make_vec

from voxelgym.api.base_env import make_config
from voxelgym.jit.structs import dtype_of
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.hud import draw_hud
from voxelgym.sensors.camera.hud_layout import hud_tables, ui_unit
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.state.hud import HudLayout, HudSprite, Sprite

SIZES = [(64, 64), (128, 128), (360, 640)]


def with_hud(size=64, **options):
    return labelled(**{"obs": ["rgb"], "image_size": size, "hud": True, "view_distance": 8} | options)


def frame(scene):
    return scene.env.observe()["rgb"]


def hand_of(scene, plain):
    """The pixels above the meters that differ from those of an env with no HUD."""
    rgb = frame(scene)
    return (rgb != plain.env.restore(scene.env.snapshot())["rgb"]).any(2)[: len(rgb) * 3 // 4]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("health", range(1, 21)),
        ("food", range(21)),
        ("air", range(0, 301, 30)),
        ("xp", [0, 1, 6, 7, 16, 160, 1395]),
        ("selected", range(9)),
    ],
)
def test_every_value_of_a_meter_looks_different(size, name, values):
    scene, frames = with_hud(size), set()
    for value in values:
        setattr(scene.player, name, value)
        frames.add(frame(scene).tobytes())
    assert len(frames) == len(values)


@pytest.mark.parametrize("size", SIZES)
def test_counts_items_wear_and_armour_show(size):
    scene, frames = with_hud(size), []
    scene.player.give("iron_shovel")
    for item in ["dirt"] * 64 + ["stick", "coal", "torch"]:
        scene.player.give(item)
        frames.append(frame(scene).tobytes())
    assert len(set(frames)) == len(frames)
    for change in (lambda: scene.dig("dirt"), lambda: dress(scene, "iron")):
        before = frame(scene)
        change()
        scene.step()
        assert (frame(scene) != before)[len(before) * 2 // 3 :, : before.shape[1] // 2].any()


@pytest.mark.parametrize("ticks", [1, 6])
def test_the_hand_shows_what_it_holds_and_swings_as_it_digs(ticks):
    scene, plain, shapes = with_hud(128, ticks_per_step=ticks), with_hud(128, hud=False), []
    for item in (None, "log", "iron_pickaxe"):
        if item:
            scene.hold(item)
        shapes.append(frame(scene)[64:104, 64:].tobytes())
    assert len(set(shapes)) == 3
    at_rest, swings = hand_of(scene, plain), set()
    assert at_rest[:, 64:].sum() > 20 and not at_rest[:, :64].any()
    for _ in range(6):
        scene.step(attack=True)
        swings.add(hand_of(scene, plain).tobytes())
    assert len(swings) == 3 and at_rest.tobytes() not in swings  # there and back
    scene.step()
    assert_same(hand_of(scene, plain), at_rest)


@pytest.mark.parametrize("renderer", ["raycast", "gl"])
def test_the_hand_is_lit_as_the_world_is(renderer, request):
    if renderer == "gl":
        request.getfixturevalue("gl")
    scene, plain = (with_hud(128, hud=hud, renderer=renderer) for hud in (True, False))
    scene.hold("iron_pickaxe")
    hand = hand_of(scene, plain)
    day, scene.world.time = frame(scene)[: len(hand)][hand].mean(), MIDNIGHT
    night = frame(scene)[: len(hand)][hand].mean()
    scene.world.set_block(0, 64, 0, "torch")
    assert 2 * night < min(day, frame(scene)[: len(hand)][hand].mean())


def test_only_rgb_has_it_and_a_reused_frame_does_not_keep_it():
    scene, plain = (labelled(hud=hud, render_mode="rgb_array", render_size=40) for hud in (True, False))
    for one in (scene, plain):
        one.hold("log", 9)
        one.world.spawn("pig", (0, 64, 2))
        one.step(4, attack=True)
        one.step(3)
    assert_same({name: scene.obs[name] for name in LABELS[1:]}, {name: plain.obs[name] for name in LABELS[1:]})
    assert_same(scene.env.render(), plain.env.render())
    assert scene.env.state_hash() == plain.env.state_hash() and (scene.obs["rgb"] != plain.obs["rgb"]).any()
    assert_same(scene.obs["rgb"][:30], plain.obs["rgb"][:30])
    assert_same(labelled(hud=True).env.restore(scene.env.snapshot()), scene.obs)


def test_at_full_size_it_is_the_hud_of_videos():
    scene, plain = with_hud(SIZES[2]), with_hud(SIZES[2], hud=False)
    dress(scene, "iron")
    for item in ("iron_shovel", "log", "torch"):  # one of each, since only the digits differ
        scene.player.give(item)
    scene.dig("dirt")
    scene.player.health, scene.player.food, scene.player.air, scene.player.xp = 13, 7, 100, 3
    scene.player.selected = 5
    video = plain.env.restore(scene.env.snapshot())["rgb"]
    draw_hud(Draw2D(video), scene.player, crosshair=False)
    assert_same(frame(scene)[:, :380], video[:, :380])  # the rest has the hand
    scene.player.health = 0  # and now it has not
    video = plain.env.restore(scene.env.snapshot())["rgb"]
    draw_hud(Draw2D(video), scene.player, crosshair=False)
    assert_same(frame(scene), video)


def test_each_agent_has_its_own():
    envs = make_vec("Sandbox", 2, obs="rgb", hud=True, num_agents=2, terrain="flat")
    before = envs.reset(seed=0)[0]
    envs.worlds[1].players[1].food = 3
    assert (envs.observe() != before).any((2, 3, 4)).tolist() == [[False, False], [False, True]]


def test_every_sprite_is_inside_the_image():
    content, sides = make_config("Sandbox", {}).content, [32, 47, 55, 64, 84, 100, 127, 160, 181, 182, 360, 2000]
    for size in {*zip(sides, sides, strict=True), *itertools.product((32, 2000), sides), (2000, 32), (160, 182)}:
        tables, unit = hud_tables(content, size), ui_unit(*size)
        sprites, layout = np.frombuffer(tables["hud_sprites"], dtype_of(Sprite)), tables["hud_layout"]
        numbers = np.arange(len(sprites))
        in_slots = (numbers >= HudSprite.ICON) | (numbers >= HudSprite.COUNT) & (numbers < HudSprite.LEVEL)
        in_slots |= numbers // 2 == HudSprite.WEAR_BAR // 2
        right = (
            sprites["left"] + sprites["width"] + in_slots * (HOTBAR_SLOTS - 1) * HudLayout.from_buffer_copy(layout).slot
        )
        assert len(sprites) == HudSprite.ICON + len(content.textures) and min(*sprites["left"], *sprites["top"]) >= 0
        assert unit * right.max() <= size[1] and unit * (sprites["top"] + sprites["height"]).max() <= size[0], size


def test_too_small_an_image_is_refused():
    with pytest.raises(ValueError, match=r"hud=True needs an image_size of at least 32.*\(31, 64\)"):
        with_hud((31, 64))
    assert "hud_texels" not in with_hud(8, obs=["depth"]).env._batch.buffers


def test_the_hand_swings_with_the_keyboard_too():
    scene = with_hud(actions="keyboard")
    at_rest = scene.obs["rgb"]
    assert (scene.env.step(scene.env.action(attack=True))[0]["rgb"] != at_rest)[32:].any()
