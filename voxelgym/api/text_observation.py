"""The text sensor (obs="text"): describes in words what a player sees and can do, for language models."""

import itertools
import math
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from voxelgym.api.action_failures import last_failure
from voxelgym.api.shared_text import SharedText
from voxelgym.batch.batch import Batch
from voxelgym.batch.drawn_recipes import hidden_items
from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.world_view import WorldView
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import PACK_BLOCKS, Kind
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.registry import FIELDS, TEXT_SOURCES
from voxelgym.sim.angles import facing_quarter
from voxelgym.sim.entities.pool import eye_y
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import World
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.options import Options

_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " \n"
_MAX_DESCRIPTION = 16_384  # characters, not counting the list of actions
_MAX_VISIBLE, _MAX_STACKS = 16, 40
# The (radius, height) in blocks within which each kind is drawn. They allow for an item spinning and bobbing.
_DRAWN_SIZES = {Kind.ITEM: (0.27, 0.66), Kind.FALLING_BLOCK: (0.52, 1.0)}
_DIMENSIONS = {"overworld": "the overworld", "nether": "the Nether", "end": "the End"}
_FACINGS = ("+z", "-x", "-z", "+x")


def text_space(config: EnvConfig) -> spaces.Text:
    """Return a Text space that is long enough for any description in this task."""
    description = _MAX_DESCRIPTION * (2 if config.content.packs else 1)  # they add names, which may be long
    return SharedText(description + sum(len(name) + 2 for name in config.action_names), charset=_CHARACTERS)


def _name(names: Any, id: float) -> str:
    return str(names(int(id)).name.lower())


def _turn(degrees: float, more: str, less: str) -> list[str]:
    """Return a list with the words for a turn, or an empty list if it is under 3 degrees."""
    return [f"{abs(degrees):.0f} degrees {more if degrees > 0 else less}"] if abs(degrees) >= 3 else []


class _Camera:
    """Converts pixels of a player's depth image to positions, and to the turns that aim at them."""

    def __init__(self, config: EnvConfig, depth: np.ndarray, pitch: float) -> None:
        self._depth, self._pitch = depth, pitch
        self._pixel = 2 * math.tan(math.radians(config.options.fov / 2)) / len(depth)

    def _rays(self, rows: Any, columns: Any) -> tuple[Any, Any, Any]:
        """Return the right, down and forward components of each pixel's ray, with forward being horizontal."""
        (height, width), pitch = self._depth.shape, math.radians(self._pitch)
        right, down = (columns + 0.5 - width / 2) * self._pixel, (rows + 0.5 - height / 2) * self._pixel
        return right, math.sin(pitch) + down * math.cos(pitch), math.cos(pitch) - down * math.sin(pitch)

    def offsets(self, rows: np.ndarray, columns: np.ndarray, yaw: float) -> np.ndarray:
        """Return the world (x, y, z) offset from the eyes to what each pixel shows, with shape (pixels, 3)."""
        right, below, ahead = self._rays(rows, columns)
        sine, cosine = math.sin(math.radians(yaw)), math.cos(math.radians(yaw))
        rays = np.stack([-right * cosine - ahead * sine, -below, ahead * cosine - right * sine], axis=1)
        return np.asarray(rays * (self._depth[rows, columns] / np.linalg.norm(rays, axis=1))[:, None])

    def describe(self, name: str, rows: np.ndarray, columns: np.ndarray) -> tuple[float, str]:
        """Return the distance to an object's nearest pixel, and a line with that and the turns that aim at it."""
        depths = self._depth[rows, columns]
        nearest = depths.min()
        rows, columns = rows[depths <= nearest + 0.5], columns[depths <= nearest + 0.5]
        middle = np.argmin(np.hypot(rows - rows.mean(), columns - columns.mean()))
        right, below, ahead = self._rays(rows[middle], columns[middle])
        turns = _turn(math.degrees(math.atan2(right, ahead)), "right", "left")
        turns += _turn(math.degrees(math.atan2(below, math.hypot(ahead, right))) - self._pitch, "down", "up")
        return nearest, f"- {name}: {nearest:.1f} blocks, {' and '.join(turns) or 'straight ahead'}"


