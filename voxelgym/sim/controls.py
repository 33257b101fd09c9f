"""Turning a player's action into the view direction and movement input of its body."""

from voxelgym.jit import clear, copy, rule
from voxelgym.sim.angles import wrap_degrees
from voxelgym.sim.body.sleep import can_act
from voxelgym.sim.clamp import clamp_abs
from voxelgym.state.entity import Player
from voxelgym.state.task import TURNS, Head, Stance
from voxelgym.state.world import World

_SPRINT_FOOD = 6  # sprinting needs more food points than this


@rule
def _axis_input(choice: int) -> float:
    """Return the movement input for a choice: 0 for none, 1 for forward or left, and -1 for back or right."""
    return 0.0 if choice == 0 else 1.0 if choice == 1 else -1.0


@rule
def _apply_held_action(player: Player) -> None:
    """Keep the walk, strafe, jump and stance choices of a held action pressed until its `hold` steps run out."""
    if player.action.hold > 0:
        copy(player.held_action, player.action)
    held = player.held_action
    if held.hold > 0:
        held.hold -= 1
        for head in range(Head.YAW):
            if held.choices[head] != 0:
                player.action.choices[head] = held.choices[head]


@rule
def apply_action(w: World, index: int) -> None:
    """Turn player `index` and set its movement input from its action. Call once for each step.

    The action of a player who is dead, asleep or out of the episode is cleared.
    """
    player, body = w.players[index], w.entities[index]
    _apply_held_action(player)
    if not can_act(w, index):
        clear(player.action)
    choices = player.action.choices
    body.yaw = wrap_degrees(body.yaw + TURNS[choices[Head.YAW]])
    if choices[Head.PITCH] != 0:
        body.pitch = clamp_abs(body.pitch + TURNS[choices[Head.PITCH]], w.task.pitch_limit)
    body.forward, body.leftward = _axis_input(choices[Head.WALK]), _axis_input(choices[Head.STRAFE])
    body.jumping = choices[Head.JUMP] == 1
    body.sneaking = choices[Head.STANCE] == Stance.SNEAK
    body.sprinting = choices[Head.STANCE] == Stance.SPRINT and body.forward > 0.0 and player.food > _SPRINT_FOOD
