"""A state between two steps."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from voxelgym.batch.snapshot import WorldImage
from voxelgym.jit.structs import dtype_of
from voxelgym.state.entity import Entity
from voxelgym.state.world import WorldState

_LEAP = 16.0  # a body that moves farther in a step has been put there
_LINEAR, _ANGLES = ("x", "y", "z", "pitch", "head_yaw", "stride", "vx", "vz"), ("yaw",)


def state_of(image: WorldImage) -> WorldState:
    return WorldState.from_buffer_copy(image.state)


def follows(earlier: WorldImage, later: WorldImage) -> bool:
    """Whether both are of one episode."""
    before, after = state_of(earlier), state_of(later)
    return before.seed == after.seed and before.tick <= after.tick


def blend(earlier: WorldImage, later: WorldImage, share: float, steady: Sequence[int] = ()) -> tuple[WorldImage, float]:
    """The earlier state with its bodies that share of the way to the later one, and its time in ticks.

    The players in `steady` already look where they do in the later one.
    """
    before, after = state_of(earlier).tick, state_of(later).tick
    if share >= 1:
        return later, after
    if not follows(earlier, later):
        return earlier, before
    old, new = (np.frombuffer(image.entities, dtype_of(Entity)) for image in (earlier, later))
    bodies, both = np.frombuffer(bytearray(earlier.entities), old.dtype), min(len(old), len(new))
    old, new = old[:both], new[:both]
    near = sum(np.abs(new[axis] - old[axis]) for axis in "xyz") < _LEAP
    shares = share * (near & (old["serial"] == new["serial"]) & (old["kind"] == new["kind"]))
    for name in _LINEAR + _ANGLES:
        change = new[name] - old[name]
        bodies[name][:both] += shares * ((change + 180) % 360 - 180 if name in _ANGLES else change)
    for name in ("yaw", "pitch"):
        bodies[name][list(steady)] = new[name][list(steady)]
    return dataclasses.replace(earlier, entities=bodies.tobytes()), before + share * (after - before)
