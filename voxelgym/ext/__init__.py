"""Your own sensors, rewards and rules, written in Python and compiled into the step on the CPU and on CUDA.

Mark a function with `sensor`, `reward` or `on_tick`, and pass it in the env option `extensions`. The other functions
here read and change a world, and work only inside such a function or its helpers. If one is given an index, id or place
that is out of range, or an entity that does not exist, the step raises `ExtensionError`.
docs/extensions.md is the manual.
"""

from voxelgym.extensions.definitions import Extension, on_tick, reward, sensor
from voxelgym.extensions.kernels import ExtensionError
from voxelgym.extensions.reading import (
    Entity,
    block_at,
    cell,
    count,
    count_near,
    data_at,
    dimension,
    entity,
    exists,
    eyes,
    food,
    get_state,
    health,
    held,
    in_dimension,
    kind,
    look,
    nearest,
    num_players,
    num_slots,
    player,
    position,
    random,
    raycast,
    rotation,
    slot,
    tick,
    time,
    velocity,
)
from voxelgym.extensions.reading import Region as World
from voxelgym.extensions.writing import (
    damage,
    end_episode,
    give,
    set_block,
    set_health,
    set_state,
    spawn,
    take,
    teleport,
)
from voxelgym.jit.user_functions import CompileError
from voxelgym.state.dimensions import Dimension

__all__ = [
    "CompileError",
    "Dimension",
    "Entity",
    "Extension",
    "ExtensionError",
    "World",
    "block_at",
    "cell",
    "count",
    "count_near",
    "damage",
    "data_at",
    "dimension",
    "end_episode",
    "entity",
    "exists",
    "eyes",
    "food",
    "get_state",
    "give",
    "health",
    "held",
    "in_dimension",
    "kind",
    "look",
    "nearest",
    "num_players",
    "num_slots",
    "on_tick",
    "player",
    "position",
    "random",
    "raycast",
    "reward",
    "rotation",
    "sensor",
    "set_block",
    "set_health",
    "set_state",
    "slot",
    "spawn",
    "take",
    "teleport",
    "tick",
    "time",
    "velocity",
]
