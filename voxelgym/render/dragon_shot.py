"""Aims a film's camera so that both its player and the dragon are in the picture."""

import math
from typing import NamedTuple

from voxelgym.content.ids import Kind
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_LEAST_BOOM, _LONGEST_BOOM, _LEAST_PITCH = 7, 18, 5  # in blocks, and in degrees
_SPREAD = 0.56  # the share of the field of view that may lie between the two
_BELOW_CENTRE = 0.36  # the share of that which the player is below the centre, clear of the HUD
_MIDDLE = 1.5  # the height of the dragon's middle over its position, in blocks


class Shot(NamedTuple):
    """A boom's yaw, pitch and length, and the degrees by which the camera on it looks down from the player."""

    yaw: float
    pitch: float
    boom: float
    tilt: float


def dragon_near(world: World, player: int) -> Entity | None:
    """Return the dragon that is in a player's dimension, if there is one."""
    if not world.task.dimensions:
        return None
    entities, here = (
        world.entities.numpy()[: world.state.entity_end],
        dimension_at(math.floor(world.entities[player].x)),
    )
    dragons = (world.entities[index] for index in (entities["kind"] == Kind.ENDER_DRAGON).nonzero()[0].tolist())
    return next((dragon for dragon in dragons if dimension_at(math.floor(dragon.x)) == here), None)


def dragon_shot(world: World, player: int, usual: Shot, distance: float, fov: float) -> Shot | None:
    """Return a shot past the player at the dragon, or None if no dragon is within the view distance.

    The boom is lowered from its `usual` pitch, and then lengthened, until both fit in `fov`, which is vertical.
    """
    body, dragon = world.entities[player], dragon_near(world, player)
    if dragon is None:
        return None
    dx, rise, dz = dragon.x - body.x, dragon.y + _MIDDLE - eye_y(world, body), dragon.z - body.z
    if math.hypot(dx, rise, dz) > distance:
        return None
    shortest = max(round(usual.boom), _LEAST_BOOM)
    booms = [(pitch, shortest) for pitch in range(round(usual.pitch), _LEAST_PITCH, -1)]
    for pitch, boom in booms + [(_LEAST_PITCH, boom) for boom in range(shortest, _LONGEST_BOOM + 1)]:
        back, up = boom * math.cos(math.radians(pitch)), boom * math.sin(math.radians(pitch))
        apart = pitch + math.degrees(math.atan2(rise - up, math.hypot(dx, dz) + back))
        if apart <= _SPREAD * fov:
            break
    return Shot(math.degrees(math.atan2(-dx, dz)), pitch, boom, -_BELOW_CENTRE * min(apart, _SPREAD * fov))
