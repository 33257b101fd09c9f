"""Finds generated structures, for `WorldView.locate`."""

import math
from collections.abc import Callable
from typing import Any

from voxelgym.batch.coordinates import Cell, checked_vector
from voxelgym.errors import check_choice, is_sequence
from voxelgym.sim.world.dimensions import border_of, dimension_at, origin_of
from voxelgym.sim.worldgen.fortresses import nearest_fortress, nearest_spawner
from voxelgym.sim.worldgen.stronghold_plan import nearest_stronghold
from voxelgym.sim.worldgen.strongholds import middle_of_portal, top_of_stair
from voxelgym.state.dimensions import NETHER_SCALE, NETHER_X, Dimension
from voxelgym.state.world import MAX_ABS_Y, World


def _fortress(w: World, x: float, z: float) -> Cell:
    x, deck, z, _ = nearest_fortress(w, NETHER_X + math.floor(x), math.floor(z))
    return x - NETHER_X, deck + 1, z


def _blaze_spawner(w: World, x: float, z: float) -> Cell:
    x, y, z = nearest_spawner(w, NETHER_X + math.floor(x), math.floor(z))
    return x - NETHER_X, y, z


# By name: its dimension, and a function from a world and a local x and z to the local cell of the nearest.
_LANDMARKS: dict[str, tuple[Dimension, Callable[[World, float, float], Cell]]] = {
    "stronghold": (Dimension.OVERWORLD, lambda w, x, z: top_of_stair(nearest_stronghold(w, x, z))),
    "portal_room": (Dimension.OVERWORLD, lambda w, x, z: middle_of_portal(w, nearest_stronghold(w, x, z))),
    "fortress": (Dimension.NETHER, _fortress),
    "blaze_spawner": (Dimension.NETHER, _blaze_spawner),
}


def _first_player_in(w: World, dimension: Dimension) -> tuple[float, float]:
    """Return the first player's local x and z, scaled to a dimension as a portal would. From the End it is (0, 0)."""
    body = w.entities[0]
    own = dimension_at(int(body.x))
    scales = {Dimension.OVERWORLD: 1, Dimension.NETHER: NETHER_SCALE, Dimension.END: 0}
    scale = scales[Dimension(own)] / scales[dimension]
    return scale * (body.x - origin_of(own)), scale * body.z


def locate(w: World, name: Any, near: Any) -> Cell:
    """Return the local cell of the landmark with this name that is nearest to a user's (x, z) or (x, y, z)."""
    dimension, find = _LANDMARKS[check_choice("structure", name, _LANDMARKS)]
    if not w.task.dimensions:
        raise ValueError("This world has no strongholds or fortresses: use Sandbox-v1, or the option dimensions=True.")
    if near is None:
        return find(w, *_first_player_in(w, dimension))
    if not is_sequence(near) or len(near) not in (2, 3):
        raise ValueError(f"near must be (x, y, z) or (x, z), not {near!r:.200}.")
    border = border_of(dimension)
    x, _, z = checked_vector("near", near if len(near) == 3 else (near[0], 0, near[1]), (border, MAX_ABS_Y, border))
    return find(w, x, z)
