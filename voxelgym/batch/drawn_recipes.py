"""The recipes that a task with a [shuffle] section has in one episode, for the host."""

import functools

from voxelgym.content.tables import Content
from voxelgym.sim.items.shuffling import drawn_ingredient, recipe_source
from voxelgym.state.shuffle import Shuffle
from voxelgym.tasks.files.task import TaskFile


@functools.lru_cache(32)
def hidden_items(section: bytes) -> tuple[int, ...]:
    """Return the ids of the items whose recipes are shuffled, given a task's array `shuffle`."""
    flags = Shuffle.from_buffer_copy(section).is_hidden if section else ()
    return tuple(item for item in range(len(flags)) if flags[item])


def episode_tables(file: TaskFile, seed: int) -> bytes:
    """Return a task's `Content` struct with the recipes of the episode of this seed."""
    return _drawn(file.content, file.arrays.shuffle, seed % 2**64) if file.arrays.shuffle else file.content


@functools.lru_cache(8)
def _drawn(content: bytes, section: bytes, seed: int) -> bytes:
    shuffle, usual, tables = Shuffle.from_buffer_copy(section), *(Content.from_buffer_copy(content) for _ in range(2))
    for item in hidden_items(section):
        source, recipe = usual.items[recipe_source(shuffle, seed, item)].recipe, tables.items[item].recipe
        recipe.needs_table = source.needs_table
        for index in range(len(recipe.ingredients)):
            part, drawn = source.ingredients[index], recipe.ingredients[index]
            (drawn.item, drawn.last), drawn.count = drawn_ingredient(shuffle, seed, part), part.count
    return bytes(tables)
