"""The controls of `SkillEnv`: names for every "multi" action, and a controller that uses any tool on any block."""

import itertools
from collections import Counter
from typing import Any, cast

from voxelgym import Block, WorldView

from ..skills.actions import TURN, ActionSet, Script, SkillFailed, Turns
from ..skills.aiming import RayCaster
from ..skills.controller import DIG_PAUSE, Controller
from ..skills.geometry import Aim, Cell, Point, bearing, wrapped
from .names import CommandFailed
from .seen_world import SeenWorld

_KEYS: dict[str, dict[str, Any]] = {
    **{key: {key: True} for key in ("back", "left", "right", "use", "drop")},
    **{f"sneak_{key}": {"sneak": True, key: True} for key in ("back", "left", "right")},
    "sneak": {"sneak": True, "forward": True},
    "sprint": {"sprint": True, "forward": True},
    "drop_stack": {"drop": True, "amount": "stack"},
}
_ITEM_VERBS = "craft", "equip", "wear", "place", "smelt", "take"
_CARRIED_SLOTS = 36  # the rest are armour
_POINTS = [  # within a cell, to aim at when no coarse aim will do: the middles of its faces, and then a grid
    *((0.5 + dx, 0.5 + dy, 0.5 + dz) for d in (-0.5, 0.5) for dx, dy, dz in ((0, d, 0), (d, 0, 0), (0, 0, d))),
    *itertools.product((0.5, 0.12, 0.88), repeat=3),
]
_SPARE_TICKS = 60
_KEEP_TICKS = 200  # added to the cost of digging through a block that was made, or an ore that would be wasted
_SLOWEST_DIG, _NEVER = 1200, 10_000  # ticks


class AllActions(ActionSet):
    """The actions of an env with actions="multi", by name, such as "craft_stick" or "turn_left+attack".

    Attributes:
        items: The items that the task lets an action name.
    """

    def __init__(self, env: Any) -> None:
        self.items = frozenset(filter(None, env.item_names))
        self._encoded: dict[str, Any] = {}
        super().__init__(env)

    def _controls(self, name: str) -> dict[str, Any] | None:
        verb, _, item = name.partition("_")
        return {verb: item} if verb in _ITEM_VERBS and item in self.items else _KEYS.get(name)

    def __contains__(self, name: str) -> bool:
        return super().__contains__(name) or self._controls(name) is not None

    def turns_within(self, error: float) -> Turns:
        """Return every turn: the quickest way round may overshoot."""
        return self.turns

    def encode(self, name: str) -> Any:
        """Return the env's action for a name. The array is shared, and must not be changed."""
        if name not in self._encoded:
            action = self._env.action()
            for part in name.split("+"):
                controls = self._controls(part)
                choices = self._env.action(**controls) if controls else super().encode(part)
                action[choices != 0] = choices[choices != 0]
            self._encoded[name] = action
        return self._encoded[name]


class FineRays(RayCaster):
    """A ray caster that tries aims to the nearest degree, after those that are whole turns away."""

    def aims(self, towards: Cell | None = None) -> list[Aim]:
        """Return the aims to try, the cheapest first."""
        aims, (yaw, pitch) = super().aims(towards), self._facing
        for dx, dy, dz in _POINTS if towards else ():
            x, y, z = cast(Cell, towards)
            to_yaw, to_pitch = bearing(self._eye, (x + dx, y + dy, z + dz))
            if abs(to_pitch) <= self._pitch_limit - 0.5:
                aims.append((yaw + round(wrapped(to_yaw - yaw)), pitch + round(to_pitch - pitch)))
        return aims


