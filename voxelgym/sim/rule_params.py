"""A task's ranges, drawn for this episode."""

from voxelgym.jit import floor, rule
from voxelgym.sim.rng import Purpose, between, cell_bits, fraction
from voxelgym.state.scenario import Span
from voxelgym.state.world import World


@rule
def pick(span: Span, bits: int) -> float:
    return span.least + (span.most - span.least) * fraction(bits)


@rule
def pick_whole(span: Span, bits: int) -> int:
    return between(bits, floor(span.least), floor(span.most))


@rule
def dial(w: World, which: int) -> float:
    span = w.task.dials[which]
    return span.least if span.least == span.most else pick(span, cell_bits(w, Purpose.DIALS, which, 0, 0))
