"""The check that a task's start, goal and blueprint lie inside the world, wherever their random ranges put them."""

import functools
import math
from typing import NamedTuple

from voxelgym.sim.classic import MIDDLE
from voxelgym.sim.episode_start import CROWD_DISTANCE
from voxelgym.sim.worldgen.heightmap import CLASSIC_GROUND
from voxelgym.state.generator import FLAT_GROUND
from voxelgym.state.scenario import Place, Structure
from voxelgym.state.task import Task
from voxelgym.state.world import CLASSIC_HEIGHT, CLASSIC_SIDE, HEIGHT
from voxelgym.tasks.files.arrays import rows_of

_ORIGINS = {  # the coordinates of the origin that are the same for every seed
    "flat": {"y": FLAT_GROUND + 1},
    "classic": {"x": MIDDLE, "y": CLASSIC_GROUND + 1, "z": MIDDLE - CROWD_DISTANCE},
}
_CLASSIC_SIZE = {"x": CLASSIC_SIDE, "y": CLASSIC_HEIGHT, "z": CLASSIC_SIDE}  # the only terrain that is small in x and z


class Extent(NamedTuple):
    """The least and greatest offset from the origin, in blocks along one axis, at which a place can be drawn."""

    name: str  # "start", "goal" or "blueprint"
    axis: str
    least: int
    most: int


@functools.lru_cache(4096)
def _extents(name: str, packed: bytes) -> list[Extent]:
    """Return the x, y and z extents of a `Place`, allowing for every distance and bearing that it can have."""
    place = Place.from_buffer_copy(packed)
    first, last = place.bearing.least, place.bearing.most
    turns = (first, last, *range(-360, 361, 90)) if place.distance.most else (first,)
    bearings = [math.radians(degrees) for degrees in turns if first <= degrees <= last]
    distances = place.distance.least, place.distance.most
    radial = {
        "x": [round(-distance * math.sin(bearing)) for distance in distances for bearing in bearings],
        "y": [0],
        "z": [round(distance * math.cos(bearing)) for distance in distances for bearing in bearings],
    }
    return [
        Extent(
            name, axis, int(getattr(place, axis).least) + min(offsets), int(getattr(place, axis).most) + max(offsets)
        )
        for axis, offsets in radial.items()
    ]


def extents_of(task: Task, structures: bytes) -> tuple[Extent, ...]:
    """Return the extents of a task's start, goal and blueprint."""
    places = [("start", task.start.place)]
    places += [("goal", one.place) for one in rows_of(Structure, structures) if one.is_goal]
    places += [("blueprint", task.stage.blueprint.place)] if task.stage.blueprint.block else []
    return tuple([extent for name, place in places for extent in _extents(name, bytes(place))])


def check_extents(extents: tuple[Extent, ...], terrain: object) -> None:
    """Raise ValueError if an extent reaches outside the world on this terrain.

    Where the origin's height varies, only an offset that is outside the world from every height is refused.
    """
    origin = _ORIGINS.get(terrain, {}) if isinstance(terrain, str) else {}
    for extent in extents:
        if (axis := extent.axis) in origin or axis == "y":
            last = (_CLASSIC_SIZE[axis] if terrain == "classic" else HEIGHT) - 1
            low, high = -origin.get(axis, last), last - origin.get(axis, 0)
            if extent.least < low or extent.most > high:
                offset = extent.most if low <= extent.least <= high else extent.least
                raise ValueError(
                    f"The {extent.name} can be {offset:,} from the origin along {axis}, which is outside the world: "
                    f"on this terrain it must be from {low} to {high}."
                )
