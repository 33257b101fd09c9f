"""Records a video of some worlds of a batch as it steps: a grid of views, with frames interpolated between steps.

This module draws the frames, and video_writer.py writes the file. `voxelgym.record` and `RecordWorlds` are built on it.
"""

import ctypes
import itertools
import math
import os
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.snapshot import WorldImage
from voxelgym.errors import check_bool, check_choice, check_float
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.follow_camera import GL_DISTANCE, RENDERERS, FollowCamera, pick_renderer
from voxelgym.render.hud import draw_hud
from voxelgym.render.interpolation import interpolate, is_later_trial, is_same_episode
from voxelgym.render.overlays import OVERLAYS, Overlays, action_words, observation_picture
from voxelgym.render.video_writer import VideoWriter
from voxelgym.state.entity import Player
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.options import CAMERAS, check_image_size

DEFAULT_VIDEO_SIZE = 360, 640  # a video's default height and width
_GAP = 2  # pixels between the views of a grid


@dataclass(frozen=True)
class VideoOptions:
    """How a video looks. See also docs/video.md.

    Attributes:
        size: The whole frame's height and width, in pixels.
        fps: Frames a second. None is 60, or 20 for a GIF.
        speed: Seconds of game time in each second of video.
        camera: "first", "third", "overhead" or "cutaway".
        hud: Whether to draw the HUD and the hand and, in a task that sets goals, the instruction.
        overlays: Some of OVERLAYS, or "all".
        all_agents: Whether each agent of a world gets a view, and not only the first.
        draw_with: The renderer: "auto", "gl" or "raycast".
        distance: The view distance in blocks, or None for the renderer's default.
    """

    size: tuple[int, int] = DEFAULT_VIDEO_SIZE
    fps: float | None = None
    speed: float = 1.0
    camera: str = "first"
    hud: bool = True
    overlays: Sequence[str] = ()
    all_agents: bool = False
    draw_with: str = "auto"
    distance: float | None = None

    def checked(self) -> "VideoOptions":
        """Return a validated, normalised copy, or raise an error for a bad option. `VideoWriter` checks `fps`."""
        overlays = self.overlays.replace(",", " ").split() if isinstance(self.overlays, str) else self.overlays
        if not isinstance(overlays, Collection):
            raise ValueError(f'overlays must be "all" or a list of some of {", ".join(OVERLAYS)}, not {overlays!r}.')
        return VideoOptions(
            check_image_size("size", self.size),
            self.fps,
            check_float("speed", self.speed, 0.01, 10_000),
            check_choice("camera", self.camera, CAMERAS),
            check_bool("hud", self.hud),
            OVERLAYS if list(overlays) == ["all"] else [check_choice("overlay", name, OVERLAYS) for name in overlays],
            check_bool("all_agents", self.all_agents),
            check_choice("draw_with", self.draw_with, RENDERERS),
            None if self.distance is None else check_float("distance", self.distance, 4, GL_DISTANCE),
        )


class _Keyframe(NamedTuple):
    """What is kept of one agent's world after a step, to draw from later."""

    image: WorldImage
    config: EnvConfig
    episode_return: float  # the return of the episode so far
    inset: np.ndarray | None  # the picture for the "inset" overlay


class _Tile:
    """One agent's view in the video's grid. It keeps the last two steps, and draws frames between them."""

    def __init__(self, world: int, player: int, size: tuple[int, int], options: VideoOptions, renderer: str) -> None:
        self.world, self._player, self._size, self._options, self._renderer = world, player, size, options, renderer
        self._overlays = Overlays(options.overlays)
        self.total_reward = 0.0  # over the whole video
        self._camera: FollowCamera | None = None
        self._keyframes: deque[_Keyframe] = deque(maxlen=2)
        self._episode: int | None = None  # the world's count of episodes at the last keyframe

    def capture(self, batch: Batch, image: WorldImage, rewards: np.ndarray | None) -> None:
        """Keep the world's state after a step or a reset, and add the agent's reward to its totals."""
        agent, inset = self.world * batch.players + self._player, None
        if "inset" in self._options.overlays:
            names = {"rgb", "voxels"}.intersection(batch.config.sensors)
            inset = observation_picture(
                batch.config.content,
                {name: np.array(batch.backend.to_numpy(batch.buffers[name][agent])) for name in names},
            )
        before, self._episode = self._episode, batch.episode_of(self.world)
        last = self._keyframes[-1].image if before == self._episode else None
        continues = last is not None and (is_same_episode(last, image) or is_later_trial(last, image))
        reward = 0.0 if rewards is None else float(rewards[agent])
        self.total_reward += reward
        episode_return = self._keyframes[-1].episode_return + reward if continues else 0.0
        self._keyframes.append(_Keyframe(image, batch.config_of(self.world), episode_return, inset))

    def draw(self, fraction: float, seconds: float) -> np.ndarray:
        """Return the view at `fraction` of the way through the last step. `seconds` is the time in the video."""
        options, earlier, later = self._options, self._keyframes[0], self._keyframes[-1]
        _, config, episode_return, inset = later if fraction >= 1 else earlier
        if self._camera is None or self._camera.config is not config:
            self._camera = FollowCamera(config, self._size, self._renderer, options.distance, options.hud)
        image, now = interpolate(earlier.image, later.image, fraction)
        frame = self._camera.draw(image, self._player, options.camera, now)
        canvas, player = Draw2D(frame), self._camera.player(self._player)
        if options.hud:
            draw_hud(canvas, player, options.camera == "first")
        action = Player.from_buffer_copy(later.image.players, self._player * ctypes.sizeof(Player)).action
        words = action_words(config.content, action, config.file.item_choices)
        self._overlays.draw(canvas, player, words, episode_return, inset, seconds)
        return frame


