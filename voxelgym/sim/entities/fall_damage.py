"""Fall damage: what a player or a mob loses when it lands.

`move` in sim/physics/motion.py adds up `Entity.fall_distance` and reports it on landing. Water, ladders, flying and
riding reset it. Walking on classic terrain does no fall damage.
"""

import math

from voxelgym.jit import rule
from voxelgym.sim.entities.damage import apply_damage
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

SAFE_FALL = 3.0  # blocks


@rule
def apply_fall_damage(w: World, e: Entity, fallen: float) -> None:
    """Deal a half heart for each block `fallen` beyond SAFE_FALL, rounded up.

    Armour does not help. A kind that `flutters`, such as the chicken, is unhurt.
    """
    if fallen > SAFE_FALL and not w.content.kinds[e.kind].flutters:
        apply_damage(w, e, math.ceil(fallen - SAFE_FALL), False)
