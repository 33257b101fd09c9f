"""Check the kind and the item of an entity that a user or a task file asks to spawn."""

from typing import Any

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Item, Kind, lookup


def check_kind_exists(content: ContentSet, kind: int, has_dimensions: bool) -> None:
    """Raise ValueError for a kind whose rules need dimensions, unless the world has them."""
    if content.tables.kinds[kind].dimensional and not has_dimensions:
        raise ValueError(
            f"The {content.Kind(kind).name.lower()} exists only in a world with dimensions: use Sandbox-v1, or the "
            "option dimensions=True."
        )


def check_spawn_item(content: ContentSet, kind: Any, item: str | int | None) -> int | None:
    """Return the id of the item that a new entity of this Kind is to be or carry, or None if none was given.

    Raises ValueError if the kind is a player, if a dropped item has no `item`, or if the kind cannot have that item.
    """
    if kind == Kind.PLAYER:
        raise ValueError("Players cannot be spawned: a world starts with its players.")
    if item is None:
        if kind == Kind.ITEM:
            raise ValueError('A dropped item needs item=, as in spawn("item", pos, item="log").')
        return None
    found, carries = lookup(content.Item, item), content.tables.kinds[kind].carries
    if kind == Kind.FALLING_BLOCK and content.tables.items[found].block != found:
        raise ValueError(f"A falling block must be a block, and {item!r} is not.")
    allowed = [carries.tickets[index] for index in range(carries.count)] + [Item.SADDLE] * (kind == Kind.PIG)
    if kind not in (Kind.ITEM, Kind.FALLING_BLOCK) and found not in allowed:
        raise ValueError(
            f"item={item!r} does not go with a {kind.name.lower()}. It is for an item, a falling_block, a sheep's wool "
            "or a pig's saddle."
        )
    return found
