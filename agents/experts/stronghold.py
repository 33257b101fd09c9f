"""The scripted expert of Stronghold."""

from voxelgym import WorldView

from ..skills.actions import Script
from ..skills.stronghold import StrongholdSeeker
from ..skills.supplies import Supplies
from ..skills.tool_saving import ToolSavingController
from ..skills.upkeep import Upkeep
from .base import ScriptedExpert


class StrongholdExpert(ScriptedExpert):
    """Finds the stronghold from the flight of an eye, and not with `world.locate`, and opens its portal."""

    def play(self, world: WorldView) -> Script:
        """Throw an eye, travel, dig down and fill the frames."""
        supplies = Supplies(ToolSavingController(world, self.actions))
        yield from StrongholdSeeker(supplies, Upkeep(supplies)).open_portal()
