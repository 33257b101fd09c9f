"""Carrying out the verb of a player's action: attack, use, drop, craft, equip, wear, place, smelt, store or take.

Melee attacks and dropping are here. The other verbs have modules of their own.
"""

from voxelgym.content.ids import Block, Kind
from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.body.hunger import HIT_COST, add_exhaustion
from voxelgym.sim.body.sleep import can_act
from voxelgym.sim.dragon.hits import strike_dragon
from voxelgym.sim.entities.damage import damage_with_knockback
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.entities.fireballs import strike_back
from voxelgym.sim.entities.pool import NO_SLOT, eye_y
from voxelgym.sim.items.aiming import AIM_MARGIN, Aim, aim_of, view_ray
from voxelgym.sim.items.crafting import can_craft, craft
from voxelgym.sim.items.digging import dig
from voxelgym.sim.items.inventory import (
    NOT_HELD,
    can_equip,
    can_wear,
    equip,
    find_slot,
    held_stack,
    remove_recoverable,
    wear_armour,
)
from voxelgym.sim.items.placing import place, placement
from voxelgym.sim.items.shooting import release_bow
from voxelgym.sim.items.smelting import can_smelt, smelt
from voxelgym.sim.items.stacks import wear_down
from voxelgym.sim.items.storage import can_store, can_take, store, take
from voxelgym.sim.items.using import use
from voxelgym.sim.physics.dragon_parts import is_dragon
from voxelgym.sim.physics.raycast import NEVER
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.task import Head, Verb
from voxelgym.state.world import World

_THROW_SPEED = 0.3  # of an item that a player drops, in blocks a tick
_THROWN_PICKUP_DELAY = 40  # ticks


@rule
def _melee_attack(w: World, index: int, victim: Entity) -> None:
    """Make a melee attack with the held item. Falling adds half to the damage, and sprinting adds knockback."""
    body, stack = w.entities[index], held_stack(w.players[index])
    weapon = w.content.items[stack.item]
    falling = body.fall_distance > 0.0 and not body.on_ground and body.fluid == Behaviour.NONE
    damage = max(weapon.damage, 1) * (1.5 if falling else 1.0)
    if is_dragon(w, victim):
        is_new_hit = strike_dragon(w, victim, view_ray(w, index), AIM_MARGIN, damage, index)
    else:
        is_new_hit = damage_with_knockback(w, victim, damage, index, victim.x - body.x, victim.z - body.z)
    if is_new_hit:
        wear_down(w, stack, weapon.wear_per_hit)
        add_exhaustion(w.players[index], HIT_COST)
        if body.sprinting and not is_dragon(w, victim):
            dx, _, dz = direction(body.yaw, 0.0)
            victim.vx, victim.vy, victim.vz = victim.vx + 0.5 * dx, victim.vy + 0.1, victim.vz + 0.5 * dz


@rule
def _attack(w: World, index: int) -> float:
    """Hit the entity, or dig the block, under the crosshair. Return the progress of the digging."""
    distance, creature, x, y, z, _ = aim_of(w, index)
    if creature != NOBODY and has_dimensions(w) and w.entities[creature].kind == Kind.GHAST_FIREBALL:
        strike_back(w, index, w.entities[creature])
        return 0.0
    if creature != NOBODY:
        _melee_attack(w, index, w.entities[creature])
        return 0.0
    return 0.0 if distance == NEVER else dig(w, index, x, y, z)


@rule
def _drop_held(w: World, index: int, whole_stack: bool) -> None:
    """Drop one of the held item, or its whole stack, along the player's view."""
    player, body = w.players[index], w.entities[index]
    stack = held_stack(player)
    count = stack.count if whole_stack else min(stack.count, 1)
    slot = drop_item(w, stack.item, count, stack.wear, body.x, eye_y(w, body) - 0.3, body.z)
    if slot != NO_SLOT:
        e = w.entities[slot]
        dx, dy, dz = direction(body.yaw, body.pitch)
        e.vx, e.vy, e.vz = _THROW_SPEED * dx, _THROW_SPEED * dy + 0.1, _THROW_SPEED * dz
        e.pickup_timer = _THROWN_PICKUP_DELAY
        remove_recoverable(player, stack, count)


@rare_rule
def would_act(w: World, index: int, verb: int, item: int, aim: Aim) -> bool:
    """Return whether a verb that takes an item (CRAFT and later) would do anything now. Action masks use this."""
    player = w.players[index]
    if w.content.items[item].stack == 0 or not can_act(w, index):
        return False
    if verb == Verb.CRAFT:
        return can_craft(w, index, item)
    if verb == Verb.EQUIP:
        return can_equip(player, item)
    if verb == Verb.WEAR:
        return can_wear(w, player, item)
    if verb == Verb.PLACE:
        return find_slot(player, item) != NOT_HELD and placement(w, index, item, aim)[0] != Block.AIR
    if verb == Verb.SMELT:
        return can_smelt(w, index, item)
    return can_store(w, player, item, aim) if verb == Verb.STORE else can_take(w, player, item, aim)


@rule
def _act_with_item(w: World, index: int, verb: int, item: int, whole_stack: bool) -> None:
    """Carry out a verb that takes an item, if it can be done."""
    player, most = w.players[index], w.content.items[item].stack if whole_stack else 1
    aimed = verb >= Verb.STORE or (verb == Verb.PLACE and find_slot(player, item) != NOT_HELD)
    aim = aim_of(w, index) if aimed else (NEVER, NOBODY, 0, 0, 0, 0)
    if not would_act(w, index, verb, item, aim):
        return
    if verb == Verb.CRAFT:
        craft(w, index, item, whole_stack)
    elif verb == Verb.EQUIP:
        equip(player, item)
    elif verb == Verb.WEAR:
        wear_armour(w, player, item)
    elif verb == Verb.PLACE:
        place(w, index, player.slots[find_slot(player, item)], aim)
    elif verb == Verb.SMELT:
        smelt(w, index, item, most)
    elif verb == Verb.STORE:
        store(w, player, item, most, aim)
    else:
        take(w, player, item, most, aim)


@rule
def run_verb(w: World, index: int, first_tick: bool) -> None:
    """Run one tick of player `index`'s verb. Attack and use last for a whole step; the rest run on its first tick."""
    player = w.players[index]
    choices = player.action.choices
    verb = choices[Head.VERB] if can_act(w, index) else Verb.NONE
    if player.draw_ticks > 0 and verb != Verb.USE:
        release_bow(w, index)
    player.dig_progress = _attack(w, index) if verb == Verb.ATTACK else 0.0
    player.eating_ticks = use(w, index) if verb == Verb.USE else 0
    if first_tick and verb == Verb.DROP:
        _drop_held(w, index, choices[Head.AMOUNT] == 1)
    elif first_tick and verb >= Verb.CRAFT:
        _act_with_item(w, index, verb, w.task.items[choices[Head.ITEM]], choices[Head.AMOUNT] == 1)
    player.dig_pause = max(player.dig_pause - 1, 0)
    player.use_pause = max(player.use_pause - 1, 0) if verb == Verb.USE else 0
