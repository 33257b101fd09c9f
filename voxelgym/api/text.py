"""The text sensor: what a player could see and do, in words, for language models."""

import itertools
import math
import string
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from voxelgym.batch.batch import Batch
from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.world_view import WorldView
from voxelgym.content.names import Block, Item, Kind
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.catalogue import FIELDS, TEXT_SOURCES
from voxelgym.sim.angles import facing_quarter
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.tasks.setup import Setup

_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " \n"
_LONGEST_SCENE = 16_384  # characters, but for the list of actions
_MOST_SIGHTS = 16
_FACINGS = ("+z", "-x", "-z", "+x")


def text_space(setup: Setup) -> spaces.Text:
    return spaces.Text(_LONGEST_SCENE + sum(len(name) + 2 for name in setup.action_names), charset=_CHARACTERS)


def _name(names: Any, id: float) -> str:
    return str(names(int(id)).name.lower())


def _turn(degrees: float, more: str, less: str) -> list[str]:
    return [f"{abs(degrees):.0f} degrees {more if degrees > 0 else less}"] if abs(degrees) >= 3 else []


def _sights(setup: Setup, labels: np.ndarray, depth: np.ndarray, pitch: float) -> Iterator[tuple[bool, float, str]]:
    """The nearest point of each thing in the picture, with the turns that would bring it to the crosshair."""
    height, width = labels.shape
    pixel = 2 * math.tan(math.radians(setup.options.fov / 2)) / height
    sine, cosine = math.sin(math.radians(pitch)), math.cos(math.radians(pitch))
    for label in np.unique(labels[labels > 0]).tolist():
        nearest = depth[labels == label].min()
        rows, columns = np.nonzero((labels == label) & (depth <= nearest + 0.5))
        middle = np.argmin(np.hypot(rows - rows.mean(), columns - columns.mean()))
        right, down = (columns[middle] + 0.5 - width / 2) * pixel, (rows[middle] + 0.5 - height / 2) * pixel
        ahead, below = cosine - down * sine, sine + down * cosine
        turns = _turn(math.degrees(math.atan2(right, ahead)), "right", "left")
        turns += _turn(math.degrees(math.atan2(below, math.hypot(ahead, right))) - pitch, "down", "up")
        name = _name(Block, label) if label < ENTITY_LABELS else _name(Kind, label - ENTITY_LABELS)
        yield (
            label < ENTITY_LABELS,
            nearest,
            f"- {name}: {nearest:.1f} blocks, {' and '.join(turns) or 'straight ahead'}",
        )


def _body(player: PlayerView, vitals: Mapping[str, float]) -> Iterator[str]:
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
    yield f"At x {x:.1f}, y {y:.1f}, z {z:.1f}, facing {facing} (yaw {player.yaw:.0f}){look}. It is {light}."


def _holdings(player: PlayerView) -> Iterator[str]:
    counts = Counter[str]()
    for item, count, _ in filter(None, player.slots[:INVENTORY_SLOTS]):
        counts[item] += count
    yield f"Holding: {player.held[0] if player.held else 'nothing'}."
    yield f"Inventory: {', '.join(f'{count} {item}' for item, count in counts.items()) or 'empty'}."


def _crosshair(target: Mapping[str, float]) -> str:
    if not target["block"] and not target["kind"]:
        return "Crosshair: nothing within reach."
    name = _name(Kind, target["kind"]) if target["kind"] else _name(Block, target["block"])
    return (
        f"Crosshair: {name}, {target['distance']:.1f} blocks"
        + f", {target['progress']:.0%} dug" * (target["progress"] > 0)
        + "."
    )


def _goal(world: WorldView, player: PlayerView, compass: Mapping[str, float]) -> Iterator[str]:
    if world.goal:
        turn = "".join(_turn(180 * compass["angle"], "right", "left")) or "straight ahead"
        rise = world.goal[1] - player.pos[1]
        level = f", {abs(rise):.0f} {'higher' if rise > 0 else 'lower'}" * (abs(rise) >= 1)
        yield f"Goal: {math.dist(world.goal, player.pos):.1f} blocks, {turn}{level}."
    if shape := {cell: block for cell, block in world.blueprint.items() if block}:
        cells = ", ".join(f"{cell}{' done' * (world.get_block(*cell) == block)}" for cell, block in shape.items())
        yield f"Build with {_name(Block, next(iter(shape.values())))}, and only here: {cells}."


def describe(batch: Batch, index: int) -> str:
    """A player in a batch of one world."""
    setup, world = batch.setup, WorldView(batch, 0)
    seen = {name: batch.buffers[name][index] for name in TEXT_SOURCES}
    vitals, target, compass = (
        dict(zip(FIELDS[name], seen[name].tolist(), strict=True)) for name in ("vitals", "target", "compass")
    )
    player = world.players[index]
    sights = [line for _, _, line in sorted(_sights(setup, seen["segmentation"], seen["depth"], player.pitch))]
    craftable = [_name(Item, setup.file.item_choices[place]) for place in np.flatnonzero(seen["item_mask"][0])]
    lines = [*_body(player, vitals), *_goal(world, player, compass), _crosshair(target)]
    lines.append("In view, with the turn that aims at each:" if sights else "In view: only sky.")
    lines += [*sights[:_MOST_SIGHTS], *_holdings(player)]
    lines.append(f"Craftable: {', '.join(craftable) or 'nothing'}.")
    if setup.options.messages:
        heard = enumerate(batch.sense("messages")[0][index].tolist())
        said = [f"agent_{(index + place) % batch.players} said {word}" for place, word in heard if place and word]
        lines.append(f"Messages: {', '.join(said) or 'none'}.")
    if setup.discrete:
        lines.append(f"Actions: {', '.join(itertools.compress(setup.action_names, seen['action_mask']))}.")
    return "\n".join(lines)
