"""Films of the Nether and the End: the cameras under a roof and near the dragon, and jumps that must not smear."""

import dimension_views as views
import numpy as np
import pytest
from scenes import NOON, Scene
from test_cutaway import camera_for, draw, renderer, yellow

from voxelgym.jit.structs import dtype_of
from voxelgym.render.interpolation import interpolate
from voxelgym.state.entity import Entity

__all__ = ["renderer"]


def scene_with(arrange, **options):
    scene = Scene("Sandbox-v1", start_time=NOON, **options)
    return scene, arrange(scene.world)


@pytest.mark.parametrize("name", ["third", "overhead", "cutaway"])
def test_each_camera_shows_the_player_under_a_low_roof(renderer, name):
    scene, _ = scene_with(lambda world: None, gamma=1)
    camera = camera_for(scene, renderer)
    draw(scene, camera, name, 0.0)
    views.in_a_hall(scene.world)
    scene.world.fill((-8, 67, -2), (8, 72, 14), "netherrack", dimension="nether")
    scene.player.pos = 0.5, 64, 5.5
    frame = draw(scene, camera, name, 0.5)
    assert np.sum(frame[30:75, 65:95, 1] > 130) >= 2  # its sleeves, since netherrack has little green
    assert (frame == draw(scene, camera_for(scene, renderer), name, 0.5)).all()  # nothing lingers from the overworld


@pytest.mark.parametrize("name", ["third", "overhead", "cutaway"])
def test_each_camera_turns_to_show_both_the_player_and_the_dragon(name):
    scene, _ = scene_with(lambda world: views.with_a_dragon(world, (-12, 122, -12)), gamma=1)
    frame = draw(scene, camera_for(scene, "raycast"), name)
    wings = (frame[..., 2] > frame[..., 1] + 25) & (frame[..., 2] > 60)
    assert wings.sum() > 20 and yellow(frame) >= 2


def test_a_rendered_frame_has_the_dragons_health():
    scene, dragon = scene_with(views.with_a_dragon, render_mode="rgb_array", render_size=(80, 200), render_hud=True)
    dragon.health = 100
    assert np.all(scene.env.render()[6] == (240, 64, 224), -1).sum() == 91


def test_no_frame_shows_a_body_on_its_way_through_a_teleport():
    scene, _ = scene_with(lambda world: None)
    enderman, pig = (scene.world.spawn(kind, (x, 64, 9)) for kind, x in (("enderman", 0), ("pig", 3)))
    scene.world.spawn("ender_pearl", (0, 80, 0))
    (before,) = scene.env._batch.images([0])
    scene.step()
    scene.player.pos, enderman.pos, pig.pos = (0.5, 64, 5.5), (0, 64, 14), (3, 64, 10)
    halfway = interpolate(before, scene.env._batch.images([0])[0], 0.5)[0]
    assert np.frombuffer(halfway.entities, dtype_of(Entity))["z"][:3].tolist() == [0.5, 9, 9.5]
