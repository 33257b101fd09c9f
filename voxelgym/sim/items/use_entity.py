"""The use verb on entities (milking, shearing, saddling, mounting), and placing a boat, minecart or painting."""

from voxelgym.content.ids import Block, Item, Kind
from voxelgym.content.tables import Form
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.angles import facing_quarter, wrap_degrees
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.entities.paintings import hang_painting
from voxelgym.sim.entities.pool import NO_SLOT, add_entity, free_slot
from voxelgym.sim.items.aiming import BLOCK_REACH, view_ray
from voxelgym.sim.items.inventory import held_stack, remove_recoverable
from voxelgym.sim.items.receiving import exchange_item
from voxelgym.sim.items.stacks import wear_down
from voxelgym.sim.physics.collision import bounds_of, overlap, query_box
from voxelgym.sim.physics.raycast import NEVER, RayFilter, hit_block
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.sim.vehicles.riding import can_mount, mount
from voxelgym.sim.world.blocks import block_def_at, face_neighbour, get_block, neighbour_def
from voxelgym.state.entity import Entity
from voxelgym.state.world import World


@rare_rule
def use_entity(w: World, index: int, other: int) -> bool:
    """Let player `index` milk, shear, saddle or mount entity `other`. Return False if none of those can be done."""
    player, e = w.players[index], w.entities[other]
    stack = held_stack(player)
    if e.kind == Kind.COW and stack.item == Item.BUCKET:
        exchange_item(w, index, stack, Item.MILK, True)
    elif e.kind == Kind.SHEEP and stack.item == Item.SHEARS and e.stack.count > 0:
        e.stack.count = 0
        drop_item(w, e.stack.item, randint(rng_tick(w, RngStream.LOOT, e.serial, 0), 1, 3), 0, e.x, e.y + 1.0, e.z)
        wear_down(w, stack, 1)
    elif e.kind == Kind.PIG and stack.item == Item.SADDLE and e.stack.count == 0:
        e.stack.item, e.stack.count = Item.SADDLE, 1
        remove_recoverable(player, stack, 1)
    elif can_mount(w, w.entities[index], e):
        mount(w, index, other)
    else:
        return False
    return True


@rule
def _is_obstructed(w: World, new: Entity) -> bool:
    """Return whether a new entity overlaps another of its Group, or is a boat inside a block."""
    group, box = w.content.kinds[new.kind].group, bounds_of(w, new)
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.serial != new.serial and w.content.kinds[e.kind].group == group and overlap(box, bounds_of(w, e)):
            return True
    return new.kind == Kind.BOAT and query_box(w, box)[0]


@rare_rule
def place_entity(w: World, index: int, kind: int) -> bool:
    """Place the held item as an entity of a Kind, where player `index` aims. Return whether it did.

    A boat goes on top of water or ground, a minecart on a rail, and a painting on the side of a block.
    """
    ray_filter = RayFilter.FLUIDS if kind == Kind.BOAT else RayFilter.SHAPES
    distance, x, y, z, face = hit_block(w, view_ray(w, index), BLOCK_REACH, ray_filter)
    if kind == Kind.PAINTING:
        fits = (
            face >> 1 != 1 and block_def_at(w, x, y, z).form == Form.CUBE and not neighbour_def(w, x, y, z, face).solid
        )
    else:
        fits = kind == Kind.BOAT or get_block(w, x, y, z) == Block.RAIL
    y += int(kind == Kind.BOAT and not block_def_at(w, x, y, z).fragile)
    slot = add_entity(w, kind, x + 0.5, y, z + 0.5) if fits and distance != NEVER else NO_SLOT
    if slot == NO_SLOT:
        return False
    e = w.entities[slot]
    e.yaw = wrap_degrees(90.0 * facing_quarter(w.entities[index].yaw))
    if kind == Kind.PAINTING:
        x, y, z = face_neighbour(x, y, z, face)
        hang_painting(e, x, y, z, (face >> 1 | face & 1) ^ 1)
    if _is_obstructed(w, e):
        free_slot(w, slot)
        return False
    remove_recoverable(w.players[index], held_stack(w.players[index]), 1)
    return True
