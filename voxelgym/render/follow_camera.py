"""A camera that follows one player through successive world states, from any of the points of view in CAMERAS.

It draws with OpenGL where that is available, and otherwise with the ray caster. Videos, `render()` and the game window
all use it.
"""

import functools
import math
import warnings
from typing import Any

import numpy as np

from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.batch.coordinates import Cell
from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.snapshot import WorldImage, changed_cells
from voxelgym.content.ids import Block
from voxelgym.jit import native
from voxelgym.render import cutaway
from voxelgym.render.camera_placement import CameraRig, place_camera
from voxelgym.render.dragon_shot import Shot, dragon_shot
from voxelgym.render.gl.context import NoGLError, is_software, using_gl
from voxelgym.render.interpolation import is_same_episode, state_of
from voxelgym.saves.saved_map import SavedMap
from voxelgym.sim.angles import wrap_degrees
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.state.dimensions import Dimension
from voxelgym.state.world import World
from voxelgym.tasks.env_config import EnvConfig

RENDERERS = ("auto", "gl", "raycast")
GL_DISTANCE, RAY_DISTANCE = 128.0, 64.0  # the default view distances, in blocks
_MAX_ANTIALIASED_PIXELS = 640 * 360  # software GL draws a larger frame with no antialiasing
# By camera: the boom's length in blocks, its pitch in degrees, and the fraction of the player's downward pitch that is
# added. With a fraction of 0 the camera also keeps a fixed yaw, and its boom passes through trees.
_BOOMS = {"third": (4.0, 14.0, 0.4), "overhead": (10.0, 80.0, 0.0)}
_SMOOTHING_TICKS = 5.0  # the time constant with which a following camera catches up with a turn
_MAX_BURSTS = 24  # of particles, started in one frame


@functools.cache
def _warn_once(reason: str) -> None:
    warnings.warn(f"{reason} Drawing with the ray caster instead, which is slower and plainer.", stacklevel=2)


def pick_renderer(wanted: str) -> str:
    """Resolve one of RENDERERS to "gl" or "raycast". Without OpenGL, "auto" warns once and gives "raycast".

    Raises:
        NoGLError: If `wanted` is "gl" and OpenGL cannot be used.
    """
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


def _batch_for(config: EnvConfig) -> Batch:
    try:
        return Batch([config], 1, CpuBackend(1), steps=False)
    except MemoryError as error:
        raise MemoryError(str(error).replace("image_size", "render_size or a video's size")) from None


