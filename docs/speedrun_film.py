"""Films a whole run of Speedrun's expert, and cuts docs/images/speedrun.gif from its milestones.

Run `python docs/speedrun_film.py speedrun.mp4 [--seed N]`. It takes some minutes, and needs the `video` extra.
"""

import argparse
import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from PIL import Image
from voxelgym_agents import make_expert

import voxelgym
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.follow_camera import FollowCamera, pick_renderer
from voxelgym.render.hud import draw_hud
from voxelgym.render.overlays import Overlays
from voxelgym.render.video_writer import VideoWriter

GIF = Path(__file__).parent / "images" / "speedrun.gif"
SEED = 1082
_SIZE, _FPS, _DISTANCE = (360, 640), 20, 96  # the GIF has half the size and half the frames
_GIF_COLOURS = 64
_BUSY_TICKS, _IDLE_TICKS = 60, 1200  # between frames outside the clips, while the player moves and while it waits
_ENDING_TICKS = 210  # the dragon's death, which comes after the end of the episode


class Clip(NamedTuple):
    """A part of the film that is slow enough to follow: from some ticks before a milestone to some after it."""

    title: str
    milestone: str
    before: int
    after: int
    ticks_per_frame: int
    camera: str


CLIPS = (
    Clip("The first tree", "log", 40, 20, 2, "cutaway"),
    Clip("Diamonds", "diamond", 90, 14, 4, "cutaway"),
    Clip("The portal", "portal", 140, 30, 5, "cutaway"),
    Clip("The Nether", "fortress", 150, 30, 5, "third"),
    Clip("Blazes", "blaze", 70, 10, 2, "third"),
    Clip("An enderman", "last_blow", 70, 15, 2, "third"),
    Clip("An eye of ender", "eye_thrown", 6, 22, 1, "cutaway"),
    Clip("The portal room", "end", 50, -1, 1, "third"),
    Clip("A crystal", "flattest_shot", 16, 40, 2, "first"),
    Clip("The dragon", "dragon", 50, _ENDING_TICKS, 3, "third"),
)


class Run(NamedTuple):
    """A played episode: its actions, and the tick of each milestone and of each of `_moments`."""

    seed: int
    actions: list[int]
    milestones: dict[str, int]


def play(seed: int) -> Run:
    """Let the expert play one episode. Raises SystemExit if it does not win."""
    with closing(gym.make("voxelgym/Speedrun-v0", obs=["vitals"])) as env:
        env.reset(seed=seed)
        world, run, expert, is_over = env.unwrapped.world, Run(seed, [], {}), make_expert(env), False
        player = world.players[0]
        while not is_over:
            run.actions.append(expert())
            _, reward, terminated, truncated, _ = env.step(run.actions[-1])
            for name in player.achievements if reward > 0 else ():
                run.milestones.setdefault(name, world.tick)
            is_over = terminated or truncated
        if not player.succeeded:
            raise SystemExit(f"The expert does not win on seed {seed}: choose another with --seed.")
    return run._replace(milestones=run.milestones | _moments(run))


def _moments(run: Run) -> dict[str, int]:
    """Return the ticks of the blow that won the first pearl, and of the shot at the crystal that is easiest to see."""
    with closing(voxelgym.VoxelEnv("Speedrun", obs=["vitals"])) as env:
        env.reset(seed=run.seed)
        player, names, shots = env.world.players[0], [env.action_names[action] for action in run.actions], []
        for tick, action in enumerate(run.actions):
            if tick > run.milestones["end"] and names[tick - 1] == "use" != names[tick]:
                shots += [(player.pitch, tick)] if player.held and player.held[0] == "bow" else []
            env.step(action)
    blow = max(tick for tick in range(run.milestones["ender_pearl"]) if names[tick] == "attack")
    return {"last_blow": blow, "flattest_shot": max(shots)[1] if shots else run.milestones["crystal"]}


def _clip_at(run: Run, tick: int) -> Clip | None:
    reached = (clip for clip in CLIPS if clip.milestone in run.milestones)
    return next((clip for clip in reached if -clip.before <= tick - run.milestones[clip.milestone] <= clip.after), None)


def frames(run: Run) -> Iterator[tuple[Clip | None, np.ndarray]]:
    """Replay a run, and yield each frame of its film with the clip that it is in."""
    task = {"extends": "Speedrun", "name": "Film", "success": {"ends": False}}
    with closing(voxelgym.VoxelEnv(task, obs=["vitals"])) as env:
        env.reset(seed=run.seed)
        batch, player, overlays = env._batch, env.world.players[0], Overlays(["achievements"])
        camera = FollowCamera(batch.config, _SIZE, pick_renderer("auto"), _DISTANCE, hand=True)
        drawn, last_tick, last_pos = 0, 0, player.pos
        for tick, action in enumerate(run.actions + [env.action_names.index("noop")] * _ENDING_TICKS, 1):
            env.step(action)
            clip = _clip_at(run, tick)
            gap = clip.ticks_per_frame if clip else _BUSY_TICKS
            if tick - last_tick < gap or not (clip or math.dist(last_pos, player.pos) > 2 or tick % _IDLE_TICKS == 0):
                continue
            view, drawn, last_tick, last_pos = clip.camera if clip else "cutaway", drawn + 1, tick, player.pos
            frame = camera.draw(batch.images([0])[0], 0, view, tick)
            canvas, shown = Draw2D(frame), camera.player(0)
            draw_hud(canvas, shown, view == "first")
            overlays.draw(canvas, shown, "", 0.0, None, drawn / _FPS)
            for line, text in enumerate([f"Step {tick:,}", clip.title if clip else ""]):
                canvas.text(text, canvas.width - 95, 10 + 10 * line)
            yield clip, frame


def save_gif(clips: list[list[np.ndarray]], path: Path) -> None:
    """Write every other frame of some clips at half the size. Each clip has one palette, which compresses better."""
    pictures = []
    for clip in clips:
        small = [Image.fromarray(frame).reduce(2) for frame in clip[::2]]
        palette = Image.fromarray(np.vstack(small)).quantize(_GIF_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
        pictures += [picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in small]
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=2000 // _FPS, loop=0)


def main() -> None:
    """Film the run of the seed on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", help="the mp4 of the whole run")
    parser.add_argument("--seed", type=int, default=SEED)
    args = parser.parse_args()
    clips: dict[Clip, list[np.ndarray]] = {}
    with closing(VideoWriter(args.out, _FPS)) as video:
        for clip, frame in frames(play(args.seed)):
            video.write(frame)
            if clip:
                clips.setdefault(clip, []).append(frame)
    save_gif(list(clips.values()), GIF)


if __name__ == "__main__":
    main()
