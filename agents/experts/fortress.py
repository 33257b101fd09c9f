"""The scripted expert of Fortress."""

from voxelgym import WorldView

from ..skills.actions import Script
from ..skills.nether_travel import NetherTraveller
from .base import ScriptedExpert


class FortressExpert(ScriptedExpert):
    """Walks, tunnels and bridges to the nearest blaze spawner, and fights there."""

    def play(self, world: WorldView) -> Script:
        """Fetch one blaze rod."""
        yield from NetherTraveller(world, self.actions).fetch_rods(1)
