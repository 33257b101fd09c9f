"""The scripted expert of Crowd."""

from voxelgym import WorldView

from ..skills.actions import Script
from ..skills.controller import Controller
from ..skills.walking import Walker
from .base import ScriptedExpert
from .navigate import goal_of


class CrowdExpert(ScriptedExpert):
    """Plays Crowd. It needs no route: classic terrain is level, and its zombies are no obstacle."""

    def play(self, world: WorldView) -> Script:
        """Walk straight at the goal."""
        walker, goal = Walker(Controller(world, self.actions)), goal_of(world)
        while True:
            yield walker.step_towards(goal)
