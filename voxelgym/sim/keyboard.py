"""Reading a "keyboard" action: its keys become the choices of a player's action, and its camera turns the player."""

from voxelgym.jit import Pool, i64, rare_rule, rule
from voxelgym.sim.angles import wrap_degrees
from voxelgym.sim.body.sleep import can_act
from voxelgym.sim.clamp import clamp_abs
from voxelgym.state.entity import HOTBAR_SLOTS, Player
from voxelgym.state.keyboard import KEYBOARD_COLUMNS, MAX_TURN, TURN_UNITS, Key
from voxelgym.state.task import ITEM_VERBS, Action, Head, Stance, Task, Verb
from voxelgym.state.world import World


@rule
def _largest_value(task: Task, column: int) -> int:
    if column >= Key.TURN_DOWN:
        return MAX_TURN * TURN_UNITS
    if column == Key.MESSAGE:
        return max(task.head_sizes[Head.MESSAGE] - 1, 0)
    return task.head_sizes[Head.ITEM] - 1 if Key.CRAFT <= column < Key.AMOUNT else 1


@rule
def _axis_choice(first: int, second: int) -> int:
    """Return the choice of the walk or strafe head for two opposite keys, which cancel."""
    return 0 if first == second else first + 2 * second


@rule
def _choose_verb(action: Action, rows: Pool[i64], at: int) -> None:
    """Set the one verb of a step: the first that is pressed of drop, attack, use and the verbs that take an item."""
    if rows[at + Key.DROP] != 0:
        action.choices[Head.VERB] = Verb.DROP
    elif rows[at + Key.ATTACK] != 0:
        action.choices[Head.VERB] = Verb.ATTACK
    elif rows[at + Key.USE] != 0:
        action.choices[Head.VERB] = Verb.USE
    for number in range(ITEM_VERBS):
        if action.choices[Head.VERB] == Verb.NONE and rows[at + Key.CRAFT + number] != 0:
            action.choices[Head.VERB], action.choices[Head.ITEM] = Verb.CRAFT + number, rows[at + Key.CRAFT + number]


@rule
def _select_slot(player: Player, rows: Pool[i64], at: int) -> None:
    """Select the highest hotbar slot whose key is pressed. A change ends any digging, eating or drawing of the bow."""
    chosen = player.selected
    for slot in range(HOTBAR_SLOTS):
        if rows[at + Key.HOTBAR + slot] != 0:
            chosen = slot
    if chosen != player.selected:
        player.selected, player.dig_progress, player.eating_ticks, player.draw_ticks = chosen, 0.0, 0, 0


@rare_rule
def read_keyboard(w: World, index: int, rows: Pool[i64], at: int) -> bool:
    """Set player `index`'s cleared action from the row that starts at `at`, and apply its camera and hotbar keys.

    Return False, and change nothing, if a value is out of range.
    """
    for column in range(KEYBOARD_COLUMNS):
        if not 0 <= rows[at + column] <= _largest_value(w.task, column):
            return False
    if not can_act(w, index):
        return True
    player, body = w.players[index], w.entities[index]
    choices = player.action.choices
    choices[Head.WALK] = _axis_choice(rows[at + Key.FORWARD], rows[at + Key.BACK])
    choices[Head.STRAFE] = _axis_choice(rows[at + Key.LEFT], rows[at + Key.RIGHT])
    choices[Head.JUMP] = rows[at + Key.JUMP]
    if rows[at + Key.SNEAK] != 0:
        choices[Head.STANCE] = Stance.SNEAK
    elif rows[at + Key.SPRINT] != 0:
        choices[Head.STANCE] = Stance.SPRINT
    choices[Head.AMOUNT], choices[Head.MESSAGE] = rows[at + Key.AMOUNT], rows[at + Key.MESSAGE]
    _choose_verb(player.action, rows, at)
    _select_slot(player, rows, at)
    body.yaw = wrap_degrees(body.yaw + (rows[at + Key.TURN_RIGHT] - rows[at + Key.TURN_LEFT]) / TURN_UNITS)
    if rows[at + Key.TURN_DOWN] != rows[at + Key.TURN_UP]:
        turn = (rows[at + Key.TURN_DOWN] - rows[at + Key.TURN_UP]) / TURN_UNITS
        body.pitch = clamp_abs(body.pitch + turn, w.task.pitch_limit)
    return True
