"""Draws the frames that an env's `render()` returns."""

import math
from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.jit.structs import dtype_of
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.follow_camera import FollowCamera, pick_renderer
from voxelgym.render.hud import draw_hud
from voxelgym.state.entity import Player

_LARGE_FRAME = 128 * 128  # pixels, above which GL is tried
_MAX_CAMERAS = 32  # each task that is drawn needs its own


class EnvRenderer:
    """Draws worlds of a batch with the env's `render_size`, `render_camera` and `render_hud` options.

    It allocates nothing until it first draws, and a pickled or deep copy starts without its cameras.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._cameras: dict[tuple[int, str], FollowCamera] = {}  # by the id() of its config, and by renderer

    def frame(self, index: int) -> np.ndarray:
        """Return an RGB frame of world `index`, following its first player who is still in the episode."""
        batch, config = self._batch, self._batch.config_of(index)
        options, size = config.options, batch.config.options.render_size
        by_size = "auto" if math.prod(size) > _LARGE_FRAME else "raycast"
        renderer = pick_renderer("gl" if options.renderer == "gl" else by_size)
        if (key := (id(config), renderer)) not in self._cameras:
            if len(self._cameras) == _MAX_CAMERAS:
                del self._cameras[next(iter(self._cameras))]
            distance = None if renderer == "gl" else options.view_distance
            self._cameras[key] = FollowCamera(config, size, renderer, distance, options.render_hud)
        (image,), camera = batch.images([index]), self._cameras[key]
        player = int(np.argmin(np.frombuffer(image.players, dtype_of(Player))["score"]["out"]))
        frame = camera.draw(image, player, options.render_camera)
        if options.render_hud:
            draw_hud(Draw2D(frame), camera.player(player), options.render_camera == "first")
        return frame

    def __reduce__(self) -> tuple[Any, ...]:
        return EnvRenderer, (self._batch,)