class Hands(Controller):
    """A controller that knows only what has been seen, and takes its tools and blocks from the task's content."""

    def __init__(self, seen: SeenWorld, actions: AllActions, pitch_limit: int, can_dig: bool) -> None:
        super().__init__(cast(WorldView, seen), actions, pitch_limit)
        self.seen, self.items, self._can_dig = seen, actions.items, can_dig
        self.block_names: dict[int, str] = {int(block.id): block.name for block in self.content.blocks.values()}
        self._dig_ticks: dict[tuple[str, ...], dict[int, int]] = {}  # by the tools carried

    @property
    def feet(self) -> Cell:
        """The cell of the player's feet."""
        self.seen.guard.count()
        return super().feet

    def rays(self, unit: int | None = None) -> RayCaster:
        """Return a ray caster for the player's eyes as they are now. It finds fine aims whatever the `unit`."""
        return self.rays_from(self.eye)

    def rays_from(self, eye: Point) -> RayCaster:
        """Return a ray caster for eyes at some place."""
        return FineRays(self.world, eye, (self.player.yaw, self.player.pitch), self.pitch_limit, TURN)

    def equip(self, item: str) -> Script:
        """Take an item in hand, unless it is there already. Raise CommandFailed if the task has no such action."""
        for action in super().equip(item):
            if item not in self.items:
                raise CommandFailed(f"this task has no action to equip {item}")
            yield action

    def inventory(self) -> Counter[str]:
        """Return the count of each item that is carried."""
        counts = Counter[str]()
        for item, count, _ in filter(None, self.player.slots[:_CARRIED_SLOTS]):
            counts[item] += count
        return counts

    def has_room_for(self, items: frozenset[str]) -> bool:
        """Return whether one more of some item would fit in the inventory."""
        slots, rows = self.player.slots[:_CARRIED_SLOTS], self.content.items
        return any(slot is None or (slot[0] in items and slot[1] < rows[slot[0]].stack_size) for slot in slots)

    def usable(self) -> list[str]:
        """Return the items that are in the hand, or can be taken in it."""
        held = self.player.held
        return [item for item in self.inventory() if item in self.items or (held and held[0] == item)]

    def tools(self) -> tuple[str, ...]:
        """Return the usable tools, those of the lowest tier first."""
        rows = self.content.items
        return tuple(sorted((item for item in self.usable() if rows[item].tool), key=lambda item: rows[item].tier or 0))

    def pickaxe(self, tier: int | None = None) -> str | None:
        """Return the best usable pickaxe, if it is of at least `tier`, or else None."""
        rows = (self.content.items[tool] for tool in reversed(self.tools()))
        return next((row.name for row in rows if row.tool == "pickaxe" and (row.tier or 0) >= (tier or 0)), None)

    def _gets_drop(self, block: str, tool: str | None) -> bool:
        tier, row = self.content.blocks[block].tier, self.content.items[tool] if tool else None
        return tier is None or bool(row and row.tool == "pickaxe" and (row.tier or 0) >= tier)

    def _best_tool(self, block: str, tools: tuple[str, ...]) -> str | None:
        """Return the tool that gets a block's drop in the fewest steps, or None for a bare hand. The cheapest wins."""
        per_step = self.actions.ticks_per_step

        def effort(tool: str | None) -> tuple[bool, int]:
            return not self._gets_drop(block, tool), -(-(self.content.break_ticks(block, tool) or 0) // per_step)

        suited = (tool for tool in tools if self.content.items[tool].tool == self.content.blocks[block].tool)
        return min((None, *suited), key=effort)

    def dig_ticks(self) -> dict[int, int]:
        """Return the cost in ticks of digging through each block that may be dug."""
        if (tools := self.tools()) not in self._dig_ticks:
            costs = self._dig_ticks[tools] = {Block.STONE: _NEVER}  # a search asks about stone, dug or not
            for block, name in self.block_names.items() if self._can_dig else ():
                if (ticks := self.content.break_ticks(name, tool := self._best_tool(name, tools))) is not None:
                    is_made = name.removeprefix("lit_") in self.content.recipes and name not in ("sandstone", "clay")
                    is_kept = is_made or (name in self.content.ores and not self._gets_drop(name, tool))
                    ticks += DIG_PAUSE + self.actions.ticks_per_step + _KEEP_TICKS * is_kept
                    costs[block] = min(ticks, _SLOWEST_DIG)
        return self._dig_ticks[tools]

    def require_digging(self) -> None:
        """Raise CommandFailed if the task lets no block be broken."""
        if not self._can_dig:
            raise CommandFailed("this task lets no block be broken")

    def _take_tool(self, tool: str | None) -> Script:
        """Equip a tool. For None, put away any that is held, to spare it."""
        held, rows = self.player.held, self.content.items
        if tool is None and held and rows[held[0]].tool:
            tool = next((item for item in self.usable() if not rows[item].durability), None)
        if tool:
            yield from self.equip(tool)

    def dig(self, cell: Cell) -> Script:
        """Break the block in a cell with the best tool. Fails if it cannot be hit or broken, or takes too long."""
        self.require_digging()
        block = self.seen.get_block(*cell)
        tool = self._best_tool(name := self.block_names[block], self.tools())
        if (ticks := self.content.break_ticks(name, tool)) is None:
            raise SkillFailed
        yield from self._take_tool(tool)
        deadline = self.seen.tick + _SPARE_TICKS + ticks * (25 if self.swimming else 2)
        aim, aimed_from = None, self.player.pos
        while self.seen.get_block(*cell) == block:
            if aim is None or max(abs(a - b) for a, b in zip(aimed_from, self.player.pos, strict=True)) > 0.01:
                aim, aimed_from = self.rays().aim_at(cell), self.player.pos
            if self.seen.tick > deadline or (aim is None and self._at_rest()):
                self.seen.look()
                raise SkillFailed
            yield self._attack_along(aim) if aim else "noop"
        self.dug.add(cell)
