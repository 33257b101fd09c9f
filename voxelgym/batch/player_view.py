"""The live view of a player."""

from collections import Counter
from collections.abc import Sequence

from voxelgym.batch.batch import Batch
from voxelgym.batch.container_view import ContainerView, write_sign
from voxelgym.batch.entity_views import BodyView, EntityView, described, field
from voxelgym.batch.locking import synchronized
from voxelgym.batch.places import Cell, checked_cell
from voxelgym.content.ids import Item, Kind, lookup
from voxelgym.content.packing import content
from voxelgym.content.recipes import formulas_in, match
from voxelgym.errors import check_bool, check_float, check_int, check_sequence, is_sequence
from voxelgym.signals import uninterruptible
from voxelgym.sim.body.armour import armour_points
from voxelgym.sim.body.experience import level_of
from voxelgym.sim.events import gain, has_reached_limit
from voxelgym.sim.items import inventory
from voxelgym.sim.items.aiming import BLOCK_REACH, gap_to_block
from voxelgym.sim.items.crafting import comes_back, hand_over_crafted, has_table
from voxelgym.sim.items.stacks import shrink, swap, top_up
from voxelgym.sim.items.storage import note_taken
from voxelgym.state.entity import HOTBAR_SLOTS, MAX_FOOD, Entity, Player, Stack
from voxelgym.state.task import INVENTORY_SLOTS

Grid = Sequence[Sequence[str | int | None]]
Slot = int | tuple[Sequence[int], int]  # one of the player's, or a container's place and one of its slots


def _grid_ids(grid: Grid) -> list[list[int]]:
    rows = [row for row in grid if is_sequence(row)] if is_sequence(grid) and len(grid) <= 3 else []
    if not 1 <= len(rows) <= 3 or len(rows) != len(grid) or {len(row) for row in rows} not in ({1}, {2}, {3}):
        raise ValueError(f"A grid is up to 3 equal rows of up to 3 items or None, not {grid!r}.")
    return [[0 if cell is None else int(lookup(Item, cell)) for cell in row] for row in rows]


