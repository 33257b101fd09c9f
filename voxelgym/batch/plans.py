"""The order in which a batch runs its kernels, in a step and after a reset or an edit."""

from dataclasses import dataclass

from voxelgym.backends.base import Backend, Plan
from voxelgym.batch.task_list import TaskList
from voxelgym.sim.world.chunk_cache import assign_slots, list_needs
from voxelgym.sim.worldgen.generation import generate_columns, generate_sections
from voxelgym.tasks.episode import report_worlds, restart_worlds
from voxelgym.tasks.nether_starts import find_nether_starts
from voxelgym.tasks.portal_searches import SURVEY_KERNELS
from voxelgym.tasks.prefetching import prefetch_worlds
from voxelgym.tasks.stepping import open_steps, tick_kernels
from voxelgym.tasks.switching import switch_tasks
from voxelgym.tasks.trials import restart_trials

_TERRAIN_KERNELS = (list_needs, generate_columns, assign_slots, generate_sections)


@dataclass(frozen=True)
class Plans:
    """A batch's lists of kernels.

    Attributes:
        step: A whole step.
        unobserved_step: A step that runs no sensor.
        refresh: Restarts the worlds that are marked, and runs the sensors of those that are active.
        stages: A step's opening, ticks, restarts and sensors, for a batch that puts its own kernels between them.
    """

    step: Plan
    unobserved_step: Plan
    refresh: Plan
    stages: tuple[Plan, Plan, Plan, Plan]


def make_plans(tasks: TaskList, backend: Backend, count: int) -> Plans:
    """Return the plans for `count` worlds of these tasks."""
    config, extensions = tasks.first, tasks.first.extension_set
    restarting = [*[switch_tasks] * tasks.can_switch, *[find_nether_starts] * tasks.starts_in_nether, restart_worlds]
    early, late = config.sensor_set.kernels(backend.has_idle_threads)
    late += [[kernel] for kernel in extensions.sensor_kernels()]
    settling = extensions.settling_kernels()
    sensing: Plan = [*settling, [_TERRAIN_KERNELS, *early], late]
    opening = [*[prefetch_worlds] * (backend.on_host and count > 1), open_steps, *extensions.opening_kernels()]
    surveying = SURVEY_KERNELS * (backend.has_idle_threads and config.options.dimensions)
    tick = tick_kernels([*extensions.tick_kernels(), *surveying])
    ticking = [*tick * tasks.longest_step, *extensions.reward_kernels()]
    trials = [restart_trials] * tasks.has_trials
    playing: Plan = [*opening, [ticking, restarting], *trials]
    return Plans(
        step=[*playing, *sensing],
        unobserved_step=[*playing, *settling, [_TERRAIN_KERNELS]],
        refresh=[*restarting, report_worlds, *sensing],
        stages=(opening, [*ticking, *trials], restarting, sensing),
    )
