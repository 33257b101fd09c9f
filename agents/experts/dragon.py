"""The scripted expert of Dragon."""

from voxelgym import WorldView

from ..skills.actions import Script
from ..skills.controller import Controller
from ..skills.dragon_slaying import DragonSlayer
from .base import ScriptedExpert


class DragonExpert(ScriptedExpert):
    """Bridges and tunnels to the middle of the island, shoots the crystals, and meets each charge with its sword."""

    def play(self, world: WorldView) -> Script:
        """Fight until the dragon is dead."""
        return DragonSlayer(Controller(world, self.actions)).kill_dragon()
