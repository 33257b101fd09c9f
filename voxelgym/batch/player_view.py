"""`PlayerView`: reading and editing a player's state and inventory, and the actions of the inventory screens."""

from collections import Counter
from collections.abc import Sequence

from voxelgym.batch.batch import Batch
from voxelgym.batch.container_view import ContainerView, write_sign
from voxelgym.batch.coordinates import Cell, checked_cell, local_cell
from voxelgym.batch.drawn_recipes import episode_tables
from voxelgym.batch.entity_views import BodyView, EntityView, field_property, stack_as_tuple
from voxelgym.batch.goal_view import Caption, GoalClause, caption_of, clauses_of, instruction_of
from voxelgym.batch.locking import synchronized
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Kind, lookup
from voxelgym.content.recipes import match, recipes_in, second_recipes
from voxelgym.content.tables import Content
from voxelgym.errors import check_bool, check_float, check_int, check_sequence, is_sequence
from voxelgym.signals import defer_interrupts
from voxelgym.sim.body.armour import armour_points
from voxelgym.sim.body.experience import level_of
from voxelgym.sim.events import has_reached_limit, record_collected
from voxelgym.sim.items import inventory
from voxelgym.sim.items.aiming import BLOCK_REACH, distance_to_block
from voxelgym.sim.items.crafting import give_crafted, has_crafting_table, is_recoverable
from voxelgym.sim.items.shuffling import is_hidden
from voxelgym.sim.items.stacks import shrink, swap, top_up
from voxelgym.sim.items.storage import record_taken
from voxelgym.state.entity import HOTBAR_SLOTS, MAX_FOOD, Entity, Player, Stack
from voxelgym.state.task import INVENTORY_SLOTS

Grid = Sequence[Sequence[str | int | None]]
Slot = int | tuple[Sequence[int], int]  # one of the player's, or a container's cell and one of its slots


def _grid_ids(content: ContentSet, grid: Grid) -> list[list[int]]:
    """Validate a crafting grid, and return its item ids, with 0 for an empty cell."""
    rows = [row for row in grid if is_sequence(row)] if is_sequence(grid) and len(grid) <= 3 else []
    if not 1 <= len(rows) <= 3 or len(rows) != len(grid) or {len(row) for row in rows} not in ({1}, {2}, {3}):
        raise ValueError(f"A grid is up to 3 equal rows of up to 3 items or None, not {grid!r}.")
    return [[0 if cell is None else int(lookup(content.Item, cell)) for cell in row] for row in rows]


