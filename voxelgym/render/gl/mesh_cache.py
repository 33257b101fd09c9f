"""The cache of section meshes round one camera, with frustum culling.

A mesh is built when it comes into view, built again when its blocks or light may have changed, and dropped when the
camera leaves it behind.
"""

import ctypes
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from voxelgym.batch.snapshot import changed_cells
from voxelgym.content.tables import BlockDef
from voxelgym.jit import native
from voxelgym.jit.structs import dtype_of
from voxelgym.render.gl.context import release_with
from voxelgym.render.gl.mesher import MeshJob, Vertex, build_mesh
from voxelgym.render.gl.resources import Resources
from voxelgym.saves.saved_map import chunk_pos_of_key
from voxelgym.sim.rng import terrain_seed
from voxelgym.sim.world.block_light import deep_lava_level
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.edits import VALUE_BITS, key_position
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.sim.worldgen.dimension_terrain import NO_SKY
from voxelgym.sim.worldgen.stronghold_plan import TOP_OF_STRONGHOLDS
from voxelgym.state.task import Terrain
from voxelgym.state.world import HEIGHT, World

_CAVE_DISTANCE = 48.0  # beyond this, a section that lies wholly under the ground is left out
_MIN_COVER = 4  # a section counts as underground with this many blocks over it
_HALF_DIAGONAL = 8 * math.sqrt(3)
_VERTEX_LAYOUT = "4i2 4f1 2f1 2x1 4f1", "position_and_texture", "uv_and_light", "shade_and_label", "biome_bgr"

Key = tuple[int, int, int]  # a section's corner


class Mesh:
    """One section's vertices on the GPU.

    Attributes:
        solid: The number of indices of the solid quads, which come first.
        water: The number of indices of the water's quads.
        digest: A hash of the vertices, to tell whether a rebuilt mesh differs.
        array: The vertex array. A mesh with no quads has none.
    """

    def __init__(self, resources: Resources, vertices: bytes, solid_quads: int, quads: int) -> None:
        self.solid, self.water, self.digest = 6 * solid_quads, 6 * (quads - solid_quads), hash(vertices)
        if quads:
            buffer = resources.context.buffer(vertices)
            # With random textures, the driver removes the biome's tint from the program, as it is unused.
            self.array = resources.context.vertex_array(
                resources.terrain, [(buffer, *_VERTEX_LAYOUT)], resources.quad_indices, skip_errors=True
            )
            release_with(self, buffer, self.array)


def _sections_between(low: Sequence[int], high: Sequence[int]) -> Iterable[Any]:
    """Return the corners of the sections that overlap the box of cells from `low` to `high`, inclusive."""
    return itertools.product(*(range(first & ~15, last + 1, 16) for first, last in zip(low, high, strict=True)))


