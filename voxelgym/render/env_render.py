"""The frames of an env's `render()`."""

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


class EnvRenderer:
    """It holds nothing until it first draws, and a copy of it starts afresh."""

    def __init__(self, source: Batch) -> None:
        self._source = source
        self._viewers: dict[tuple[str, str], FollowCamera] = {}  # by task and renderer

    def frame(self, index: int) -> np.ndarray:
        """The view of the world's first player who is still in the episode."""
        source, setup = self._source, self._source.setup_of(index)
        options, size = setup.options, source.setup.options.render_size
        by_size = "auto" if math.prod(size) > _LARGE_FRAME else "raycast"
        renderer = pick_renderer("gl" if options.renderer == "gl" else by_size)
        if (key := (setup.file.id, renderer)) not in self._viewers:
            distance = None if renderer == "gl" else options.view_distance
            self._viewers[key] = FollowCamera(setup, size, renderer, distance, options.render_hud)
        (image,), viewer = source.images([index]), self._viewers[key]
        player = int(np.argmin(np.frombuffer(image.players, dtype_of(Player))["score"]["out"]))
        frame = viewer.draw(image, player, options.render_camera)
        if options.render_hud:
            draw_hud(Draw2D(frame), viewer.player(player), options.render_camera == "first")
        return frame

    def __reduce__(self) -> tuple[Any, ...]:
        return EnvRenderer, (self._source,)
