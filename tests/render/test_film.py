"""Films of policies and of training, the cameras and the HUD. They pass with GL or without."""

import os

import gymnasium as gym
import numpy as np
import pytest
from disks import full_at
from PIL import Image, ImageSequence
from scenes import NOON, Scene, assert_same, make_vec, random_actions, run_python
from test_video import decode

import voxelgym

SMALL = {"size": (54, 96), "distance": 16}


def turning(obs):
    return np.full(obs["vitals"].shape[:-1], 5)


def test_frames_between_steps_make_a_turn_smooth(tmp_path):
    film = voxelgym.record("Gather", tmp_path / "a.mp4", turning, steps=3, hud=False, **SMALL)
    frames, encoding = decode(tmp_path / "a.mp4")
    changes = np.abs(np.diff(frames.astype(int), axis=0)).mean(axis=(1, 2, 3))
    assert len(frames) == film["frames"] == 1 + 3 * 12 and encoding[2] == 60
    assert changes.min() > changes.max() / 3


def test_a_sped_up_gif(tmp_path):
    film = voxelgym.record("Treechop", tmp_path / "a.gif", "expert", steps=40, speed=4, fps=10, **SMALL)
    with Image.open(tmp_path / "a.gif") as gif:
        frames = [(np.array(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]
    assert [(frame.shape, duration) for frame, duration in frames] == [((54, 96, 3), 100)] * 6 and film["frames"] == 6
    assert np.abs(frames[0][0].astype(int) - frames[-1][0]).mean() > 5


def test_until_success_with_every_overlay(tmp_path):
    options = {"until": "success", "speed": 8, "fps": 5, "size": (180, 320), "distance": 16}
    film = voxelgym.record("WoodenPickaxe", tmp_path / "a.mp4", "expert", overlays="all", **options)
    voxelgym.record("WoodenPickaxe", tmp_path / "b.mp4", "expert", **options)
    changed = np.abs(decode(tmp_path / "a.mp4")[0][-1].astype(int) - decode(tmp_path / "b.mp4")[0][-1]).max(2) > 40
    assert film["total_reward"] == 5 and film["steps"] < 500
    assert changed[:40, :70].sum() > 100 and changed[:40, -70:].mean() > 0.3 and changed[80:].mean() < 0.02


@pytest.mark.parametrize(
    ("task", "options"), [("Gather", {"worlds": 4}), ("Coop", {"num_agents": 4, "all_agents": True})]
)
def test_a_grid_has_a_view_in_each_quarter(tmp_path, task, options):
    voxelgym.record(task, tmp_path / "a.mp4", steps=1, hud=False, **SMALL | options)
    frame = decode(tmp_path / "a.mp4")[0][0].astype(int)
    quarters = [frame[top : top + 26, left : left + 47] for top in (0, 28) for left in (0, 49)]
    assert all(part.mean() > 20 for part in quarters)
    assert all(np.abs(quarters[0] - part).mean() > 5 for part in quarters[1:])


@pytest.mark.parametrize("size", [100, 200], ids=["rays", "gl"])
def test_the_outer_cameras_show_the_player(size):
    def shirt_pixels(camera):
        scene = Scene(render_mode="rgb_array", render_size=size, render_camera=camera, start_time=NOON)
        scene.world.fill((-30, 63, -30), (30, 63, 30), "snow")
        before, middle = scene.env.state_hash(), scene.env.render()[size * 9 // 20 : size * 7 // 10].astype(int)
        assert scene.env.state_hash() == before
        return np.sum(middle[:, size * 2 // 5 : size * 3 // 5].min(2) < 110)

    assert shirt_pixels("third") > 2 * shirt_pixels("overhead") > 0 == shirt_pixels("first")


@pytest.mark.parametrize(
    "change", [{"health": 7}, {"food": 3}, {"air": 100}, {"xp": 40}, {"selected": 4}, "apple", "iron_helmet"], ids=str
)
def test_the_hud_shows(change):
    scene = Scene(render_mode="rgb_array", render_size=(80, 200), render_hud=True)
    before = scene.env.render()
    if isinstance(change, str):
        scene.player.give(change)
        scene.player.move(0, 36)
    else:
        setattr(scene.player, *change.copy().popitem())
    changed = (scene.env.render() != before).any(2)
    assert changed[30:].sum() > 15 and not changed[:30].any()


def test_filming_a_batch_leaves_its_trajectory_alone(tmp_path):
    plain, filmed = make_vec("Gather", 4, max_episode_steps=7), make_vec("Gather", 4, max_episode_steps=7)
    filmed = voxelgym.RecordWorlds(filmed, tmp_path / "films", worlds=[1, 3], every=6, steps=3, fps=5, **SMALL)
    assert_same(filmed.reset(seed=0), plain.reset(seed=0))
    for actions in random_actions(plain.single_action_space, 14, 4):
        assert_same(filmed.step(actions), plain.step(actions))
    filmed.close()
    assert [path.name for path in filmed.films] == [f"step-{step:09d}.mp4" for step in (0, 6, 12)]
    assert [len(decode(path)[0]) for path in sorted((tmp_path / "films").iterdir())] == [4, 4, 3]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"camera": "thrid"}, "third"),
        ({"overlays": ["retrun"]}, "return"),
        ({"overlays": None}, "overlays must be"),
        ({"vectorization_mode": "sync"}, "native"),
        ({"speed": 0}, "speed"),
        ({"size": 2, "worlds": 9}, "too small"),
        ({"until": "dawn"}, "success"),
        ({"camra": "third"}, "camra"),
    ],
)
def test_bad_input_is_refused_before_the_episode(tmp_path, options, words):
    with pytest.raises(ValueError, match=words):
        voxelgym.record("Gather", tmp_path / "a.mp4", pytest.fail, **options)
    assert not list(tmp_path.iterdir())


def test_a_fast_film_ends_on_the_end_of_the_episode(tmp_path):
    options = {"until": "end", "max_episode_steps": 3, "speed": 100, "overlays": "action,return"}
    assert voxelgym.record("Gather", tmp_path / "a.mp4", turning, fps=10, **options, **SMALL)["frames"] == 2
    first, last = decode(tmp_path / "a.mp4")[0].astype(int)
    assert np.abs(first - last).mean() > 5


@pytest.mark.slow
def test_a_run_that_dies_leaves_its_film(tmp_path):
    script = f"""
import gymnasium as gym, voxelgym
envs = voxelgym.RecordWorlds(gym.make_vec("voxelgym/Gather-v0", 1), {str(tmp_path)!r}, fps=5, size=32, distance=8)
envs.reset(seed=0)
envs.step(envs.action_space.sample())
raise SystemExit
"""
    run_python(script)
    assert [len(decode(path)[0]) for path in tmp_path.iterdir()] == [2]


def test_the_wrapper_refuses_at_once(tmp_path):
    with pytest.raises(ValueError, match="native"):
        voxelgym.RecordWorlds(gym.make_vec("CartPole-v1", 2), tmp_path)
    with pytest.raises(ValueError, match="fps"):
        voxelgym.RecordWorlds(make_vec("Gather", 2), tmp_path, fps=0)


@pytest.mark.slow
def test_without_gl_it_says_so_once_and_casts_rays(tmp_path):
    code = f"""
        import sys, pytest

        sys.modules["glcontext"] = None
        import scenes, voxelgym

        env = scenes.make("Gather", render_mode="rgb_array", render_size=150)
        env.reset(seed=0)
        assert env.render().mean() > 20 and env.render().shape == (150, 150, 3)
        assert voxelgym.record("Gather", r"{tmp_path}/a.mp4", steps=1, size=32)["renderer"] == "raycast"
        with pytest.raises(RuntimeError, match="libegl1"):
            voxelgym.record("Gather", r"{tmp_path}/b.mp4", draw_with="gl")
    """
    assert run_python(code).stderr.count("libegl1") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_the_wrapper_goes_on_after_a_film_fails(tmp_path):
    stale = tmp_path / ".step-000000777.gif.0123abcd.partial"
    stale.touch()
    os.utime(stale, (0, 0))
    envs = voxelgym.RecordWorlds(make_vec("Gather", 1), tmp_path, every=4, steps=3, format="gif", fps=5, **SMALL)
    envs.reset(seed=0)
    envs.step([0])
    with pytest.raises(OSError, match="first 2 frames"), full_at(100):
        envs.step([0])
    for _ in range(6):
        envs.step([0])
    assert sorted(tmp_path.iterdir()) == envs.films and [len(decode(path)[0]) for path in envs.films] == [2, 4]
    tmp_path.rename(moved := tmp_path.with_name(f"{tmp_path.name}-moved"))
    envs.step([0])
    envs.close()
    assert [path.name for path in tmp_path.iterdir()] == ["step-000000008.gif"] and len(os.listdir(moved)) == 2
