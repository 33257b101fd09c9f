"""The rgb, depth and segmentation sensors for `renderer="gl"`. Each agent's frame is a tile of one framebuffer."""

import math
from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.render.gl.context import using_gl
from voxelgym.render.gl.framebuffer import Framebuffer
from voxelgym.render.gl.resources import Resources, resources_for
from voxelgym.render.gl.scene import Scene
from voxelgym.saves.saved_map import SavedMap
from voxelgym.sensors.registry import CAMERA_SENSORS

_MAX_SIDE = 4096  # of the framebuffer, in pixels; a batch that needs more is drawn in several passes


def _split_labels(tiles: np.ndarray, distance: float) -> dict[str, np.ndarray]:
    """Split the two channels of a label framebuffer into the segmentation and depth observations."""
    return {"segmentation": tiles[..., 0], "depth": tiles[..., 1].clip(None, distance)}


class GLCameras:
    """Fills a batch's camera observations with OpenGL.

    It uses GL only from its first call, and a pickled or deep copy starts with no meshes or framebuffers.
    """

    def __init__(self) -> None:
        self._scenes: dict[int, Scene] = {}  # by agent
        self._maps: dict[int, SavedMap | None] = {}  # by agent: the map that its meshes were built from
        self._framebuffers: dict[bool, Framebuffer] = {}  # by whether it holds labels and distances, or colours

    def __call__(self, batch: Batch) -> None:
        """Draw the view of each agent of the active worlds into the batch's buffers."""
        sensor_set, buffers = batch.config.sensor_set, batch.buffers
        agents, (height, width) = batch.count * batch.players, sensor_set.image_size
        columns = min(agents, max(_MAX_SIDE // width, 1))
        rows = min(math.ceil(agents / columns), max(_MAX_SIDE // height, 1))
        active = np.flatnonzero(np.repeat(buffers["active"], batch.players))
        self._prepare_scenes(batch, active.tolist())
        with using_gl() as context:
            resources = resources_for(context, batch.config.options.textures)
            for labels in {name != "rgb" for name in sensor_set.names if name in CAMERA_SENSORS}:
                if labels not in self._framebuffers:
                    self._framebuffers[labels] = Framebuffer(context, rows * height, columns * width, labels)
                for first in range(0, len(active), rows * columns):
                    chosen = active[first : first + rows * columns]
                    tiles = self._draw(resources, batch, chosen.tolist(), columns, labels)
                    parts = _split_labels(tiles, sensor_set.view_distance) if labels else {"rgb": tiles}
                    for name in parts.keys() & sensor_set.names:
                        buffers[name][chosen] = parts[name]

    def _prepare_scenes(self, batch: Batch, agents: list[int]) -> None:
        """Give each agent a `Scene`, and a new one if its saved map has changed.

        A mesh cache cannot itself tell one map from another with the same seed and chunk positions.
        """
        sensor_set = batch.config.sensor_set
        for agent in agents:
            saved = batch.config_of(agent // batch.players).map
            if agent not in self._scenes or self._maps[agent] is not saved:
                self._scenes[agent] = Scene(
                    batch.config.content, sensor_set.view_distance, sensor_set.fov, sensor_set.gamma
                )
                self._maps[agent] = saved

    def _draw(self, resources: Resources, batch: Batch, agents: list[int], columns: int, labels: bool) -> np.ndarray:
        """Draw these agents' views in one pass, and return them with shape (agents, height, width, channels)."""
        framebuffer, options = self._framebuffers[labels], batch.config.options
        height, width = options.image_size
        framebuffer.begin(options.view_distance)
        for index, agent in enumerate(agents):
            framebuffer.select(index // columns * height, index % columns * width, height, width)
            world = batch.on_host(agent // batch.players)[0]
            self._scenes[agent].draw(resources, world, agent % batch.players, width / height, labels)
        pixels = framebuffer.read()
        tiles = pixels.reshape(-1, height, columns, width, pixels.shape[2]).swapaxes(1, 2)
        return tiles.reshape(-1, height, width, pixels.shape[2])[: len(agents)]

    def __reduce__(self) -> tuple[Any, ...]:
        return GLCameras, ()