class MeshCache:
    """The meshes of the sections within `distance` blocks of one camera."""

    def __init__(self, distance: float) -> None:
        self._distance = distance
        self._meshes: dict[Key, Mesh] = {}
        self._stale: set[Key] = set()
        self._source: object = None  # the seed, the terrain and its settings
        self._edits = self._chunks = np.zeros(0, np.int64)
        self._centre: object = None  # the section round which `_keys` were listed
        self._keys = np.zeros((0, 3), np.int64)
        self.built = 0  # meshes made so far

    def in_view(
        self, resources: Resources, world: World, eye: np.ndarray, planes: np.ndarray
    ) -> list[tuple[bytes, Mesh]]:
        """Return the meshes in the view frustum, nearest first, building any that are missing or stale.

        `planes` has the inward normals of the frustum's four sides, which pass through `eye`. Each mesh comes with its
        corner relative to the eye, as the bytes of a vec3.
        """
        self._invalidate_changes(world)
        if self._centre != (centre := (eye // 16).tolist()):
            self._centre, self._keys = centre, self._list_near(world, 16 * np.array(centre) + 8)
        corners = self._keys - eye
        gaps = np.linalg.norm(np.maximum(np.abs(corners + 8) - 8, 0), axis=1)
        inside = ((corners + 8) @ planes.T > -8 * np.abs(planes).sum(1)).all(1) & (gaps < self._distance)
        order = np.flatnonzero(inside)[np.argsort(gaps[inside], kind="stable")]
        found = zip(
            corners[order].astype(np.float32).view("V12").ravel().tolist(),
            map(tuple, self._keys[order].tolist()),
            strict=True,
        )
        return [(corner, self._mesh(resources, world, key)) for corner, key in found]

    def _mesh(self, resources: Resources, world: World, key: Key) -> Mesh:
        """Return a section's mesh, built if it is missing or stale, and uploaded only if its vertices changed."""
        if key in self._meshes and key not in self._stale:
            return self._meshes[key]
        job = resources.mesh_job
        job.world, (job.near.x, job.near.y, job.near.z) = world, key
        native.load(build_mesh)(job)
        vertices = ctypes.string_at(
            ctypes.addressof(job) + MeshJob.layout["vertices"].offset, 4 * job.quads * ctypes.sizeof(Vertex)
        )
        self._stale.discard(key)
        if key not in self._meshes or self._meshes[key].digest != hash(vertices):
            self._meshes[key], self.built = Mesh(resources, vertices, job.solid_quads, job.quads), self.built + 1
        return self._meshes[key]

    def _invalidate_changes(self, world: World) -> None:
        """Invalidate meshes for what changed since the last frame: the seed or terrain, edits, or the map's chunks."""
        edits, chunks = world.edits.numpy()[: world.state.edit_count], world.map.keys.numpy()
        source = (
            terrain_seed(world),
            world.task.terrain,
            world.task.generator.numpy().tobytes() + world.task.maze.numpy().tobytes(),
        )
        if source != self._source:
            self._source, self._meshes, self._stale = source, {}, set()
        elif np.array_equal(edits, self._edits) and np.array_equal(chunks, self._chunks):
            return
        else:
            self._mark_stale(world, edits)
        for key in np.setxor1d(chunks, self._chunks).tolist() if self._meshes else ():  # chunks from a server
            x, z = (16 * part for part in chunk_pos_of_key(key))
            self._stale |= self._meshes.keys() & _sections_between((x - 1, 0, z - 1), (x + 16, HEIGHT, z + 16))
        self._edits, self._chunks, self._centre = edits.copy(), chunks.copy(), None

    def _mark_stale(self, world: World, edits: np.ndarray) -> None:
        """Mark the meshes that changed edits can affect.

        A changed block shades everything under it. Near a light source it may also alter block light up to 15 cells
        away.
        """
        changed = changed_cells(self._edits, edits)
        if len(changed) > len(self._meshes):
            self._stale = set(self._meshes)
            return
        both = np.concatenate([self._edits, edits])
        emitting = np.frombuffer(world.content.blocks, dtype_of(BlockDef))["emits"][both & 255] > 0  # type: ignore[call-overload]
        sources = np.stack(key_position(both[emitting] >> VALUE_BITS), axis=1)
        # `sources` lacks a saved map's own lights, so with a map the depths count as lit whatever the terrain.
        lava_y = deep_lava_level(Terrain.NATURAL if len(world.map.marks) else world.task.terrain)
        lava_y = TOP_OF_STRONGHOLDS if world.task.dimensions else lava_y  # and it lacks a stronghold's
        for x, y, z in changed:
            no_sky = is_cell_beyond_overworld(x)  # there, `sources` lacks all that is generated
            lit = no_sky or y <= lava_y + FULL_LIGHT or (np.abs(sources - (x, y, z)).sum(1) <= FULL_LIGHT).any()
            reach = FULL_LIGHT if lit else 2
            self._stale.update(
                _sections_between((x - reach, y - reach if no_sky else 0, z - reach), (x + reach, y + reach, z + reach))
            )
        self._stale &= self._meshes.keys()

    def _list_near(self, world: World, middle: np.ndarray) -> np.ndarray:
        """Return the corners of the sections that could be seen from anywhere in the section centred on `middle`.

        The meshes of all other sections are dropped.
        """
        columns = world.columns.numpy()
        resident = np.flatnonzero(columns["key"])
        x, z, top = (columns[name][resident, None].astype(np.int64) for name in ("x", "z", "top"))
        y, roof = np.arange(0, HEIGHT, 16), columns["roof"][resident].min(1)[:, None].astype(np.int64)
        between_middles = np.sqrt((x + 8 - middle[0]) ** 2 + (y + 8 - middle[1]) ** 2 + (z + 8 - middle[2]) ** 2)
        gap = between_middles - 2 * _HALF_DIAGONAL
        exposed_or_near = (y + 16 > roof - _MIN_COVER) | (roof == NO_SKY) | (gap + _HALF_DIAGONAL < _CAVE_DISTANCE)
        wanted = (y <= top) & (gap < self._distance) & exposed_or_near
        keys = np.stack([part[wanted] for part in np.broadcast_arrays(x, y, z)], axis=1)
        kept = set(map(tuple, keys.tolist()))
        self._meshes = {key: mesh for key, mesh in self._meshes.items() if key in kept}
        return keys