class VideoRecorder:
    """Writes chosen worlds of a batch to one tiled video, with frames interpolated between steps.

    It checks its arguments, the renderer and the path when it is made. Call `capture` after the reset and after each
    step, and `close` at the end.

    Attributes:
        video: The `VideoWriter` of the file.
        renderer: "gl" or "raycast".
    """

    def __init__(
        self, batch: Batch, worlds: Sequence[int], path: str | os.PathLike[str], options: VideoOptions
    ) -> None:
        if options.hud and batch.config.file.sets_goals:  # what the agent does makes no sense without it
            options = replace(options, overlays=["instruction", *options.overlays])
        self._batch, self._options = batch, options
        agents = list(itertools.product(worlds, range(batch.players if options.all_agents else 1)))
        self._columns = math.ceil(math.sqrt(len(agents)))
        counts = math.ceil(len(agents) / self._columns), self._columns
        height, width = ((side + _GAP) // count - _GAP for side, count in zip(options.size, counts, strict=True))
        if min(height, width) < 1:
            raise ValueError(f"A frame of {options.size[1]}x{options.size[0]} is too small for {len(agents)} views.")
        self.renderer = pick_renderer(options.draw_with)
        self._tiles = [_Tile(world, player, (height, width), options, self.renderer) for world, player in agents]
        self.video, self._steps = VideoWriter(path, options.fps), -1
        step_seconds = Fraction(batch.config.options.ticks_per_step, batch.config.ticks_per_second)
        self._frames_per_step = step_seconds * self.video.fps / Fraction(options.speed).limit_denominator(1000)

    def capture(self, rewards: np.ndarray | None = None) -> None:
        """Capture the worlds' present state, and write every frame that is due up to it.

        `rewards` has one for each agent of the batch, or is None after a reset. No frame is written before the first
        step.
        """
        worlds = list(dict.fromkeys(tile.world for tile in self._tiles))
        images = dict(zip(worlds, self._batch.images(worlds), strict=True))
        for tile in self._tiles:
            tile.capture(self._batch, images[tile.world], rewards)
        self._steps += 1
        while self._steps > 0 and (fraction := self.video.frames / self._frames_per_step - (self._steps - 1)) <= 1:
            self.video.write(self._frame(float(fraction)))

    def write_final_frame(self) -> None:
        """Write a frame of the last captured state, unless the last frame already fell exactly on it."""
        if self.video.frames - 1 < self._steps * self._frames_per_step:
            self.video.write(self._frame(1.0))

    def _frame(self, fraction: float) -> np.ndarray:
        """Return the grid of all views at `fraction` of the way through the last step."""
        views = [tile.draw(fraction, float(self.video.frames / self.video.fps)) for tile in self._tiles]
        if len(views) == 1:
            return views[0]
        frame, (height, width, _) = np.zeros((*self._options.size, 3), np.uint8), views[0].shape
        for index, view in enumerate(views):
            top, left = index // self._columns * (height + _GAP), index % self._columns * (width + _GAP)
            frame[top : top + height, left : left + width] = view
        return frame

    def close(self) -> None:
        """Finish the video file."""
        self.video.close()

    def summary(self) -> dict[str, Any]:
        """Return the video's path, size, renderer and length, and the total reward of the agent in the first view."""
        video = self.video
        height, width = (side + (0 if video.is_gif else side % 2) for side in self._options.size)
        length = {"frames": video.frames, "fps": float(video.fps), "seconds": float(video.frames / video.fps)}
        about = {"out": str(video.path), "width": width, "height": height, "renderer": self.renderer}
        return about | length | {"steps": max(self._steps, 0), "total_reward": self._tiles[0].total_reward}
