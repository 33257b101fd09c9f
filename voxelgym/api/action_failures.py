"""Works out why a player's action had no effect in a step, for the text sensor's "Last action failed" line.

A world's state does not record this. So the game's rules are queried before the step, on a copy of the player to which
the action's rotation has been applied. The messages are kept in `batch.failures`, and saved in snapshots.
"""

import ctypes
from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.sensors.registry import TEXT
from voxelgym.sim.body.sleep import can_act
from voxelgym.sim.controls import apply_action
from voxelgym.sim.items.aiming import Aim, aim_of, is_on_block, nearest_in_reach
from voxelgym.sim.items.crafting import has_recipe, hidden_craft_count
from voxelgym.sim.items.inventory import count_between, count_of, has_room, held_stack
from voxelgym.sim.items.shuffling import is_hidden
from voxelgym.sim.items.verbs import would_act
from voxelgym.sim.keyboard import read_keyboard
from voxelgym.sim.physics.raycast import NEVER
from voxelgym.sim.world.blocks import block_def_at
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.state.entity import Player
from voxelgym.state.keyboard import KEYBOARD_COLUMNS
from voxelgym.state.task import Action, Head, Verb
from voxelgym.state.world import World

_SWITCHES = (Behaviour.DOOR, Behaviour.LEVER, Behaviour.BUTTON)
_OUT_OF_REACH = "nothing is within reach"


def step_and_record_failures(batch: Batch, actions: Any) -> None:
    """Step the batch. If it has the text sensor, and so one world, also record each player's failed action."""
    batch.failures = ()
    if TEXT not in batch.config.sensors:
        batch.step(actions)
        return
    rows = np.reshape(actions, (batch.players, -1)).tolist()
    attempts = [_Attempt(batch.config.content, batch.on_host(0)[0], index, row) for index, row in enumerate(rows)]
    batch.step(actions)
    contested = sum(attempt.verb != Verb.NONE for attempt in attempts) > 1
    batch.failures = tuple(attempt.failure(batch.on_host(0)[0], contested) for attempt in attempts)


def last_failure(batch: Batch, index: int) -> str:
    """Return what failed for a player in this episode's last step, and why, or "" if nothing did."""
    failures = batch.failures
    return failures[index] if failures and batch.on_host(0)[0].state.tick else ""


def _name(content: ContentSet, item: int) -> str:
    return content.item_names.get(item, f"item {item}")


def _inventory_state(world: World, index: int) -> tuple[Any, ...]:
    """Return what a successful use or item verb usually changes: the slots, the selected slot and the vehicle."""
    player: Any = world.players[index]
    return bytes(player.slots), player.selected, world.entities[index].vehicle


def _action_of(world: World, player: Player, row: list[int]) -> Action:
    """Decode a player's row of the actions. A player under manual control has its action in its state."""
    if player.manual:
        return player.action
    if world.task.discrete:
        return world.task.actions[row[0]]
    action = Action()
    for head, picked in enumerate(row):
        action.choices[head] = picked
    return action


def _with_own_entities(world: World) -> World:
    """Return a copy of a world whose players and entities can be changed."""
    copy = World.from_buffer_copy(world)
    copy.owner = [ctypes.create_string_buffer(pool.numpy().tobytes()) for pool in (world.players, world.entities)]
    copy.players.address, copy.entities.address = map(ctypes.addressof, copy.owner)
    return copy


def _after_keyboard(world: World, index: int, row: Any) -> World:
    """Return a copy of a world in which a player has read a keyboard's row, and holds its action as a manual one."""
    world = _with_own_entities(world)
    world.players[index].action, world.players[index].manual = Action(), True
    read_keyboard(world, index, row, 0)
    return world