@synchronized
class PlayerView(BodyView):
    """A live view of one player, from `world.players[i]`. It stays valid from one episode to the next.

    Setting a property to a value outside its range raises ValueError.
    """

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

    food = field_property(
        "_player",
        "food",
        lambda value: check_int("food", value, 0, MAX_FOOD),
        "The food level, from 0 (starving) to 20. Settable.",
    )
    saturation = field_property(
        "_player",
        "saturation",
        lambda value: check_float("saturation", value, 0, MAX_FOOD),
        "The reserve that is used up before `food`, from 0 to 20. Settable.",
    )
    exhaustion = field_property(
        "_player",
        "exhaustion",
        lambda value: check_float("exhaustion", value, 0, 40),
        "Effort spent, from 0 to 40. Each 4 use up a point of saturation, or else of food. Settable.",
    )
    xp = field_property(
        "_player", "xp", lambda value: check_int("xp", value, 0, 2**30), "The total experience points. Settable."
    )
    selected = field_property(
        "_player",
        "selected",
        lambda value: check_int("selected", value, 0, HOTBAR_SLOTS - 1),
        "The hotbar slot that is in the hand, from 0 to 8. Settable.",
    )
    flying = field_property(
        "_body",
        "flying",
        lambda value: check_bool("flying", value),
        "Whether gravity is off, so that jump rises and sneak sinks. Settable.",
    )

    @property
    def level(self) -> int:
        """The experience level that `xp` amounts to."""
        return level_of(self._player.xp)

    @property
    def armour(self) -> int:
        """The armour points of what the player wears, from 0 to 20."""
        return armour_points(self._world, self._player)

    @property
    def asleep(self) -> bool:
        """Whether the player is sleeping in a bed."""
        return self._player.sleep_ticks > 0

    @property
    def vehicle(self) -> EntityView | None:
        """The entity that the player is riding, or None."""
        link = self._body.vehicle
        return EntityView(self._batch, self._index, self._world.entities[link - 1]) if link else None

    @property
    def team(self) -> int:
        """The number of the player's team, from 0."""
        return self._player.team

    @property
    def achievements(self) -> list[str]:
        """The names of the achievements that the player has earned in this episode."""
        terms, progress = self._world.task.terms, self._player.score.progress
        names = self._batch.config_of(self._index).file.achievement_names
        return [name for place, name in enumerate(names) if has_reached_limit(terms[place], progress[place])]

    @property
    def instruction(self) -> str:
        """What the player is to do, in English: a sentence made from its goal by templates, or the task's own."""
        return instruction_of(self._batch.config_of(self._index).file, self._world.goals[self._number])

    @property
    def clauses(self) -> tuple[GoalClause, ...]:
        """The parts of the player's goal, with their progress. It is empty in a task that sets no goals."""
        return clauses_of(self._content, self._world.goals[self._number])

    @property
    def _caption(self) -> Caption:
        return caption_of(self._batch.config_of(self._index).file, self._world.goals[self._number])

    @property
    def succeeded(self) -> bool:
        """Whether the player has met the task's success condition in this episode."""
        return self._player.score.succeeded

    @property
    def respawn_point(self) -> Cell:
        """The (x, y, z) in the overworld of the bed that the player last slept in, or else of its spawn point."""
        home = self._player.bed if self._player.has_bed else self._player.start
        return home.x, home.y, home.z

    @property
    def slots(self) -> tuple[tuple[str, int, int] | None, ...]:
        """`(item, count, wear)` or None for each of the 40 slots: 9 of hotbar, 27 of storage, and then 4 of armour."""
        slots = self._player.slots
        return tuple(stack_as_tuple(self._content, slots[slot]) for slot in range(len(slots)))

    @property
    def held(self) -> tuple[str, int, int] | None:
        """`(item, count, wear)` of the selected hotbar slot, or None if the hand is empty."""
        return stack_as_tuple(self._content, inventory.held_stack(self._player))

    @defer_interrupts
    def give(self, item: str | int, count: int = 1) -> int:
        """Add items to the inventory. They count towards rewards, as if they had been picked up.

        Args:
            item: An item's name or id.
            count: How many to add.

        Returns:
            How many fitted.

        Raises:
            ValueError: The item is unknown, or `count` is not an integer of at least 0.
        """
        found, count = lookup(self._content.Item, item), check_int("count", count, 0, 2**31 - 1)
        return inventory.give(self._world, self._player, found, min(count, 64 * INVENTORY_SLOTS), 0)

    def count(self, item: str | int) -> int:
        """Count an item in the inventory.

        Args:
            item: An item's name or id.

        Returns:
            How many the player carries.

        Raises:
            ValueError: The item is unknown.
        """
        return inventory.count_of(self._player, lookup(self._content.Item, item))

    @defer_interrupts
    def equip(self, item: str | int) -> None:
        """Put an item from the inventory in the player's hand.

        Args:
            item: An item's name or id.

        Raises:
            ValueError: The item is unknown, or the player has none.
        """
        found = lookup(self._content.Item, item)
        if not self.count(found):
            raise ValueError(f"The player has no {found.name.lower()} to equip: give one first.")
        inventory.equip(self._player, found)

    @property
    def _episode_tables(self) -> Content:
        """The task's content tables, with the recipes that this episode has drawn."""
        if not len((world := self._world).task.shuffle):
            return world.content
        return Content.from_buffer_copy(episode_tables(self._batch.config_of(self._index).file, world.state.seed))

    def match_recipe(self, grid: Grid) -> tuple[str, int] | None:
        """Look up what a crafting grid would make. Nothing changes.

        Args:
            grid: Up to 3 rows from the top, of equal length up to 3. A cell is an item's name or id, or None.

        Returns:
            `(item, count)`, or None if no recipe matches. A shuffled recipe matches only if the player has all that
            the grid names, so that it must still be found by trying.

        Raises:
            ValueError: The grid has a bad shape or an unknown item.
        """
        tables = self._episode_tables
        formulas = recipes_in(tables, self._content.definitions.recipes)
        ids = _grid_ids(self._content, grid)
        needed = Counter(item for row in ids for item in row if item)
        if len(self._world.task.shuffle) and any(self.count(item) < count for item, count in needed.items()):
            formulas = {item: formula for item, formula in formulas.items() if not is_hidden(self._world, item)}
        if (item := match(ids, formulas)) is None and self._world.task.dimensions:
            seconds = (pair for pair in second_recipes().items() if pair[0] in formulas)
            formulas = {item: formula for item, formula in seconds if tables.items[item].recipe.has_second}
            item = match(ids, formulas)
        if item is None or (self._episode_tables.items[item].recipe.dimensional and not self._world.task.dimensions):
            return None
        return (self._content.item_names[item], formulas[item].count)

    @defer_interrupts
    def craft(self, grid: Grid) -> tuple[str, int]:
        """Craft a grid's recipe once, with ingredients from the inventory.

        Args:
            grid: As for `match_recipe`. One larger than 2 x 2 needs a crafting table within reach.

        Returns:
            `(item, count)` of what was made.

        Raises:
            ValueError: No recipe matches, an ingredient is lacking, or a crafting table is needed and out of reach.
        """
        ids, made = _grid_ids(self._content, grid), self.match_recipe(grid)
        if made is None:
            raise ValueError(f"No recipe matches {grid!r}.")
        result = lookup(self._content.Item, made[0])
        product = self._episode_tables.items[result]
        if (max(len(ids), len(ids[0])) > 2 or product.recipe.needs_table) and not has_crafting_table(
            self._world, self._number
        ):
            raise ValueError("A grid larger than 2 x 2, or this recipe, needs a crafting table within reach.")
        needed = Counter(item for row in ids for item in row if item)
        for item, count in needed.items():
            if self.count(item) < count:
                name = self._content.item_names[item]
                raise ValueError(f"The grid needs {count} {name}, and there are {self.count(item)}.")
        for item, count in needed.items():
            inventory.consume(self._player, item, item, count, is_recoverable(product, item))
        give_crafted(self._world, self._number, result, made[1])
        self._make_room()
        return made

    @defer_interrupts
    def move(self, source: Slot, target: Slot, count: int | None = None) -> int:
        """Move a stack, or part of one, between slots. A whole stack swaps with a stack of another item.

        Args:
            source: The slot to take from: an index into `slots`, or `((x, y, z), index)` for a slot of a chest or
                furnace within reach.
            target: The slot to put in, in the same form.
            count: The most items to move, from 1 to 64, or None for the whole stack.

        Returns:
            How many moved. It is 0 if the source is empty, or the target does not accept the item.

        Raises:
            ValueError: A slot or `count` is invalid, or a container is missing or out of reach.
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
            self._record_transfer(swapped, before[1] * ((owner is None) - (other is None)))
        else:
            return 0
        self._record_transfer(item, moved * ((other is None) - (owner is None)))
        if owner is not None:
            record_taken(self._world, self._player, owner._record, first, item, moved)
        return moved

    def _record_transfer(self, item: int, change: int) -> None:
        """Record items gained from a container or, if negative, stored in one. Taking them back earns no reward."""
        self._player.owed[item] -= min(change, 0)
        record_collected(self._world, self._player, item, max(change, 0))

    @defer_interrupts
    def write_sign(self, pos: Sequence[int], lines: Sequence[str]) -> None:
        """Set the text of a sign within the player's reach.

        Args:
            pos: The sign's (x, y, z) cell.
            lines: Up to 4 strings, each of up to 15 characters with no line break.

        Raises:
            ValueError: There is no sign there, it is out of reach, or the text does not fit.
        """
        write_sign(self._content, self._world, self._within_reach(pos), lines)
        self._make_room()

    def _within_reach(self, pos: Sequence[int]) -> Cell:
        cell = checked_cell("The place", pos, dimension=self._dimension(self.dimension))
        if distance_to_block(self._world, self._number, *cell) > BLOCK_REACH:
            raise ValueError(f"{local_cell(cell)} is more than {BLOCK_REACH} blocks from the player's eyes.")
        return cell

    def _slot(self, slot: Slot) -> tuple[ContainerView | None, int]:
        """Validate a slot, and return its container (None for the player's own) and its index."""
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
        return slot < INVENTORY_SLOTS or self._content.tables.items[item].worn == 1 + slot - INVENTORY_SLOTS
