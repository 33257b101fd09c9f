"""The kernel that starts the next trial of an episode. Only a batch with a task that has [trials] runs it."""

from voxelgym.jit import rule, threads
from voxelgym.sim.episode_start import start_episode
from voxelgym.state.shard import Shard
from voxelgym.state.world import Overflow, World
from voxelgym.tasks.episode import has_ended_trial, is_out_of_time
from voxelgym.tasks.scoring import start_scoring


@rule
def _is_trial_over(w: World) -> bool:
    for index in range(len(w.players)):
        if not has_ended_trial(w, index):
            return is_out_of_time(w)
    return True


@rule
def restart_trials(shard: Shard) -> None:
    """Restore each world whose trial has ended in this step, and is not its last, to the start of its episode.

    The step's reward and info stay those of the trial that has ended. It must not run beside `restart_worlds`.
    """
    for offset in threads(shard.count):
        w = shard.worlds[shard.first + offset]
        trial, left, steps = w.state.trial, w.state.trials_left, w.state.steps
        if shard.active[shard.first + offset] and left > 0 and w.state.overflow == Overflow.NONE and _is_trial_over(w):
            start_episode(w, w.state.seed)
            start_scoring(w)
            w.state.trial, w.state.trials_left, w.state.steps = trial + 1, left - 1, steps
