"""Episodes in a batch: reading actions, writing rewards, termination, truncation and info, and resetting worlds.

In these rules `world` indexes the batch's worlds, `index` a world's players, and `agent` the batch's rows, of which
there is one for each player of each world.
"""

from voxelgym.jit import clear, copy, rule, threads
from voxelgym.sim.controls import apply_action
from voxelgym.sim.episode_start import start_episode
from voxelgym.sim.events import has_reached_limit
from voxelgym.sim.keyboard import read_keyboard
from voxelgym.state.capacity import needs_more_capacity
from voxelgym.state.events import Role
from voxelgym.state.keyboard import KEYBOARD_COLUMNS
from voxelgym.state.shard import Shard
from voxelgym.state.world import Overflow, World
from voxelgym.tasks.levels import choose_seed
from voxelgym.tasks.scoring import score_step, start_scoring, take_reward


@rule
def _read_action(shard: Shard, w: World, agent: int, index: int) -> bool:
    """Copy an agent's action from the batch to its player. If it is invalid, use the no-op and return False.

    If the host has set the player's action directly (`manual`), as for a person playing, that action is kept.
    """
    task, player = w.task, w.players[index]
    if player.manual:
        player.manual = False
        return True
    clear(player.action)
    if task.discrete:
        action_index = shard.actions[agent]
        if not 0 <= action_index < task.action_count:
            return False
        copy(player.action, task.actions[action_index])
        return True
    if len(shard.actions) == len(shard.reward) * KEYBOARD_COLUMNS:  # a "multi" action has fewer
        return read_keyboard(w, index, shard.actions, agent * KEYBOARD_COLUMNS)
    for head in range(task.head_count):
        if not 0 <= shard.actions[agent * task.head_count + head] < task.head_sizes[head]:
            clear(player.action)
            return False
        player.action.choices[head] = shard.actions[agent * task.head_count + head]
    return True


@rule
def has_ended_trial(w: World, index: int) -> bool:
    """Return whether a player has died for good or met one of the task's ends. In the last trial, it has terminated."""
    score = w.players[index].score
    return score.out or score.finished or (w.entities[index].health <= 0.0 and not w.task.respawn)


@rule
def is_out_of_time(w: World) -> bool:
    """Return whether the trial has reached its step limit."""
    return 0 < w.task.trial_steps * w.task.ticks_per_step <= w.state.tick


@rule
def _write_info(shard: Shard, world: int) -> None:
    """Write the buffers behind one world's `info`: seed, overflow, trial, success, alive and achievements."""
    w = shard.worlds[world]
    shard.seed[world], shard.overflow[world], shard.trial[world] = w.state.seed, w.state.overflow, w.state.trial
    width = len(shard.achievements) // len(shard.reward)
    for index in range(shard.players):
        agent, score = world * shard.players + index, w.players[index].score
        shard.success[agent] = score.succeeded
        shard.alive[agent] = w.state.trials_left > 0 or not has_ended_trial(w, index)
        for column in range(width):
            shard.achievements[agent * width + column] = False
        for term_index in range(w.task.term_count if width > 0 else 0):
            term = w.task.terms[term_index]
            if term.role == Role.ACHIEVEMENT and score.progress[term_index] > 0.0:
                shard.achievements[agent * width + term.column] = has_reached_limit(term, score.progress[term_index])


@rule
def apply_actions(shard: Shard, world: int) -> None:
    """Read and apply the action of each player in one world, and flag those that are outside the action space."""
    w = shard.worlds[world]
    for index in range(shard.players):
        agent = world * shard.players + index
        shard.bad_action[agent] = not _read_action(shard, w, agent, index)
        apply_action(w, index)


@rule
def finish_step(shard: Shard, world: int) -> None:
    """End one world's step: score it, and write its rewards, terminated and truncated flags, and info."""
    w = shard.worlds[world]
    w.state.steps += 1
    truncated = 0 < w.task.max_steps <= w.state.steps or w.state.overflow != Overflow.NONE
    is_last_trial, all_terminated = w.state.trials_left == 0, True
    truncated |= is_last_trial and is_out_of_time(w)
    score_step(w)
    for index in range(shard.players):
        agent, score = world * shard.players + index, w.players[index].score
        shard.reward[agent] = take_reward(score)
        has_ended = has_ended_trial(w, index)
        # A lone player is never marked as out, since the user may revive it and go on stepping.
        shard.terminated[agent], score.out = has_ended and is_last_trial, has_ended and shard.players > 1
        shard.truncated[agent] = truncated
        all_terminated &= shard.terminated[agent]
    shard.ended[world] = all_terminated or truncated
    shard.needs_room[world] |= needs_more_capacity(w)
    _write_info(shard, world)


@rule
def _restart(shard: Shard, world: int) -> None:
    """Reset one world, with the seed that the host gave if `reseed` is set, or else the next in its sequence."""
    w = shard.worlds[world]
    choose_seed(shard, world)
    start_episode(w, shard.seed[world])
    start_scoring(w)
    w.state.steps, w.state.trials_left = shard.elapsed_steps[world], max(w.task.trial_count - 1, 0)
    shard.restart[world] = shard.reseed[world] = shard.ended[world] = False
    shard.elapsed_steps[world] = 0
    for agent in range(world * shard.players, (world + 1) * shard.players):
        shard.reward[agent] = 0.0
        shard.terminated[agent] = shard.truncated[agent] = shard.bad_action[agent] = False


@rule
def restart_worlds(shard: Shard) -> None:
    """Reset each world whose `restart` flag is set. It touches no other world, so it can run while those tick."""
    for offset in threads(shard.count):
        if shard.restart[shard.first + offset]:
            _restart(shard, shard.first + offset)
            _write_info(shard, shard.first + offset)


@rule
def report_worlds(shard: Shard) -> None:
    """Write the `info` buffers of each active world, without stepping it."""
    for offset in threads(shard.count):
        if shard.active[shard.first + offset]:
            _write_info(shard, shard.first + offset)