class FollowCamera:
    """Draws saved world states (`WorldImage`), by loading each into a private batch of one world on the CPU.

    Args:
        config: The task and options of the worlds that it will draw.
        size: The frame's height and width, in pixels.
        renderer: "gl" or "raycast", from `pick_renderer`.
        distance: The view distance in blocks, or None for the renderer's default.
        hand: Whether the first-person view shows the hand and the held item, which only GL draws.
    """

    def __init__(
        self, config: EnvConfig, size: tuple[int, int], renderer: str, distance: float | None, hand: bool
    ) -> None:
        self.config, self.renderer, self._size, self._hand = config, renderer, size, hand
        distance = distance or (GL_DISTANCE if renderer == "gl" else RAY_DISTANCE)
        # GL needs only the terrain in the chunk cache, and a lidar of one ray is the cheapest sensor that loads it.
        sensors: dict[str, Any] = (
            {"obs": ["lidar"], "lidar_size": 1} if renderer == "gl" else {"obs": "rgb", "image_size": size}
        )
        sensors["hud"] = False  # that of observations
        camera_config = config.with_options(view_distance=distance, renderer="raycast", extensions=(), **sensors)
        self._batch, self._cutaway = _batch_for(camera_config), cutaway.Cutaway(config.content)
        self._last_image: WorldImage | None = None
        self._rig, self._now, self._tilt, self._distance = CameraRig(), 0.0, 0.0, distance
        self._dimension: int = Dimension.OVERWORLD  # of the last frame
        self._cut: cutaway.Cut | None = None  # what that frame left out
        if renderer == "gl":
            self._open_gl(distance)

    def _open_gl(self, distance: float) -> None:
        from voxelgym.render.gl import effects, framebuffer, resources, scene

        with using_gl() as context:
            samples = 0 if is_software() and math.prod(self._size) > _MAX_ANTIALIASED_PIXELS else 4
            self._resources = resources.resources_for(context, self.config.options.textures)
            self._framebuffer = framebuffer.Framebuffer(context, *self._size, samples=samples)
        self._scene = scene.Scene(self.config.content, distance, self.config.options.fov, self.config.options.gamma)
        self._effects = effects.Effects()

    def use_map(self, saved: SavedMap | None) -> None:
        """Draw from this saved map from now on. A network client calls it as the map's chunks arrive."""
        if saved and saved is not self._batch.config.map:
            self._batch.use_map(saved)

    def player(self, index: int) -> PlayerView:
        """Return a view of a player in the state that was drawn last."""
        return PlayerView(self._batch, 0, index)

    def draw(self, image: WorldImage, player: int, camera: str = "first", now: float | None = None) -> np.ndarray:
        """Return an RGB frame of a world state, as uint8 of shape (height, width, 3).

        Args:
            image: The state to draw.
            player: The index of the player to follow.
            camera: "first", "third", "overhead" or "cutaway".
            now: The time in ticks, which may lie between two, for a frame of a moving picture. Broken blocks then throw
                particles, and a following camera turns smoothly. None draws a still.
        """
        continues = now is not None and self._last_image is not None and is_same_episode(self._last_image, image)
        changed = self._blocks_before(image) if continues and self.renderer == "gl" else []
        elapsed = now - self._now if now is not None and continues else math.inf
        self._last_image, self._now = image, state_of(image).tick if now is None else now
        gamma = 1.0 if camera == "cutaway" and self.renderer != "gl" else self.config.options.gamma
        if gamma != self._batch.config.options.gamma:  # the ray caster's is fixed for a batch
            self._batch = _batch_for(self._batch.config.with_options(gamma=gamma))
        self._batch.show(image, functools.partial(self._place_camera, image, player, camera, elapsed))
        if self.renderer != "gl":
            return np.array(self._batch.buffers["rgb"][player])
        return self._draw_with_gl(player, camera, changed)

    def _draw_with_gl(self, player: int, camera: str, changed: list[tuple[Cell, int]]) -> np.ndarray:
        """Draw the loaded state. Each cell of `changed` that is now air throws particles of its old block."""
        world, (height, width) = self._batch.on_host(0)[0], self._size
        for cell, block in changed:
            if world.content.blocks[block].hardness >= 0 and read_blocks(world, cell, (1, 1, 1)).item() == Block.AIR:
                self._effects.add_particles(world.content, self._now, cell, block)
        hand = self._hand and camera == "first" and world.entities[player].health > 0
        extras = functools.partial(self._effects.boxes, self._now, hand)
        cut = self._cut
        with using_gl():
            self._framebuffer.begin()
            self._scene.draw(
                self._resources, world, player, width / height, labels=False, extras=extras, for_people=True, cut=cut
            )
            return self._framebuffer.read()

    def _blocks_before(self, image: WorldImage) -> list[tuple[Cell, int]]:
        """Return a sample of the cells that `image` changes, each with the block that it holds until then."""
        if self._last_image is None or self._last_image.edits == image.edits:
            return []
        cells = changed_cells(*(np.frombuffer(one.edits, np.int64) for one in (self._last_image, image)))
        world = self._batch.on_host(0)[0]
        return [(cell, read_blocks(world, cell, (1, 1, 1)).item()) for cell in cells[:: 1 + len(cells) // _MAX_BURSTS]]

    def _place_camera(self, image: WorldImage, player: int, camera: str, elapsed: float, world: World) -> None:
        """Move a camera with the player over `elapsed` ticks, and place it in the world, which holds `image`."""
        dimension, follower, was_cut = dimension_at(math.floor(world.entities[player].x)), self._cutaway, self._cut
        elapsed = elapsed if dimension == self._dimension else math.inf
        self._dimension, self._cut = dimension, None
        if camera == "first":
            return
        cuts_roof = camera == "overhead" and dimension == Dimension.NETHER
        if camera == "cutaway" or cuts_roof:
            follower.follow(world, player, elapsed if was_cut else math.inf)
        boom, pitch, following = _BOOMS["third" if camera == "cutaway" else camera]
        body = world.entities[player]
        usual = Shot(body.yaw if following else 180.0, pitch + following * max(body.pitch, 0.0), boom, 0.0)
        shot = dragon_shot(world, player, usual, self._distance, self.config.options.fov)
        if cuts_roof:
            follower.cut_roof(world, player)
            self._place_in_cut(image, player, usual, world)
        elif camera == "cutaway" and (shot is None or follower.cut.buried > 0.5):
            self._place_in_cut(image, player, Shot(follower.yaw, cutaway.PITCH, cutaway.BOOM, 0.0), world)
        else:
            self._place_on_boom(player, shot or usual, elapsed, not following, world)

    def _place_on_boom(self, player: int, shot: Shot, elapsed: float, passes_leaves: bool, world: World) -> None:
        """Ease the camera towards a shot over `elapsed` ticks, and place it as far back as the walls allow."""
        rig, fraction = self._rig, 1 - math.exp(-elapsed / _SMOOTHING_TICKS)
        rig.yaw += fraction * wrap_degrees(shot.yaw - rig.yaw)
        rig.pitch += fraction * (shot.pitch - rig.pitch)
        rig.boom += fraction * (shot.boom - rig.boom)
        self._tilt += fraction * (shot.tilt - self._tilt)
        rig.world, rig.player, rig.passes_leaves, rig.passes_all = world, player, passes_leaves, False
        native.load(place_camera)(rig)
        world.entities[player].pitch += self._tilt

    def _place_in_cut(self, image: WorldImage, player: int, shot: Shot, world: World) -> None:
        """Leave the follower's cut out of the picture, and place the camera in it. `world` holds `image`."""
        follower, rig = self._cutaway, self._rig
        if self.renderer != "gl":
            self._batch.memory.load(0, cutaway.with_blocks_cut(image, follower.cut))
            world = self._batch.on_host(0)[0]
        follower.hide_entities(world, player)
        self._cut, (rig.yaw, rig.pitch, rig.boom, self._tilt) = follower.cut, shot
        rig.world, rig.player, rig.passes_all = world, player, True
        native.load(place_camera)(rig)
        world.entities[player].y += follower.lag
