"""One camera that follows one player through a run of states, with GL where that can be had and rays where not."""

import functools
import math
import warnings
from typing import Any

import numpy as np

from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.batch.places import Cell
from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.snapshot import WorldImage, changed_cells
from voxelgym.content.ids import Block
from voxelgym.content.packing import content
from voxelgym.jit import native
from voxelgym.render.camera_placement import Rig, place_camera
from voxelgym.render.gl.context import NoGLError, is_software, using_gl
from voxelgym.render.interpolation import follows, state_of
from voxelgym.saves.maps import SavedMap
from voxelgym.sim.angles import wrap
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.state.world import World
from voxelgym.tasks.env_config import EnvConfig

RENDERERS = ("auto", "gl", "raycast")
GL_DISTANCE, RAY_DISTANCE = 128.0, 64.0
_SMOOTHED_PIXELS = 640 * 360  # software draws a larger frame with no antialiasing
# The length, the pitch, and how much of the player's downward pitch is added.
_BOOMS = {"third": (4.0, 14.0, 0.4), "overhead": (10.0, 80.0, 0.0)}
_SETTLING_TICKS = 5.0  # in which a following camera makes up most of a turn
_MOST_BURSTS = 24


@functools.cache
def _warn_once(reason: str) -> None:
    warnings.warn(f"{reason} Drawing with the ray caster instead, which is slower and plainer.", stacklevel=2)


def pick_renderer(wanted: str) -> str:
    """Either "gl" or "raycast". It raises if GL was asked for by name and cannot be had."""
    if wanted == "raycast":
        return wanted
    try:
        with using_gl():
            return "gl"
    except NoGLError as error:
        if wanted == "gl":
            raise
        _warn_once(str(error))
        return "raycast"


class FollowCamera:
    def __init__(
        self, setup: EnvConfig, size: tuple[int, int], renderer: str, distance: float | None, hand: bool
    ) -> None:
        """`renderer` is from `pick_renderer`. With `hand`, the first-person camera shows what is held."""
        self.setup, self.renderer, self._size, self._hand = setup, renderer, size, hand
        distance = distance or (GL_DISTANCE if renderer == "gl" else RAY_DISTANCE)
        # The lidar keeps the terrain resident, which is all that the meshes need.
        sensors: dict[str, Any] = (
            {"obs": ["lidar"], "lidar_size": 1} if renderer == "gl" else {"obs": "rgb", "image_size": size}
        )
        staged = setup.with_options(view_distance=distance, renderer="raycast", **sensors)
        try:
            self._stage = Batch([staged], 1, CpuBackend(1), steps=False)
        except MemoryError as error:
            raise MemoryError(str(error).replace("image_size", "render_size or a film's size")) from None
        self._last: WorldImage | None = None
        self._rig, self._now = Rig(), 0.0
        if renderer == "gl":
            self._open_gl(distance)

    def _open_gl(self, distance: float) -> None:
        from voxelgym.render.gl import effects, framebuffer, resources, scene

        with using_gl() as context:
            samples = 0 if is_software() and math.prod(self._size) > _SMOOTHED_PIXELS else 4
            self._kit, self._canvas = (
                resources.kit_for(context),
                framebuffer.Framebuffer(context, *self._size, samples=samples),
            )
        self._scene = scene.Scene(distance, self.setup.options.fov, self.setup.options.gamma)
        self._flourishes = effects.Flourishes()

    def use_map(self, saved: SavedMap | None) -> None:
        """For a map whose chunks come a few at a time."""
        if saved and saved is not self._stage.setup.map:
            self._stage.use_map(saved)

    def player(self, index: int) -> PlayerView:
        """As it was in the last state that was drawn."""
        return PlayerView(self._stage, 0, index)

    def draw(self, image: WorldImage, player: int, camera: str = "first", now: float | None = None) -> np.ndarray:
        """`now` is the time in ticks, in a film: chips then fly, and a following camera turns smoothly."""
        continues = now is not None and self._last is not None and follows(self._last, image)
        dug = self._blocks_before(image) if continues and self.renderer == "gl" else []
        passed = now - self._now if now is not None and continues else math.inf
        self._last, self._now = image, state_of(image).tick if now is None else now
        self._stage.show(image, functools.partial(self._arrange, player, camera, passed))
        if self.renderer != "gl":
            return np.array(self._stage.buffers["rgb"][player])
        return self._draw_with_gl(player, camera, dug)

    def _draw_with_gl(self, player: int, camera: str, dug: list[tuple[Cell, int]]) -> np.ndarray:
        world, (height, width) = self._stage.on_host(0)[0], self._size
        for cell, block in dug:
            if content().blocks[block].hardness >= 0 and read_blocks(world, cell, (1, 1, 1)).item() == Block.AIR:
                self._flourishes.burst(self._now, cell, block)
        hand = self._hand and camera == "first" and world.entities[player].health > 0
        extras = functools.partial(self._flourishes.boxes, self._now, hand)
        with using_gl():
            self._canvas.begin()
            self._scene.draw(self._kit, world, player, width / height, labels=False, extras=extras, filmed=True)
            return self._canvas.read()

    def _blocks_before(self, image: WorldImage) -> list[tuple[Cell, int]]:
        """Some of the cells that are about to change, with what they hold now."""
        if self._last is None or self._last.edits == image.edits:
            return []
        cells = changed_cells(*(np.frombuffer(one.edits, np.int64) for one in (self._last, image)))
        world = self._stage.on_host(0)[0]
        return [(cell, read_blocks(world, cell, (1, 1, 1)).item()) for cell in cells[:: 1 + len(cells) // _MOST_BURSTS]]

    def _arrange(self, player: int, camera: str, passed: float, world: World) -> None:
        if camera == "first":
            return
        (boom, pitch, following), rig, body = _BOOMS[camera], self._rig, world.entities[player]
        share = 1 - math.exp(-passed / _SETTLING_TICKS)
        rig.yaw += share * wrap((body.yaw if following else 180.0) - rig.yaw)
        rig.pitch += share * (pitch + following * max(body.pitch, 0.0) - rig.pitch)
        rig.boom += share * (boom - rig.boom)
        rig.world, rig.player, rig.passes_leaves = world, player, not following
        native.load(place_camera)(rig)
