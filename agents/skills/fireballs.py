"""Striking a ghast's fireball back."""

import math

from voxelgym import EntityView

from .controller import Controller
from .geometry import Point, bearing

_DANGEROUS_MISS = 2.8  # blocks by which a fireball may pass the eyes, and still be worth striking
_STRIKE_AT, _IN_REACH = 2.6, 4.2  # blocks from the eyes to a fireball's middle


def strike_back(controller: Controller, fireball: EntityView) -> str | None:
    """Return the next action to meet a ghast's fireball where it will come within reach, or None if it will not."""
    (x, y, z), velocity, eye = fireball.pos, fireball.vel, controller.eye
    if not (speed := math.hypot(*velocity)):
        return None
    middle: Point = x, y + 0.5, z
    way, distance = [part / speed for part in velocity], math.dist(middle, eye)
    ahead = sum(part * (to - at) for part, to, at in zip(way, eye, middle, strict=True))
    miss_squared = distance**2 - ahead**2
    if ahead < 0 or miss_squared > _DANGEROUS_MISS**2:
        return None
    flight = max(ahead - math.sqrt(max(_STRIKE_AT**2 - miss_squared, 0)), 0)
    yaw, pitch = bearing(eye, (x + flight * way[0], y + 0.5 + flight * way[1], z + flight * way[2]))
    return "attack" if distance < _IN_REACH else controller.turn(yaw, pitch, slack=2) or "noop"
