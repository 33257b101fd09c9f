"""Converts a task to and from the Rules message, so that a client needs no task file.

The message holds enough to draw the world, to predict a move and to match a recipe.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from voxelgym.api.base_env import make_config
from voxelgym.content.content_set import ContentSet, content_with
from voxelgym.content.packs.reading import Pack
from voxelgym.content.packs.records import PackRecord, same_versions
from voxelgym.content.tables import Content, Ingredient, Recipe
from voxelgym.net.messages import (
    RECIPES,
    DimensionMazeRules,
    DimensionRules,
    GeneratorRules,
    MazeRules,
    PackRules,
    Rules,
)
from voxelgym.net.wire import ProtocolError
from voxelgym.saves.saved_map import SavedMap
from voxelgym.sim.worldgen.packing import pack_generator, settings_from_text
from voxelgym.state.mazes import Maze
from voxelgym.state.scenario import Range
from voxelgym.state.task import RuleParam, Task, Terrain
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.files.checks import fill
from voxelgym.tasks.files.loading import short_name
from voxelgym.tasks.files.mazes import MAZE_KEYS, check_maze_options, maze_section, read_maze


def _recipe_row(tables: Content, item: int) -> tuple[int, int, bool, list[int], list[int]]:
    recipe = tables.items[item].recipe
    parts = [recipe.ingredients[index] for index in range(len(recipe.ingredients))]
    ids = [id for part in parts for id in (part.item, part.last)]
    return item, recipe.count, recipe.needs_table, ids, [part.count for part in parts]


def changed_recipes(content: ContentSet, tables: bytes) -> np.ndarray:
    """Return a RECIPES row for each recipe of a `Content` struct that differs from the game's."""
    own = Content.from_buffer_copy(tables)
    changed = [
        item for item in content.Item if bytes(own.items[item].recipe) != bytes(content.tables.items[item].recipe)
    ]
    return np.array([_recipe_row(own, item) for item in changed], RECIPES.dtype)


def rules_message(config: EnvConfig, frame_seconds: float, counts_returns: bool) -> Rules:
    """Return the Rules message for a task. `counts_returns` says whether frames will carry a return."""
    task, content = Task.from_buffer_copy(config.file.task), config.content
    rules = Rules(
        task=short_name(config.file.id),
        players=config.players,
        terrain=Terrain[config.terrain.upper()],
        has_map=config.map is not None,
        map_seed=config.map.seed if config.map else 0,
        ticks_per_step=config.options.ticks_per_step,
        frame_seconds=frame_seconds,
        least_gravity=task.dials[RuleParam.GRAVITY].least,
        most_gravity=task.dials[RuleParam.GRAVITY].most,
        fov=config.options.fov,
        gamma=config.options.gamma,
        has_return=counts_returns and task.term_count > 0,
        recipes=changed_recipes(content, config.file.content),
    )
    names, digests = tuple(pack.name for pack in content.packs), tuple(pack.digest for pack in content.packs)
    if config.maze:
        section = maze_section(content, Maze.from_buffer_copy(config.maze))
        maze_kind = DimensionMazeRules if config.options.dimensions else MazeRules
        return maze_kind(**vars(rules), pack_names=names, pack_digests=digests, **section)
    if (settings := config.generator_settings.text) or config.options.dimensions:
        kind = DimensionRules if config.options.dimensions else GeneratorRules
        return kind(**vars(rules), pack_names=names, pack_digests=digests, settings=settings)
    return PackRules(**vars(rules), pack_names=names, pack_digests=digests) if content.packs else rules


def tables_with(content: ContentSet, recipes: np.ndarray) -> Content:
    """Return a copy of the game's tables with these RECIPES rows in place. Raises ProtocolError for an unknown item."""
    tables, items = Content.from_buffer_copy(content.tables), set(content.Item)
    for item, count, needs_table, ids, needs in recipes.tolist():
        parts = list(zip(ids[::2].tolist(), ids[1::2].tolist(), needs.tolist(), strict=True))
        if not {item, *(first for first, _, needed in parts if needed)} <= items:
            raise ProtocolError(f"The recipe for item {item} names an item that there is not.")
        tables.items[item].recipe = Recipe(count, needs_table)
        fill(tables.items[item].recipe.ingredients, (Ingredient(*part) for part in parts))
    return tables


def _maze_from(rules: MazeRules, content: ContentSet) -> bytes:
    """Return the packed maze of a message. Raises ProtocolError if a task file could not have it."""
    values = {key: getattr(rules, key) for key in MAZE_KEYS} | {"divided": bool(rules.divided)}
    section = {key: list(value) if isinstance(value, tuple) else value for key, value in values.items() if value != ()}
    try:
        check_maze_options(True, Terrain(rules.terrain).name.lower(), None)
        return bytes(read_maze(content, section))
    except ValueError as error:
        raise ProtocolError(f"The maze is not valid. {error}") from None


def config_from_rules(rules: Rules, packs: Sequence[Pack]) -> EnvConfig:
    """Return a client's env config: the Sandbox task with the server's terrain, options, gravity, recipes and packs.

    Raises ValueError, naming the pack, if one of the server's is not among the client's `packs`.
    """
    needed = map(PackRecord, rules.pack_names, rules.pack_digests) if isinstance(rules, PackRules) else ()
    name, content = Terrain(rules.terrain).name, content_with(same_versions("The server", needed, packs))
    try:
        settings = settings_from_text(rules.settings if isinstance(rules, GeneratorRules) else "")
        pack_generator(name.lower(), settings, content)
    except ValueError as error:
        raise ProtocolError(f"The generator's settings are not valid. {error}") from None
    terrain = SavedMap(name, rules.map_seed, {}, None, content, settings) if rules.has_map else name
    options = {"terrain": terrain, "num_agents": rules.players, "fov": rules.fov, "packs": content.packs}
    options |= settings._asdict() | {"dimensions": isinstance(rules, DimensionRules | DimensionMazeRules)}
    if options["dimensions"] and rules.terrain == Terrain.CLASSIC:
        raise ProtocolError("Classic terrain has no dimensions.")
    config = make_config("Sandbox", options | {"ticks_per_step": rules.ticks_per_step, "gamma": rules.gamma})
    task = Task.from_buffer_copy(config.file.task)
    task.dials[RuleParam.GRAVITY] = Range(rules.least_gravity, rules.most_gravity)
    file = dataclasses.replace(config.file, task=bytes(task), content=bytes(tables_with(content, rules.recipes)))
    if isinstance(rules, MazeRules):
        file = dataclasses.replace(file, arrays=file.arrays._replace(maze=_maze_from(rules, content)))
    return dataclasses.replace(config, file=file)
