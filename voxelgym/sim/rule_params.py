"""A task's ranges, drawn for this episode."""

from voxelgym.jit import floor, rule
from voxelgym.sim.rng import RngStream, randint, rng_cell, uniform
from voxelgym.state.scenario import Range
from voxelgym.state.world import World


@rule
def pick(span: Range, bits: int) -> float:
    return span.least + (span.most - span.least) * uniform(bits)


@rule
def pick_whole(span: Range, bits: int) -> int:
    return randint(bits, floor(span.least), floor(span.most))


@rule
def dial(w: World, which: int) -> float:
    span = w.task.dials[which]
    return span.least if span.least == span.most else pick(span, rng_cell(w, RngStream.DIALS, which, 0, 0))
