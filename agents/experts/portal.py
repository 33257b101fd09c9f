"""The scripted expert of Portal."""

from voxelgym import WorldView

from ..skills.actions import Script
from ..skills.portals import Portals, enter_nether
from ..skills.supplies import Supplies
from ..skills.tool_saving import ToolSavingController
from ..skills.upkeep import Upkeep
from ..skills.world_around import around_player
from .base import ScriptedExpert


class PortalExpert(ScriptedExpert):
    """Digs down to a pool of lava, makes obsidian with its water, and builds the portal in the rock near there."""

    def play(self, world: WorldView) -> Script:
        """Mine obsidian, build and light a frame, and stand in it."""
        supplies = Supplies(ToolSavingController(around_player(world), self.actions))
        yield from enter_nether(supplies, Upkeep(supplies), Portals(supplies.walker))
