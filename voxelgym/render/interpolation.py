"""Interpolation between the world states of two steps, for smooth motion in videos and in the game window."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from voxelgym.batch.snapshot import WorldImage
from voxelgym.content.ids import Kind
from voxelgym.jit.structs import dtype_of
from voxelgym.state.entity import Entity
from voxelgym.state.world import WorldState

_TELEPORT_DISTANCE = 16.0  # blocks; an entity that moves this far in a step was teleported, and is not interpolated
_MOST_ACCELERATION = 1.5  # blocks a tick: more than a jump, a step up or a blow adds to a body's speed
_LINEAR, _ANGLES = ("x", "y", "z", "pitch", "head_yaw", "stride", "vx", "vz"), ("yaw",)


def state_of(image: WorldImage) -> WorldState:
    """Return a copy of the `WorldState` struct (the tick, the seed and so on) in a world image."""
    return WorldState.from_buffer_copy(image.state)


def is_same_episode(earlier: WorldImage, later: WorldImage) -> bool:
    """Return whether `later` continues the episode of `earlier`: the same seed and trial, and no earlier a tick."""
    before, after = state_of(earlier), state_of(later)
    return before.seed == after.seed and before.trial == after.trial and before.tick <= after.tick


def is_later_trial(earlier: WorldImage, later: WorldImage) -> bool:
    """Return whether `later` has the seed of `earlier`, and is of a later trial."""
    before, after = state_of(earlier), state_of(later)
    return before.seed == after.seed and before.trial < after.trial


def _has_teleported(old: np.ndarray, new: np.ndarray, ticks: int, pearl_flies: bool) -> np.ndarray:
    """Return which entities have teleported. An enderman or a pearl's thrower may do so over a short distance."""
    gap = sum(np.abs(new[axis] - old[axis]) for axis in "xyz")
    speed = sum(np.abs(old[axis]) for axis in ("vx", "vy", "vz"))
    may_hop = (old["kind"] == Kind.ENDERMAN) | (old["kind"] == Kind.PLAYER) & pearl_flies
    return (gap >= _TELEPORT_DISTANCE) | may_hop & (gap > ticks * (speed + _MOST_ACCELERATION))


def interpolate(
    earlier: WorldImage, later: WorldImage, fraction: float, instant_look: Sequence[int] = ()
) -> tuple[WorldImage, float]:
    """Return the earlier state with its entities moved `fraction` of the way to the later one, and its time in ticks.

    A `fraction` of 1 or more gives the later state. Below that, states of different episodes give the earlier one. The
    players in `instant_look` take their later yaw and pitch at once, so that mouse look does not lag.
    """
    before, after = state_of(earlier).tick, state_of(later).tick
    if fraction >= 1:
        return later, after
    if not is_same_episode(earlier, later):
        return earlier, before
    old, new = (np.frombuffer(image.entities, dtype_of(Entity)) for image in (earlier, later))
    entities, both = np.frombuffer(bytearray(earlier.entities), old.dtype), min(len(old), len(new))
    old, new, pearl_flies = old[:both], new[:both], Kind.ENDER_PEARL in old["kind"]
    near = ~_has_teleported(old, new, after - before, pearl_flies)
    fractions = fraction * (near & (old["serial"] == new["serial"]) & (old["kind"] == new["kind"]))
    for name in _LINEAR + _ANGLES:
        change = new[name] - old[name]
        entities[name][:both] += fractions * ((change + 180) % 360 - 180 if name in _ANGLES else change)
    for name in ("yaw", "pitch"):
        entities[name][list(instant_look)] = new[name][list(instant_look)]
    return dataclasses.replace(earlier, entities=entities.tobytes()), before + fraction * (after - before)
