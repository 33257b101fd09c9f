"""Going after a creature, to kill it or to use something on it."""

import math
from collections.abc import Callable, Collection

from voxelgym import EntityView

from ..experts.base import Script
from .controller import Setback
from .crafting import Workshop
from .geometry import SIDES, cell_of
from .self_defence import STRIKING_RANGE, Guard, chest_of

RAW_MEATS = "beef", "porkchop", "mutton", "chicken"
_CHASE_TICKS = 900
_CHASE_RANGE = 60
_CLOSE = 7
_LOOT = *RAW_MEATS, "string", "rotten_flesh"


class Hunter:
    def __init__(self, shop: Workshop, guard: Guard) -> None:
        self._shop, self._limbs, self._guard = shop, shop.limbs, guard
        self._world, self._player = shop.limbs.world, shop.limbs.player
        self._escaped: set[EntityView] = set()

    def quarry(self, kinds: Collection[str], suits: Callable[[EntityView], object] = bool) -> EntityView | None:
        x, y, z = self._player.pos

        def effort(entity: EntityView) -> float:
            to_x, to_y, to_z = entity.pos
            return math.hypot(to_x - x, to_z - z) + abs(to_y - y) * (0.3 if to_y > y else 1.5)

        found = (e for e in self._world.entities() if e.kind in kinds and e not in self._escaped and e.health > 0)
        return min((e for e in found if effort(e) < _CHASE_RANGE and suits(e)), key=effort, default=None)

    def pursue(self, entity: EntityView, item: str | None, is_done: Callable[[], object]) -> Script:
        """Uses the item on it or, with none, attacks."""
        limbs, deadline = self._limbs, self._world.tick + _CHASE_TICKS
        try:
            while entity.health > 0 and not is_done():
                if self._world.tick > deadline:
                    raise Setback
                distance = math.dist(limbs.eye, chest := chest_of(entity))
                in_sight = distance < _CLOSE and limbs.view().sees(chest) and not limbs.swimming
                if in_sight and distance < STRIKING_RANGE:
                    if turn := self._guard.turn_to(entity):
                        yield turn
                    else:
                        yield from limbs.equip(item) if item else self._guard.arm()
                        yield "use" if item else "attack"
                elif in_sight and (step := self._guard.close_in(entity)):
                    yield step
                else:
                    before, far = self._world.tick, distance > 3 * _CLOSE
                    x, y, z = cell_of(entity.pos)
                    stands = [(x + dx, y + dy, z + dz) for dx, dz in SIDES for dy in (-1, 0, 1)]
                    yield from self._shop.trekker.travel(stands, most_cells=int(distance) if far else _CLOSE + 2)
                    deadline += (self._world.tick - before) * far
                    yield "noop"
        except Setback:
            self._escaped.add(entity)
            raise

    def hunt(self, kinds: Collection[str], suits: Callable[[EntityView], object] = bool) -> Script:
        yield from self._shop.pack_up()
        if not (entity := self.quarry(kinds, suits)):
            yield from self._shop.gatherer.explore()
            return
        yield from self.pursue(entity, None, lambda: False)
        yield from self._limbs.wait(8)
        yield from self.loot()

    def loot(self) -> Script:
        items = {entity.item for entity in self._world.entities() if entity.kind == "item"}
        for item in sorted(item for item in items if item and (item in _LOOT or item.endswith("wool"))):
            for drop in self._shop.gatherer.drops(item):
                yield from self._shop.gatherer.fetch(drop)
