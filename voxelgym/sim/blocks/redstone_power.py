"""Redstone power: queries for which blocks and wires are powered. `redstone.py` acts on the answers.

A source (a torch, lever, button or plate) powers its neighbours, and one block *strongly*: the one that a switch is
mounted on, or the one above a torch. A wire powers *weakly* the block under it and those that it points at. A block
passes power on to wire only if it is strongly powered.
"""

from voxelgym.content.tables import Behaviour, BlockDef, Face
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.blocks import block_def_at, face_neighbour, get_data, is_opaque_cube, shape_at, side_neighbour
from voxelgym.state.world import World

SWITCHED_ON = 8  # the data bit of a lever or a button
NO_WIRE = -1  # in place of a power level: the block is not wire


@rare_rule
def is_on(w: World, block_def: BlockDef, x: int, y: int, z: int) -> bool:
    """Return whether a block is a power source that is switched on."""
    if block_def.behaviour <= Behaviour.REDSTONE_TORCH:
        return block_def.behaviour == Behaviour.REDSTONE_TORCH and block_def.emits > 0
    return get_data(w, x, y, z) >= (1 if block_def.behaviour == Behaviour.PLATE else SWITCHED_ON)


@rare_rule
def wire_power(w: World, x: int, y: int, z: int) -> int:
    """Return a wire's power level, 0 to 15, or NO_WIRE."""
    return get_data(w, x, y, z) if block_def_at(w, x, y, z).behaviour == Behaviour.WIRE else NO_WIRE


@rare_rule
def linked_wire(w: World, x: int, y: int, z: int, side: int) -> tuple[int, int, int, int]:
    """Return (x, y, z, power) of the wire that connects to this one on a side: level, a step up or a step down.

    The power is NO_WIRE if there is none.
    """
    next_x, next_z = side_neighbour(x, z, side)
    next_y = y
    if wire_power(w, next_x, y, next_z) == NO_WIRE:
        if wire_power(w, next_x, y + 1, next_z) != NO_WIRE and not is_opaque_cube(block_def_at(w, x, y + 1, z)):
            next_y += 1
        elif not is_opaque_cube(block_def_at(w, next_x, y, next_z)):
            next_y -= 1
    return next_x, next_y, next_z, wire_power(w, next_x, next_y, next_z)


@rule
def _points_along(w: World, x: int, y: int, z: int, side: int) -> bool:
    """Return whether a wire points along the axis of `side`, which it does unless something connects from across it."""
    for across in (side ^ 2, side ^ 3):
        next_x, next_z = side_neighbour(x, z, across)
        if (
            linked_wire(w, x, y, z, across)[3] != NO_WIRE
            or block_def_at(w, next_x, y, next_z).behaviour > Behaviour.WIRE
        ):
            return False
    return True


@rare_rule
def _is_strongly_powered(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a block is an opaque cube with an active switch on it, or a lit redstone torch under it."""
    for face in range(6 if is_opaque_cube(block_def_at(w, x, y, z)) else 0):
        next_x, next_y, next_z = face_neighbour(x, y, z, face)
        block_def = block_def_at(w, next_x, next_y, next_z)
        if is_on(w, block_def, next_x, next_y, next_z):
            if block_def.behaviour == Behaviour.REDSTONE_TORCH:
                if face == Face.BOTTOM:
                    return True
            elif shape_at(w, block_def, next_x, next_y, next_z).support == face ^ 1:
                return True
    return False


@rare_rule
def is_powered_block(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a block is an opaque cube that is powered, weakly or strongly."""
    if not is_opaque_cube(block_def_at(w, x, y, z)):
        return False
    for side in range(4):
        wire_x, wire_z = side_neighbour(x, z, side)
        if wire_power(w, wire_x, y, wire_z) > 0 and _points_along(w, wire_x, y, wire_z, side):
            return True
    return wire_power(w, x, y + 1, z) > 0 or _is_strongly_powered(w, x, y, z)


@rare_rule
def receives_power(w: World, x: int, y: int, z: int, weakly: bool) -> bool:
    """Return whether a cell is next to an active source or a strongly powered block.

    With `weakly`, powered wire and weakly powered blocks count too.
    """
    for face in range(6):
        next_x, next_y, next_z = face_neighbour(x, y, z, face)
        if is_on(w, block_def_at(w, next_x, next_y, next_z), next_x, next_y, next_z):
            return True
        if weakly and (wire_power(w, next_x, next_y, next_z) > 0 or is_powered_block(w, next_x, next_y, next_z)):
            return True
        if _is_strongly_powered(w, next_x, next_y, next_z):
            return True
    return False
