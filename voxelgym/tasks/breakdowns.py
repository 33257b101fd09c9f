"""`Breakdown`: how `evaluate` splits a task's results into groups, such as by tier, by trial or by maze size.

A section of a task file adds its own to `TaskFile.breakdowns`. When an episode ends, `evaluate` calls each one's
`parts` with the world in its last state, on the host. Whatever it reports must therefore be in that state.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from voxelgym.state.world import World


class Part(NamedTuple):
    """What one episode adds to one group. A field that is None takes the value of the whole episode.

    Attributes:
        group: An index into `Breakdown.labels`.
        total_reward: The return of this part, such as one trial's. With several agents, their mean.
        length: In steps.
        success: Whether this part was a success.
    """

    group: int
    total_reward: float | None = None
    length: int | None = None
    success: bool | None = None


class Breakdown(NamedTuple):
    """One way to group a task's episodes, or parts of them.

    Attributes:
        name: Its key in the report's `by`, such as "tier".
        labels: The name of each group, in the report's order.
        parts: Gives one `Part` for an episode that belongs to a group whole, or several for one of several trials.
            It is a function of a module, so that tasks can be pickled and compared.
    """

    name: str
    labels: tuple[str, ...]
    parts: Callable[[World], Sequence[Part]]
