"""The scripted expert of Night-v0: it digs a shaft, closes it overhead, and waits."""

from voxelgym import WorldView

from ..skills.actions import Script
from ..skills.controller import Controller
from ..skills.crafting import Crafter
from ..skills.self_defence import Defender
from ..skills.shelter import Shelter
from ..skills.walking import Walker
from .base import ScriptedExpert


def take_shelter(controller: Controller, defender: Defender) -> Script:
    """Try to dig in by hand until the player is sealed in, fighting off any monster that interrupts."""
    shelter = Shelter(Crafter(Walker(controller)), soil_only=True)
    while not shelter.is_sealed():
        yield from defender.protect(shelter.dig_in())
        yield "noop"


class NightExpert(ScriptedExpert):
    """Plays Night-v0."""

    def play(self, world: WorldView) -> Script:
        """Dig in."""
        controller = Controller(world, self.actions)
        return take_shelter(controller, Defender(controller))
