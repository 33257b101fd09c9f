"""Reading and editing the contents of blocks: `ContainerView` for chests and furnaces, and the text of signs."""

from collections.abc import Sequence

from voxelgym.batch.batch import Batch
from voxelgym.batch.block_fill import containers_in
from voxelgym.batch.coordinates import Cell, describe_cell
from voxelgym.batch.entity_views import stack_as_tuple
from voxelgym.batch.locking import synchronized
from voxelgym.batch.view import View
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import lookup
from voxelgym.content.tables import Behaviour
from voxelgym.errors import check_int, is_sequence
from voxelgym.signals import defer_interrupts
from voxelgym.sim.blocks.containers import add_container, fill_dungeon_loot
from voxelgym.sim.items.stacks import top_up
from voxelgym.sim.items.storage import slot_accepts
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.state.container import CHEST_SLOTS, OUTPUT, SIGN_LINES, SIGN_WIDTH, Container, set_sign, sign_lines
from voxelgym.state.world import MAX_CONTAINERS, World


def _behaviour(content: ContentSet, world: World, cell: Cell, *wanted: Behaviour) -> Behaviour:
    """Return the behaviour of the block at a cell, or raise ValueError if it is none of `wanted`."""
    block = read_blocks(world, cell, (1, 1, 1)).item()
    if world.content.blocks[block].behaviour not in wanted:
        names = " or ".join(behaviour.name.lower() for behaviour in wanted)
        found = content.Block(block).name.lower()
        raise ValueError(f"There is no {names} at {describe_cell(cell)}: the block there is {found}.")
    return Behaviour(world.content.blocks[block].behaviour)


def _stored_record(world: World, cell: Cell) -> Container | None:
    """Return the world's container record for a cell, or None if it has none yet."""
    return next((world.containers[index] for index in containers_in(world, cell, (1, 1, 1))), None)


def _record_for_reading(world: World, cell: Cell) -> Container:
    """Return the cell's record or, if it has none, a temporary one with the block's initial contents."""
    if (record := _stored_record(world, cell)) is None:
        record = Container()
        fill_dungeon_loot(world, record, *cell)
    return record


def _record_for_writing(world: World, cell: Cell, behaviour: Behaviour) -> Container:
    """Return the cell's record, adding one to the world if needed. It uses none of the world's work budget."""
    if (record := _stored_record(world, cell)) is not None:
        return record
    if world.state.container_count == MAX_CONTAINERS:
        raise ValueError(f"A world holds {MAX_CONTAINERS:,} containers, and this one is full.")
    effort = world.state.effort
    index = add_container(world, *cell, behaviour)
    world.state.effort = effort
    return world.containers[index]


def read_sign(content: ContentSet, world: World, cell: Cell) -> tuple[str, ...]:
    """Return the lines of the sign at a cell."""
    _behaviour(content, world, cell, Behaviour.SIGN)
    return sign_lines(_record_for_reading(world, cell))


def write_sign(content: ContentSet, world: World, cell: Cell, lines: Sequence[str]) -> None:
    """Validate the lines, and set them as the text of the sign at a cell."""
    if not is_sequence(lines) or len(lines) > SIGN_LINES:
        raise ValueError(f"A sign takes a list of up to {SIGN_LINES} lines, not {lines!r}.")
    for line in lines:
        if not isinstance(line, str) or len(line) > SIGN_WIDTH or set(line) & set("\0\r\n"):
            raise ValueError(f"A line of a sign is text of up to {SIGN_WIDTH} characters with no break, not {line!r}.")
    set_sign(_record_for_writing(world, cell, _behaviour(content, world, cell, Behaviour.SIGN)), lines)


@synchronized
class ContainerView(View):
    """A live view of a chest or a furnace, from `world.container(x, y, z)`.

    It refers to a position. Using it raises ValueError while the block there is neither a chest nor a furnace.
    """

    __slots__ = ("_cell",)

    def __init__(self, batch: Batch, index: int, cell: Cell) -> None:
        super().__init__(batch, index)
        self._cell = cell
        self._behaviour()

    def _behaviour(self) -> Behaviour:
        return _behaviour(self._content, self._world, self._cell, Behaviour.CHEST, Behaviour.FURNACE)

    @property
    def _record(self) -> Container:
        self._behaviour()
        return _record_for_reading(self._world, self._cell)

    def _open(self) -> None:
        """Make sure that the container has a record in the world, before it is changed."""
        _record_for_writing(self._world, self._cell, self._behaviour())
        self._make_room()

    def _accepts(self, slot: int, item: int) -> bool:
        return slot_accepts(self._world, self._behaviour(), slot, item)

    @property
    def kind(self) -> str:
        """Either "chest" or "furnace"."""
        return self._behaviour().name.lower()

    @property
    def slots(self) -> tuple[tuple[str, int, int] | None, ...]:
        """`(item, count, wear)` or None for each slot: a chest's 27, or a furnace's input, fuel and output."""
        slots = self._record.slots
        return tuple(
            stack_as_tuple(self._content, slots[slot])
            for slot in range(CHEST_SLOTS if self.kind == "chest" else OUTPUT + 1)
        )

    @property
    def burn_ticks(self) -> int:
        """The ticks for which a furnace's current fuel will go on burning."""
        return self._record.burn_ticks

    @property
    def cook_ticks(self) -> int:
        """The ticks that a furnace has spent on its current item, which takes 200."""
        return self._record.cook_ticks

    def count(self, item: str | int) -> int:
        """Count an item in the container.

        Args:
            item: An item's name or id.

        Returns:
            The total over all slots.

        Raises:
            ValueError: The item is unknown, or the container is gone.
        """
        name = lookup(self._content.Item, item).name.lower()
        return sum(stack[1] for stack in self.slots if stack and stack[0] == name)

    @defer_interrupts
    def put(self, item: str | int, count: int = 1) -> int:
        """Add items to the slots that accept them, filling stacks of the same item first.

        Args:
            item: An item's name or id.
            count: How many to add.

        Returns:
            How many fitted.

        Raises:
            ValueError: An argument is invalid, the container is gone, or the world can store no more containers.
        """
        found, wanted = lookup(self._content.Item, item), check_int("count", count, 0, 2**31 - 1)
        self._open()
        world, behaviour, slots, left = self._world, self._behaviour(), self._record.slots, wanted
        for slot in sorted(range(CHEST_SLOTS), key=lambda slot: slots[slot].item != found):
            if slot_accepts(world, behaviour, slot, found):
                left -= top_up(world, slots[slot], found, left, 0)
        return wanted - left

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ContainerView) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[object, ...]:
        return self._batch, self._index, self._cell