def _visible_stacks(
    content: ContentSet, world: World, index: int, camera: _Camera, labels: np.ndarray, kind: Kind
) -> Iterator[tuple[float, str]]:
    """Yield the distance and line of the nearest dropped stack or falling block of each item in view.

    All entities of a kind share one segmentation label, so pixels are matched to entities by position.
    """
    rows, columns = np.nonzero(labels == ENTITY_LABELS + kind)
    if not len(rows):
        return
    body, entities = world.entities[index], world.entities.numpy()[: world.state.entity_end]
    eye, (radius, height) = (body.x, eye_y(world, body), body.z), _DRAWN_SIZES[kind]
    points = camera.offsets(rows, columns, body.yaw) + eye
    found = defaultdict[int, list[tuple[float, int, np.ndarray]]](list)
    for entity in entities[entities["kind"] == kind]:
        middle = entity["x"], entity["y"] + height / 2, entity["z"]
        if (own := (np.abs(points - middle) <= (radius, height / 2 + 0.02, radius)).all(1)).any():
            found[int(entity["stack"]["item"])].append((math.dist(middle, eye), int(entity["stack"]["count"]), own))
    for item, stacks in found.items():
        _, count, own = min(stacks, key=lambda stack: stack[0])
        others = sum(stack[1] for stack in stacks) - count
        what = (
            f"{count} " * (kind == Kind.ITEM)
            + _name(content.Item, item)
            + f", and {others} more in view" * (others > 0)
        )
        yield camera.describe(f"{kind.name.lower()} ({what})", rows[own], columns[own])


def _visible_lines(batch: Batch, index: int, labels: np.ndarray, depth: np.ndarray) -> list[str]:
    """Return a line for the nearest instance of each thing in view: entities first, and then blocks."""
    world, content = batch.on_host(0)[0], batch.config.content
    camera, things = _Camera(batch.config, depth, world.entities[index].pitch), []
    for label in np.unique(labels[labels > 0]).tolist():
        if label - ENTITY_LABELS not in _DRAWN_SIZES:
            is_block = label < ENTITY_LABELS or label in PACK_BLOCKS
            name = _name(content.Block, label) if is_block else _name(content.Kind, label - ENTITY_LABELS)
            things.append((is_block, *camera.describe(name, *np.nonzero(labels == label))))
    stacks = [
        (False, *entry)
        for kind in _DRAWN_SIZES
        for entry in _visible_stacks(content, world, index, camera, labels, kind)
    ]
    return [line for _, _, line in sorted(sorted(things)[:_MAX_VISIBLE] + sorted(stacks)[:_MAX_STACKS])]


def _status_lines(player: PlayerView, vitals: Mapping[str, float], options: Options) -> Iterator[str]:
    states = [name.replace("_", " ") for name in ("on_fire", "eating", "asleep", "riding") if vitals[name]]
    states += ["drawing a bow"] * (vitals["bow_draw"] > 0) + [f"air {vitals['air']:.0%}"] * (vitals["air"] < 1)
    yield (
        ", ".join([f"Health {player.health:.3g}/20", f"food {player.food}/20", f"armour {player.armour}", *states])
        + "."
    )
    x, y, z = player.pos
    light = "day" if vitals["daylight"] > 0.9 else "night" if vitals["daylight"] < 0.1 else "twilight"
    facing = _FACINGS[facing_quarter(player.yaw) & 3]
    look = "".join(f", looking {turn}" for turn in _turn(player.pitch, "down", "up"))
    where = f"At x {x:.1f}, y {y:.1f}, z {z:.1f}, facing {facing} (yaw {player.yaw:.0f})"
    sentences = [f"{where if options.gps else 'Position unknown'}{look}."]
    sentences += [f"You are in {_DIMENSIONS[player.dimension]}."] * options.dimensions
    yield " ".join(sentences + [f"It is {light}."] * (player.dimension == "overworld"))


def _dragon_lines(world: WorldView, player: PlayerView) -> Iterator[str]:
    """Yield what the game's boss bar shows."""
    for entity in world.entities(dimension="end") if player.dimension == "end" else ():
        if entity.kind == "ender_dragon":
            most = world._content.tables.kinds[Kind.ENDER_DRAGON].health
            yield f"The ender_dragon has health {max(entity.health, 0):.3g}/{most:.3g}."


def _inventory_lines(player: PlayerView) -> Iterator[str]:
    counts = Counter[str]()
    for item, count, _ in filter(None, player.slots[:INVENTORY_SLOTS]):
        counts[item] += count
    yield f"Holding: {player.held[0] if player.held else 'nothing'}."
    yield f"Inventory: {', '.join(f'{count} {item}' for item, count in counts.items()) or 'empty'}."