@synchronized
class PlayerView(BodyView):
    """One player. It stays valid from one episode to the next."""

    __slots__ = ("_number",)

    def __init__(self, batch: Batch, index: int, player: int) -> None:
        super().__init__(batch, index, Kind.PLAYER)
        self._number = player

    @property
    def _body(self) -> Entity:
        return self._world.entities[self._number]

    @property
    def _player(self) -> Player:
        return self._world.players[self._number]

    food = field("_player", "food", lambda value: check_int("food", value, 0, MAX_FOOD), "0 to 20.")
    saturation = field("_player", "saturation", lambda value: check_float("saturation", value, 0, MAX_FOOD), "0 to 20.")
    exhaustion = field(
        "_player", "exhaustion", lambda value: check_float("exhaustion", value, 0, 40), "4 costs a point."
    )
    xp = field("_player", "xp", lambda value: check_int("xp", value, 0, 2**30), "Points of experience in all.")
    selected = field(
        "_player", "selected", lambda value: check_int("selected", value, 0, HOTBAR_SLOTS - 1), "The hand's slot."
    )
    flying = field(
        "_body", "flying", lambda value: check_bool("flying", value), "No gravity: jump rises and sneak sinks."
    )

    @property
    def level(self) -> int:
        return level_of(self._player.xp)

    @property
    def armour(self) -> int:
        """Points, from 0 to 20."""
        return armour_points(self._world, self._player)

    @property
    def asleep(self) -> bool:
        return self._player.sleep_ticks > 0

    @property
    def vehicle(self) -> EntityView | None:
        """What the player rides."""
        link = self._body.vehicle
        return EntityView(self._batch, self._index, self._world.entities[link - 1]) if link else None

    @property
    def team(self) -> int:
        return self._player.team

    @property
    def achievements(self) -> list[str]:
        """The names of those that it has in this episode."""
        terms, progress = self._world.task.terms, self._player.score.progress
        names = self._batch.setup_of(self._index).file.achievement_names
        return [name for place, name in enumerate(names) if has_reached_limit(terms[place], progress[place])]

    @property
    def succeeded(self) -> bool:
        return self._player.score.succeeded

    @property
    def respawn_point(self) -> Cell:
        """The bed that the player last slept in, or where it started."""
        home = self._player.bed if self._player.has_bed else self._player.start
        return home.x, home.y, home.z

    @property
    def slots(self) -> tuple[tuple[str, int, int] | None, ...]:
        """(item, count, wear) or None for each slot: 9 of hotbar, 27 more, and 4 of armour."""
        slots = self._player.slots
        return tuple(described(slots[slot]) for slot in range(len(slots)))

    @property
    def held(self) -> tuple[str, int, int] | None:
        """The slot that is in the hand."""
        return described(inventory.held(self._player))

    @uninterruptible
    def give(self, item: str | int, count: int = 1) -> int:
        """Adds items, which count towards rewards as if picked up. Returns how many fitted."""
        found, count = lookup(Item, item), check_int("count", count, 0, 2**31 - 1)
        return inventory.give(self._world, self._player, found, min(count, 64 * INVENTORY_SLOTS), 0)

    def count(self, item: str | int) -> int:
        return inventory.count_of(self._player, lookup(Item, item))

    @uninterruptible
    def equip(self, item: str | int) -> None:
        """Takes an item of the inventory into the hand."""
        found = lookup(Item, item)
        if not self.count(found):
            raise ValueError(f"The player has no {found.name.lower()} to equip: give one first.")
        inventory.equip(self._player, found)

    def match_recipe(self, grid: Grid) -> tuple[str, int] | None:
        """What a crafting grid makes, and how many. It is rows from the top, with None for an empty cell."""
        formulas = formulas_in(self._world.content)
        item = match(_grid_ids(grid), formulas)
        return None if item is None else (Item(item).name.lower(), formulas[item].count)

    @uninterruptible
    def craft(self, grid: Grid) -> tuple[str, int]:
        """Crafts a grid once, from the inventory. One that is larger than 2 x 2 needs a crafting table within reach."""
        ids, made = _grid_ids(grid), self.match_recipe(grid)
        if made is None:
            raise ValueError(f"No recipe matches {grid!r}.")
        result = lookup(Item, made[0])
        product = self._world.content.items[result]
        if (max(len(ids), len(ids[0])) > 2 or product.recipe.needs_table) and not has_table(self._world, self._number):
            raise ValueError("A grid larger than 2 x 2, or this recipe, needs a crafting table within reach.")
        needed = Counter(item for row in ids for item in row if item)
        for item, count in needed.items():
            if self.count(item) < count:
                raise ValueError(f"The grid needs {count} {Item(item).name.lower()}, and there are {self.count(item)}.")
        for item, count in needed.items():
            inventory.consume(self._player, item, item, count, comes_back(product, item))
        hand_over_crafted(self._world, self._number, result, made[1])
        self._make_room()
        return made

    @uninterruptible
    def move(self, source: Slot, target: Slot, count: int | None = None) -> int:
        """Moves a stack, or part of one, and returns how many moved. A whole stack swaps with one of another item.

        A slot is a number as in `slots`, or `((x, y, z), number)` for one of a chest or furnace within reach.
        """
        (owner, first), (other, second) = self._slot(source), self._slot(target)
        most = 64 if count is None else check_int("count", count, 1, 64)
        for container in filter(None, (owner, other)):  # only now, so that bad input changes nothing
            container._open()
        start, end = self._stack(owner, first), self._stack(other, second)
        item, swapped, before = start.item, end.item, (start.count, end.count)
        if item == 0 or (owner, first) == (other, second) or not self._accepts(other, second, item):
            return 0
        if swapped in (0, item):
            moved = top_up(self._world, end, item, min(most, start.count), start.wear)
            shrink(start, moved)
        elif most >= start.count and self._accepts(owner, first, swapped):
            swap(start, end)
            moved = before[0]
            self._account(swapped, before[1] * ((owner is None) - (other is None)))
        else:
            return 0
        self._account(item, moved * ((other is None) - (owner is None)))
        if owner is not None:
            note_taken(self._world, self._player, owner._record, first, item, moved)
        return moved

    def _account(self, item: int, change: int) -> None:
        """What is put into a container is owed, so that taking it out again earns nothing."""
        self._player.owed[item] -= min(change, 0)
        gain(self._world, self._player, item, max(change, 0))

    @uninterruptible
    def write_sign(self, pos: Sequence[int], lines: Sequence[str]) -> None:
        """Sets the text of a sign within reach: up to 4 lines of up to 15 characters."""
        write_sign(self._world, self._within_reach(pos), lines)
        self._make_room()

    def _within_reach(self, pos: Sequence[int]) -> Cell:
        cell = checked_cell("The place", pos)
        if gap_to_block(self._world, self._number, *cell) > BLOCK_REACH:
            raise ValueError(f"{cell} is more than {BLOCK_REACH} blocks from the player's eyes.")
        return cell

    def _slot(self, slot: Slot) -> tuple[ContainerView | None, int]:
        if not is_sequence(slot):
            return None, check_int("A player's slot", slot, 0, len(self._player.slots) - 1)
        pos, number = check_sequence("A container's slot", slot, "(x, y, z)", "number")
        container = ContainerView(self._batch, self._index, self._within_reach(pos))
        number = check_int(f"A slot of a {container.kind}", number, 0, len(container.slots) - 1)
        return container, number

    def _stack(self, container: ContainerView | None, slot: int) -> Stack:
        return (container._record if container else self._player).slots[slot]

    def _accepts(self, container: ContainerView | None, slot: int, item: int) -> bool:
        if container:
            return container._accepts(slot, item)
        return slot < INVENTORY_SLOTS or content().items[item].worn == 1 + slot - INVENTORY_SLOTS
