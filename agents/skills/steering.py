"""From what an agent wants to do, to an action of either kind."""

from dataclasses import dataclass
from typing import Any

from gymnasium.spaces import Discrete

from voxelgym import PlayerView

from .body import TURN, WALKING_SLACK
from .geometry import Aim, wrapped

_TICKS_PER_SECOND = 20
_TURN_BEFORE_WALKING = 40
_TURN_BEFORE_STRIKING = 6
# For each turn in degrees, the least error that calls for it. At a frame a tick, small turns look calm on film.
_SMOOTH_TURNS = {15: 35.0, 5: 4.0, 1: 0.6}
_QUICK_TURNS = {45: 32.0, 15: 11.0, 5: 3.5, 1: 0.6}


@dataclass(frozen=True)
class Intent:
    yaw: float
    pitch: float
    walk: bool = False
    jump: bool = False
    attack: bool = False


def _errors(player: PlayerView, yaw: float, pitch: float) -> tuple[float, float]:
    return wrapped(yaw - player.yaw), pitch - player.pitch


class Steering:
    def __init__(self, env: Any) -> None:
        self._env = env
        self._discrete = isinstance(env.agent_action_space, Discrete)
        self._turns = _SMOOTH_TURNS if env.metadata["render_fps"] == _TICKS_PER_SECOND else _QUICK_TURNS

    def nearest_aim(self, player: PlayerView, yaw: float, pitch: float) -> Aim:
        """The closest that the player's turns can come to a direction."""
        unit = TURN if self._discrete else 1
        right, down = (unit * round(error / unit) for error in _errors(player, yaw, pitch))
        return player.yaw + right, player.pitch + down

    def action(self, player: PlayerView, intent: Intent) -> Any:
        right, down = _errors(player, intent.yaw, intent.pitch)
        if self._discrete:
            return self._env.action_names.index(self._named_action(intent, right, down))
        yaw, pitch = self._turn(right), self._turn(down)
        right, down = abs(right - yaw), abs(down - pitch)
        walk = intent.walk and right < _TURN_BEFORE_WALKING
        attack = intent.attack and max(right, down) < _TURN_BEFORE_STRIKING
        return self._env.action(yaw=yaw, pitch=pitch, forward=walk, jump=intent.jump, attack=attack)

    def _turn(self, error: float) -> int:
        size = next((turn for turn, least in self._turns.items() if abs(error) >= least), 0)
        return size if error > 0 else -size

    @staticmethod
    def _named_action(intent: Intent, right: float, down: float) -> str:
        if abs(right) > (WALKING_SLACK if intent.walk else TURN / 2):
            return "turn_right" if right > 0 else "turn_left"
        if intent.attack:
            return "attack" if abs(down) <= TURN / 2 else "turn_down" if down > 0 else "turn_up"
        return "jump" if intent.jump else "forward" if intent.walk else "noop"
