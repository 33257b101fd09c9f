"""Domain randomisation: sampling a task's ranges, and rule parameters such as gravity, for each episode."""

from voxelgym.jit import floor, rule
from voxelgym.sim.rng import RngStream, randint, rng_cell, uniform
from voxelgym.state.scenario import Range
from voxelgym.state.world import World


@rule
def sample_float(bounds: Range, bits: int) -> float:
    """Turn 32 random bits into a float that is uniform over a range."""
    return bounds.least + (bounds.most - bounds.least) * uniform(bits)


@rule
def sample_int(bounds: Range, bits: int) -> int:
    """Turn 32 random bits into an integer that is uniform over a range, both ends included."""
    return randint(bits, floor(bounds.least), floor(bounds.most))


@rule
def rule_param(w: World, param: int) -> float:
    """Return this episode's value of a RuleParam. It depends only on the task's range and the seed."""
    bounds = w.task.dials[param]
    return (
        bounds.least
        if bounds.least == bounds.most
        else sample_float(bounds, rng_cell(w, RngStream.RULE_PARAMS, param, 0, 0))
    )
