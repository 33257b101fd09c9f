"""ToolSavingController: digging by hand whatever is not worth keeping, for tasks in which blocks break fast."""

from voxelgym import Block

from .actions import Script
from .controller import Controller

_ALWAYS_KEPT = Block.IRON_ORE, Block.DIAMOND_ORE, Block.OBSIDIAN
_DROPS = {Block.STONE: "cobblestone", Block.COBBLESTONE: "cobblestone", Block.COAL_ORE: "coal"}
_NOT_TOOLS = "cobblestone", "dirt", "netherrack", "gravel", "sand"


class ToolSavingController(Controller):
    """Wears out no tool on the way, and picks up no rock that it does not want.

    Attributes:
        wanted: How much cobblestone and coal to carry. With that much, it digs through them by hand.
    """

    wanted = {"cobblestone": 32, "coal": 32}  # noqa: RUF012 (an instance replaces it, and never changes it)

    def _wants_drop(self, block: Block) -> bool:
        item = _DROPS.get(block)
        return self.player.count(item) < self.wanted[item] if item else block in _ALWAYS_KEPT

    def equip_for(self, block: Block) -> Script:
        """Take the cheapest pickaxe that gets a wanted drop, or else something that does not wear."""
        count, tier = self.player.count, self.tier_for(block)
        if tier is not None and self._wants_drop(block):
            if pickaxe := next((name for name, own, _ in self._pickaxes[::-1] if own >= tier and count(name)), None):
                yield from self.equip(pickaxe)
        elif (held := self.player.held) and self.content.items[held[0]].durability:
            if item := next(filter(count, _NOT_TOOLS), None):
                yield from self.equip(item)
