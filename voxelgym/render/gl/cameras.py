"""The camera sensors of a whole batch, for renderer="gl": each agent's frame is a tile of one framebuffer."""

import math
from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.render.gl.context import using_gl
from voxelgym.render.gl.framebuffer import Framebuffer
from voxelgym.render.gl.resources import Resources, kit_for
from voxelgym.render.gl.scene import Scene
from voxelgym.saves.maps import SavedMap
from voxelgym.sensors.registry import CAMERA_SENSORS

_LONGEST_SIDE = 4096  # a batch that needs more is drawn in several goes


def _labels_in(tiles: np.ndarray, distance: float) -> dict[str, np.ndarray]:
    return {"segmentation": tiles[..., 0], "depth": tiles[..., 1].clip(None, distance)}


class GLCameras:
    """It touches GL only when it first draws, and a copy of it starts afresh."""

    def __init__(self) -> None:
        self._scenes: dict[int, Scene] = {}  # by agent
        self._maps: dict[int, SavedMap | None] = {}  # by agent: the one that its meshes are of
        self._canvases: dict[bool, Framebuffer] = {}

    def __call__(self, batch: Batch) -> None:
        senses, buffers = batch.setup.senses, batch.buffers
        agents, (height, width) = batch.count * batch.players, senses.image_size
        columns = min(agents, max(_LONGEST_SIDE // width, 1))
        rows = min(math.ceil(agents / columns), max(_LONGEST_SIDE // height, 1))
        active = np.flatnonzero(np.repeat(buffers["active"], batch.players))
        self._ready_scenes(batch, active.tolist())
        with using_gl() as context:
            for labels in {name != "rgb" for name in senses.names if name in CAMERA_SENSORS}:
                if labels not in self._canvases:
                    self._canvases[labels] = Framebuffer(context, rows * height, columns * width, labels)
                for first in range(0, len(active), rows * columns):
                    chosen = active[first : first + rows * columns]
                    tiles = self._draw(kit_for(context), batch, chosen.tolist(), columns, labels)
                    parts = _labels_in(tiles, senses.view_distance) if labels else {"rgb": tiles}
                    for name in parts.keys() & senses.names:
                        buffers[name][chosen] = parts[name]

    def _ready_scenes(self, batch: Batch, agents: list[int]) -> None:
        """An agent's meshes are of one map: they cannot tell it from another with the same seed and chunks."""
        senses = batch.setup.senses
        for agent in agents:
            saved = batch.setup_of(agent // batch.players).map
            if agent not in self._scenes or self._maps[agent] is not saved:
                self._scenes[agent], self._maps[agent] = Scene(senses.view_distance, senses.fov, senses.gamma), saved

    def _draw(self, kit: Resources, batch: Batch, agents: list[int], columns: int, labels: bool) -> np.ndarray:
        canvas, options = self._canvases[labels], batch.setup.options
        height, width = options.image_size
        canvas.begin(options.view_distance)
        for place, agent in enumerate(agents):
            canvas.select(place // columns * height, place % columns * width, height, width)
            world = batch.on_host(agent // batch.players)[0]
            self._scenes[agent].draw(kit, world, agent % batch.players, width / height, labels)
        sheet = canvas.read()
        tiles = sheet.reshape(-1, height, columns, width, sheet.shape[2]).swapaxes(1, 2)
        return tiles.reshape(-1, height, width, sheet.shape[2])[: len(agents)]

    def __reduce__(self) -> tuple[Any, ...]:
        return GLCameras, ()