def _crosshair_line(content: ContentSet, target: Mapping[str, float]) -> str:
    if not target["block"] and not target["kind"]:
        return "Crosshair: nothing within reach."
    name = _name(content.Kind, target["kind"]) if target["kind"] else _name(content.Block, target["block"])
    return (
        f"Crosshair: {name}, {target['distance']:.1f} blocks"
        + f", {target['progress']:.0%} dug" * (target["progress"] > 0)
        + "."
    )


def _goal_lines(world: WorldView, player: PlayerView, compass: Mapping[str, float]) -> Iterator[str]:
    if world.goal and any(compass.values()):  # it is all zeros with gps off
        turn = "".join(_turn(180 * compass["angle"], "right", "left")) or "straight ahead"
        rise = world.goal[1] - player.pos[1]
        level = f", {abs(rise):.0f} {'higher' if rise > 0 else 'lower'}" * (abs(rise) >= 1)
        yield f"Goal: {math.dist(world.goal, player.pos):.1f} blocks, {turn}{level}."
    if shape := {cell: block for cell, block in world.blueprint.items() if block}:
        site = world.start_dimension
        done = {cell for cell, block in shape.items() if world.get_block(*cell, dimension=site) == block}
        cells = ", ".join(f"{cell}{' done' * (cell in done)}" for cell in shape)
        elsewhere = f", in {_DIMENSIONS[site]}" * (site != player.dimension)
        yield f"Build with {next(iter(shape.values())).name.lower()}, and only here{elsewhere}: {cells}."


def _instruction_lines(player: PlayerView) -> Iterator[str]:
    """Yield the goal that this episode has set, if any, and how far each of its clauses has come."""
    if player.clauses:
        sentence, checklist = player._caption
        yield f"Instruction: {sentence}"
        yield f"Progress: {', '.join(words for words, _ in checklist)}."


def _trial_line(world: World) -> str:
    state, task = world.state, world.task
    left = f", with {max(task.trial_steps - state.tick // task.ticks_per_step, 0)} steps left" * (task.trial_steps > 0)
    restored = " The world and your inventory are as they were at the start." * (state.trial > 0 and state.tick == 0)
    return f"Trial {state.trial + 1} of {state.trial + 1 + state.trials_left}{left}.{restored}"


def describe(batch: Batch, index: int) -> str:
    """Return the text observation of one player, in a batch of one world."""
    config, world = batch.config, WorldView(batch, 0)
    seen = {name: batch.buffers[name][index] for name in TEXT_SOURCES}
    vitals, target, compass = (
        dict(zip(FIELDS[name], seen[name].tolist(), strict=True)) for name in ("vitals", "target", "compass")
    )
    player = world.players[index]
    visible = _visible_lines(batch, index, seen["segmentation"], seen["depth"])
    craftable = [
        _name(config.content.Item, config.file.item_choices[place]) for place in np.flatnonzero(seen["item_mask"][0])
    ]
    lines = [
        *_instruction_lines(player),
        *_status_lines(player, vitals, config.options),
        *_dragon_lines(world, player),
        *_goal_lines(world, player, compass),
        _crosshair_line(config.content, target),
    ]
    empty_view = "In view: only sky." if player.dimension == "overworld" else "In view: nothing."
    lines.append("In view, with the turn that aims at each:" if visible else empty_view)
    lines += [*visible, *_inventory_lines(player)]
    if failure := last_failure(batch, index):
        lines.append(f"Last action failed: {failure}.")
    hidden = [_name(config.content.Item, item) for item in hidden_items(config.file.arrays.shuffle)]
    lines.append(f"Craftable: {', '.join(name for name in craftable if name not in hidden) or 'nothing'}.")
    if hidden:
        lines.append(f"Recipes to find by trying: {', '.join(sorted(hidden))}.")
    if config.file.trials:
        lines.append(_trial_line(batch.on_host(0)[0]))
    if config.options.messages:
        heard = enumerate(batch.sense("messages")[0][index].tolist())
        said = [f"agent_{(index + place) % batch.players} said {word}" for place, word in heard if place and word]
        lines.append(f"Messages: {', '.join(said) or 'none'}.")
    if config.discrete:
        lines.append(f"Actions: {', '.join(itertools.compress(config.action_names, seen['action_mask']))}.")
    return "\n".join(lines)
