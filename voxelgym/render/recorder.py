"""Films some worlds of a batch, a step at a time, with frames between the steps."""

import ctypes
import itertools
import math
import os
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.snapshot import WorldImage
from voxelgym.errors import check_bool, check_choice, check_float
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.follow_camera import GL_DISTANCE, RENDERERS, FollowCamera, pick_renderer
from voxelgym.render.hud import draw_hud
from voxelgym.render.interpolation import blend, follows
from voxelgym.render.overlays import OVERLAYS, Overlays, action_words, sight_of
from voxelgym.render.video_writer import VideoWriter
from voxelgym.state.entity import Player
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.options import CAMERAS, image_size

SIZE = 360, 640  # height, width
_GAP = 2  # pixels between the views of a grid


@dataclass(frozen=True)
class VideoOptions:
    """How a film looks. docs/video.md describes each."""

    size: tuple[int, int] = SIZE
    fps: float | None = None
    speed: float = 1.0
    camera: str = "first"
    hud: bool = True
    overlays: Sequence[str] = ()
    all_agents: bool = False
    draw_with: str = "auto"
    distance: float | None = None

    def checked(self) -> "VideoOptions":
        overlays = self.overlays.replace(",", " ").split() if isinstance(self.overlays, str) else self.overlays
        if not isinstance(overlays, Collection):
            raise ValueError(f'overlays must be "all" or a list of some of {", ".join(OVERLAYS)}, not {overlays!r}.')
        return VideoOptions(
            image_size("size", self.size),
            self.fps,
            check_float("speed", self.speed, 0.01, 10_000),
            check_choice("camera", self.camera, CAMERAS),
            check_bool("hud", self.hud),
            OVERLAYS if list(overlays) == ["all"] else [check_choice("overlay", name, OVERLAYS) for name in overlays],
            check_bool("all_agents", self.all_agents),
            check_choice("draw_with", self.draw_with, RENDERERS),
            None if self.distance is None else check_float("distance", self.distance, 4, GL_DISTANCE),
        )


class _Take(NamedTuple):
    """One agent's world after a step."""

    image: WorldImage
    setup: EnvConfig
    total: float  # the return of the episode so far
    sight: np.ndarray | None


class _Tile:
    """The view of one agent."""

    def __init__(self, world: int, player: int, size: tuple[int, int], style: VideoOptions, renderer: str) -> None:
        self.world, self._player, self._size, self._style, self._renderer = world, player, size, style, renderer
        self._overlays, self.total = Overlays(style.overlays), 0.0  # over the whole film
        self._viewer: FollowCamera | None = None
        self._takes: deque[_Take] = deque(maxlen=2)

    def note(self, batch: Batch, image: WorldImage, rewards: np.ndarray | None) -> None:
        agent, sight = self.world * batch.players + self._player, None
        if "inset" in self._style.overlays:
            names = {"rgb", "voxels"}.intersection(batch.setup.sensors)
            sight = sight_of({name: np.array(batch.backend.to_numpy(batch.buffers[name][agent])) for name in names})
        continues = bool(self._takes) and follows(self._takes[-1].image, image)
        reward = 0.0 if rewards is None else float(rewards[agent])
        self.total += reward
        total = self._takes[-1].total + reward if continues else 0.0
        self._takes.append(_Take(image, batch.setup_of(self.world), total, sight))

    def draw(self, share: float, second: float) -> np.ndarray:
        style, earlier, later = self._style, self._takes[0], self._takes[-1]
        _, setup, total, sight = later if share >= 1 else earlier
        if self._viewer is None or self._viewer.setup is not setup:
            self._viewer = FollowCamera(setup, self._size, self._renderer, style.distance, style.hud)
        image, now = blend(earlier.image, later.image, share)
        frame = self._viewer.draw(image, self._player, style.camera, now)
        sheet, player = Draw2D(frame), self._viewer.player(self._player)
        if style.hud:
            draw_hud(sheet, player, style.camera == "first")
        action = Player.from_buffer_copy(later.image.players, self._player * ctypes.sizeof(Player)).action
        self._overlays.draw(sheet, player, action_words(action, setup.file.item_choices), total, sight, second)
        return frame


class VideoRecorder:
    """Everything that could go wrong is found on making it. Call `note` after the reset, and after each step."""

    def __init__(self, batch: Batch, worlds: Sequence[int], path: str | os.PathLike[str], style: VideoOptions) -> None:
        self._batch, self._style = batch, style
        seats = list(itertools.product(worlds, range(batch.players if style.all_agents else 1)))
        self._columns = math.ceil(math.sqrt(len(seats)))
        counts = math.ceil(len(seats) / self._columns), self._columns
        height, width = ((side + _GAP) // count - _GAP for side, count in zip(style.size, counts, strict=True))
        if min(height, width) < 1:
            raise ValueError(f"A frame of {style.size[1]}x{style.size[0]} is too small for {len(seats)} views.")
        self.renderer = pick_renderer(style.draw_with)
        self._tiles = [_Tile(world, player, (height, width), style, self.renderer) for world, player in seats]
        self.video, self._steps = VideoWriter(path, style.fps), -1
        step_seconds = Fraction(batch.setup.options.ticks_per_step, batch.setup.ticks_per_second)
        self._frames_per_step = step_seconds * self.video.fps / Fraction(style.speed).limit_denominator(1000)

    def note(self, rewards: np.ndarray | None = None) -> None:
        """`rewards` has one for each agent of the batch. The first frame waits for the first step."""
        worlds = list(dict.fromkeys(tile.world for tile in self._tiles))
        images = dict(zip(worlds, self._batch.images(worlds), strict=True))
        for tile in self._tiles:
            tile.note(self._batch, images[tile.world], rewards)
        self._steps += 1
        while self._steps > 0 and (share := self.video.frames / self._frames_per_step - (self._steps - 1)) <= 1:
            self.video.write(self._frame(float(share)))

    def show_ending(self) -> None:
        """Adds a frame of the last step, if that fell between two."""
        if self.video.frames - 1 < self._steps * self._frames_per_step:
            self.video.write(self._frame(1.0))

    def _frame(self, share: float) -> np.ndarray:
        views = [tile.draw(share, float(self.video.frames / self.video.fps)) for tile in self._tiles]
        if len(views) == 1:
            return views[0]
        frame, (height, width, _) = np.zeros((*self._style.size, 3), np.uint8), views[0].shape
        for place, view in enumerate(views):
            top, left = place // self._columns * (height + _GAP), place % self._columns * (width + _GAP)
            frame[top : top + height, left : left + width] = view
        return frame

    def close(self) -> None:
        self.video.close()

    def summary(self) -> dict[str, Any]:
        video = self.video
        height, width = (side + (0 if video.is_gif else side % 2) for side in self._style.size)
        length = {"frames": video.frames, "fps": float(video.fps), "seconds": float(video.frames / video.fps)}
        about = {"out": str(video.path), "width": width, "height": height, "renderer": self.renderer}
        return about | length | {"steps": max(self._steps, 0), "total_reward": self._tiles[0].total}