class _Attempt:
    """One player's action, with the reason why the rules would refuse it, found before the step."""

    def __init__(self, content: ContentSet, world: World, index: int, row: list[int]) -> None:
        self._content = content
        if len(row) == KEYBOARD_COLUMNS and not world.players[index].manual:
            world = _after_keyboard(world, index, row)
        action = _action_of(world, world.players[index], row)
        self.verb, self._item = Verb(action.choices[Head.VERB]), world.task.items[action.choices[Head.ITEM]]
        self._index, self._before = index, _inventory_state(world, index)
        self._obstacle = self._find_obstacle(world, action) if self.verb != Verb.NONE else ""
        self._could_act = can_act(world, index)

    def _find_obstacle(self, world: World, action: Action) -> str:
        """Return why the action will have no effect, or "" if it should work."""
        index = self._index
        if not can_act(world, index):
            return "you are asleep" if world.players[index].sleep_ticks else "you are out of play"
        turned = _with_own_entities(world)
        turned.players[index].action = action
        apply_action(turned, index)
        aim = aim_of(turned, index)
        if self.verb == Verb.ATTACK:
            unbreakable = is_on_block(aim) and block_def_at(turned, *aim[2:5]).hardness < 0
            return _OUT_OF_REACH if aim[0] == NEVER else "that block cannot be broken" * unbreakable
        if self.verb == Verb.USE:
            return _use_obstacle(self._content, turned, index, aim)
        if self.verb == Verb.DROP:
            return "" if held_stack(turned.players[index]).count else "your hand is empty"
        if self.verb == Verb.CRAFT and is_hidden(turned, self._item):
            return (
                "" if hidden_craft_count(turned, index, self._item, 1) else "you lack something that its recipe needs"
            )
        if would_act(turned, index, self.verb, self._item, aim):
            return ""
        return _item_obstacle(self._content, turned, index, self.verb, self._item, aim)

    def failure(self, world: World, contested: bool) -> str:
        """Return the action and why it failed, or "", after the step. If `contested`, another may have acted first."""
        if self.verb == Verb.NONE:
            return ""
        reason, player = self._obstacle, world.players[self._index]
        unchanged = _inventory_state(world, self._index) == self._before
        if self.verb == Verb.USE and self._could_act:
            busy = player.use_pause or player.eating_ticks or player.draw_ticks or player.sleep_ticks
            reason = reason if unchanged and not busy else ""
        elif self.verb == Verb.ATTACK and reason and self._could_act and world.task.ticks_per_step > 1:
            # The attack lasted several ticks, in which a target may have come within reach.
            hit = player.dig_progress or player.dig_pause or aim_of(world, self._index)[1] >= 0
            reason = "" if hit else reason
        elif self.verb >= Verb.PLACE and contested and unchanged:
            reason = reason or "another player acted first"
        item = f" {_name(self._content, self._item)}" if self.verb >= Verb.CRAFT and self._item else ""
        return reason and f"{self.verb.name.lower()}{item}, as {reason}"


def _use_obstacle(content: ContentSet, world: World, index: int, aim: Aim) -> str:
    """Return the reason to report if the step shows no effect of a use, or "" if it is sure to work."""
    player, by_hand = world.players[index], is_on_block(aim) and not world.entities[index].sneaking
    behaviour, item = block_def_at(world, *aim[2:5]).behaviour if by_hand else Behaviour.NONE, held_stack(player).item
    if behaviour == Behaviour.BED:
        return "" if is_cell_beyond_overworld(aim[2]) else "sleep needs night, and no monster near"  # there it explodes
    if player.use_pause or behaviour in _SWITCHES or would_act(world, index, Verb.PLACE, item, aim):
        return ""
    return f"{_name(content, item) if item else 'an empty hand'} does nothing here and now"


def _item_obstacle(content: ContentSet, world: World, index: int, verb: Verb, item: int, aim: Aim) -> str:
    """Return why the rules refuse a verb that takes an item."""
    player, row = world.players[index], world.content.items[item]
    if row.stack == 0:
        return "no item was chosen"
    if verb == Verb.CRAFT:
        return _craft_obstacle(content, world, player, item)
    if verb in (Verb.STORE, Verb.TAKE):
        behaviour = block_def_at(world, *aim[2:5]).behaviour if is_on_block(aim) else Behaviour.NONE
        if behaviour not in (Behaviour.CHEST, Behaviour.FURNACE):
            return "no chest or furnace is in the crosshair"
    if verb == Verb.TAKE:
        return "it holds none" if has_room(world, player, item) else "your inventory is full"
    if not count_of(player, item):
        return "you have none"
    if verb == Verb.EQUIP:
        return "it is in your hand already"
    if verb == Verb.WEAR:
        return "you wear one already" if row.worn else "it is not armour"
    if verb == Verb.PLACE:
        where = "it cannot go there" if is_on_block(aim) else "no block is in the crosshair"
        return where if row.block != Block.AIR else "it is not a thing to place"
    if verb == Verb.STORE:
        return "there is no room for it there"
    if not row.smelts_to:
        return "it does not smelt"
    if not nearest_in_reach(world, index, Block.FURNACE, Block.LIT_FURNACE)[0]:
        return "no furnace is within reach"
    return "you have too little fuel" if world.task.instant_smelting else "the furnace has no room for it"


def _craft_obstacle(content: ContentSet, world: World, player: Player, item: int) -> str:
    """Return why an item cannot be crafted."""
    recipe = world.content.items[item].recipe
    if recipe.count == 0:
        return "it has no recipe"
    if not has_recipe(world, recipe):
        return "this world has no such recipe"
    parts = (recipe.ingredients[place] for place in range(len(recipe.ingredients)))
    short = [(part.item, part.count - count_between(player, part.item, part.last)) for part in parts if part.item]
    lacking = " and ".join(f"{count} more {_name(content, part)}" for part, count in short if count > 0)
    return f"it needs {lacking}" if lacking else "no crafting_table is within reach"
