"""What the verb of a player's action does."""

from voxelgym.content.tables import Fluid
from voxelgym.jit import rule
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.damage import strike
from voxelgym.sim.entities.drops import spill
from voxelgym.sim.entities.pool import NO_SLOT, eye_y
from voxelgym.sim.items.aiming import aim_of
from voxelgym.sim.items.crafting import craft, smelt_instantly
from voxelgym.sim.items.digging import dig
from voxelgym.sim.items.inventory import NOT_HELD, equip, find_slot, held, part_with, wear_tool
from voxelgym.sim.items.placing import place
from voxelgym.sim.physics.rays import NEVER, NOBODY
from voxelgym.state.entity import Entity
from voxelgym.state.task import Head, Verb
from voxelgym.state.world import World

_USE_INTERVAL = 4  # ticks between blocks while use is held
_THROW_SPEED = 0.3
_THROWN_PICKUP_DELAY = 40


@rule
def _hit(w: World, index: int, victim: Entity) -> None:
    body, stack = w.entities[index], held(w.players[index])
    weapon = w.content.items[stack.item]
    falling = body.fall_distance > 0.0 and not body.on_ground and body.fluid == Fluid.NONE
    if strike(w, body, victim, max(weapon.damage, 1) * (1.5 if falling else 1.0)):
        wear_tool(w, stack, weapon.wear_per_hit)
        if body.sprinting:
            dx, _, dz = direction(body.yaw, 0.0)
            victim.vx, victim.vy, victim.vz = victim.vx + 0.5 * dx, victim.vy + 0.1, victim.vz + 0.5 * dz


@rule
def _attack(w: World, index: int) -> float:
    distance, creature, x, y, z, _ = aim_of(w, index)
    if creature != NOBODY:
        _hit(w, index, w.entities[creature])
        return 0.0
    return 0.0 if distance == NEVER else dig(w, index, x, y, z)


@rule
def _throw(w: World, index: int, whole_stack: bool) -> None:
    player, body = w.players[index], w.entities[index]
    stack = held(player)
    count = stack.count if whole_stack else min(stack.count, 1)
    slot = spill(w, stack.item, count, stack.wear, body.x, eye_y(w, body) - 0.3, body.z)
    if slot != NO_SLOT:
        e = w.entities[slot]
        dx, dy, dz = direction(body.yaw, body.pitch)
        e.vx, e.vy, e.vz = _THROW_SPEED * dx, _THROW_SPEED * dy + 0.1, _THROW_SPEED * dz
        e.pickup_timer = _THROWN_PICKUP_DELAY
        part_with(player, stack, count)


@rule
def _place_from(w: World, index: int, slot: int) -> None:
    player = w.players[index]
    if slot != NOT_HELD and place(w, player, player.slots[slot], aim_of(w, index)):
        player.use_pause = _USE_INTERVAL


@rule
def _act_once(w: World, index: int, verb: int) -> None:
    player = w.players[index]
    item, whole_stack = w.task.items[player.action.choices[Head.ITEM]], player.action.choices[Head.AMOUNT] == 1
    if verb == Verb.DROP:
        _throw(w, index, whole_stack)
    elif item == 0:
        return
    elif verb == Verb.CRAFT:
        craft(w, index, item, whole_stack)
    elif verb == Verb.EQUIP:
        equip(player, item)
    elif verb == Verb.PLACE:
        _place_from(w, index, find_slot(player, item))
    elif verb == Verb.SMELT and w.task.instant_smelting:
        smelt_instantly(w, index, item, whole_stack)


@rule
def act(w: World, index: int, first_tick: bool) -> None:
    """Attack and use are held through a step's ticks; the other verbs happen on its first."""
    player = w.players[index]
    verb = player.action.choices[Head.VERB]
    player.dig_progress = _attack(w, index) if verb == Verb.ATTACK else 0.0
    if verb == Verb.USE and player.use_pause == 0:
        _place_from(w, index, player.selected)
    elif verb > Verb.USE and first_tick:
        _act_once(w, index, verb)
    player.dig_pause = max(player.dig_pause - 1, 0)
    player.use_pause = max(player.use_pause - 1, 0) if verb == Verb.USE else 0
