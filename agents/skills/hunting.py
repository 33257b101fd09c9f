"""Hunter: going after a creature, to kill it or to use an item on it."""

import math
from collections.abc import Callable, Collection

from voxelgym import EntityView

from .actions import Script, SkillFailed
from .crafting import Crafter
from .geometry import SIDES, cell_of
from .self_defence import STRIKING_RANGE, Defender, chest_of

RAW_MEATS = "beef", "porkchop", "mutton", "chicken"
_CHASE_TICKS = 900  # not counting the time to come near
_CHASE_RANGE = 60  # blocks
_CLOSE = 7  # blocks, within which it needs no route to what it can see
_LOOT = *RAW_MEATS, "string", "rotten_flesh"


class Hunter:
    """Chases entities, and remembers those that got away."""

    def __init__(self, crafter: Crafter, defender: Defender) -> None:
        self._crafter, self._controller, self._defender = crafter, crafter.controller, defender
        self._world, self._player = crafter.controller.world, crafter.controller.player
        self._escaped: set[EntityView] = set()

    def find_target(self, kinds: Collection[str], suits: Callable[[EntityView], object] = bool) -> EntityView | None:
        """Return the living entity of some kinds that is easiest to reach and that `suits` accepts, or None."""
        x, y, z = self._player.pos

        def effort(entity: EntityView) -> float:
            to_x, to_y, to_z = entity.pos
            return math.hypot(to_x - x, to_z - z) + abs(to_y - y) * (0.3 if to_y > y else 1.5)

        found = (e for e in self._world.entities() if e.kind in kinds and e not in self._escaped and e.health > 0)
        return min((e for e in found if effort(e) < _CHASE_RANGE and suits(e)), key=effort, default=None)

    def pursue(self, entity: EntityView, item: str | None, is_done: Callable[[], object]) -> Script:
        """Chase an entity and use `item` on it or, with None, attack it, until it dies or `is_done`. May fail."""
        controller, deadline = self._controller, self._world.tick + _CHASE_TICKS
        try:
            while entity.health > 0 and not is_done():
                if self._world.tick > deadline:
                    raise SkillFailed
                distance = math.dist(controller.eye, chest := chest_of(entity))
                in_sight = distance < _CLOSE and controller.rays().sees(chest) and not controller.swimming
                if in_sight and distance < STRIKING_RANGE:
                    if turn := self._defender.turn_to(entity):
                        yield turn
                    else:
                        yield from controller.equip(item) if item else self._defender.arm()
                        yield "use" if item else "attack"
                elif in_sight and (step := self._defender.close_in(entity)):
                    yield step
                else:
                    before, far = self._world.tick, distance > 3 * _CLOSE
                    x, y, z = cell_of(entity.pos)
                    stands = [(x + dx, y + dy, z + dz) for dx, dz in SIDES for dy in (-1, 0, 1)]
                    yield from self._crafter.walker.travel(stands, max_cells=int(distance) if far else _CLOSE + 2)
                    deadline += (self._world.tick - before) * far
                    yield "noop"
        except SkillFailed:
            self._escaped.add(entity)
            raise

    def hunt(self, kinds: Collection[str], suits: Callable[[EntityView], object] = bool) -> Script:
        """Kill the nearest creature of some kinds and pick up its drops, or explore if there is none."""
        yield from self._crafter.pick_up_table()
        if not (entity := self.find_target(kinds, suits)):
            yield from self._crafter.gatherer.explore()
            return
        yield from self.pursue(entity, None, lambda: False)
        yield from self._controller.wait(8)
        yield from self.loot()

    def loot(self) -> Script:
        """Pick up the meat, wool, string and rotten flesh that lie near."""
        items = {entity.item for entity in self._world.entities() if entity.kind == "item"}
        for item in sorted(item for item in items if item and (item in _LOOT or item.endswith("wool"))):
            for drop in self._crafter.gatherer.drops(item):
                yield from self._crafter.gatherer.fetch(drop)
