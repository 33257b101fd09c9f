"""How an episode meets the batch: its actions, its rewards and ends, and its restarts."""

from voxelgym.jit import clear, copy, rule, threads
from voxelgym.sim.controls import apply_action
from voxelgym.sim.events import has_reached_limit
from voxelgym.sim.rng import next_seed
from voxelgym.sim.start import start_episode
from voxelgym.state.capacity import is_short_of_room
from voxelgym.state.entity import Player
from voxelgym.state.events import Role
from voxelgym.state.shard import Shard
from voxelgym.state.task import Task
from voxelgym.state.world import Overflow, World
from voxelgym.tasks.scoring import close_step, start_scoring, take_reward


@rule
def _read_action(shard: Shard, task: Task, agent: int, player: Player) -> bool:
    """False, with the no-op in its place, if the action is outside its space."""
    if player.manual:
        player.manual = False
        return True
    clear(player.action)
    if task.discrete:
        number = shard.actions[agent]
        if not 0 <= number < task.action_count:
            return False
        copy(player.action, task.actions[number])
        return True
    for head in range(task.head_count):
        if not 0 <= shard.actions[agent * task.head_count + head] < task.head_sizes[head]:
            clear(player.action)
            return False
        player.action.choices[head] = shard.actions[agent * task.head_count + head]
    return True


@rule
def _has_terminated(w: World, index: int) -> bool:
    score = w.players[index].score
    return score.out or score.finished or (w.entities[index].health <= 0.0 and not w.task.respawn)


@rule
def _report(shard: Shard, world: int) -> None:
    """Writes what goes into `info`."""
    w = shard.worlds[world]
    shard.seed[world], shard.overflow[world] = w.state.seed, w.state.overflow
    width = len(shard.achievements) // len(shard.reward)
    for index in range(shard.players):
        agent, score = world * shard.players + index, w.players[index].score
        shard.success[agent] = score.succeeded
        shard.alive[agent] = not _has_terminated(w, index)
        for column in range(width):
            shard.achievements[agent * width + column] = False
        for place in range(w.task.term_count if width > 0 else 0):
            term = w.task.terms[place]
            if term.role == Role.ACHIEVEMENT and score.progress[place] > 0.0:
                shard.achievements[agent * width + term.column] = has_reached_limit(term, score.progress[place])


@rule
def take_actions(shard: Shard, world: int) -> None:
    w = shard.worlds[world]
    for index in range(shard.players):
        agent = world * shard.players + index
        shard.bad_action[agent] = not _read_action(shard, w.task, agent, w.players[index])
        apply_action(w, index)


@rule
def finish_step(shard: Shard, world: int) -> None:
    w = shard.worlds[world]
    w.state.steps += 1
    truncated = 0 < w.task.max_steps <= w.state.steps or w.state.overflow != Overflow.NONE
    all_terminated = True
    close_step(w)
    for index in range(shard.players):
        agent, score = world * shard.players + index, w.players[index].score
        shard.reward[agent] = take_reward(score)
        terminated = _has_terminated(w, index)
        shard.terminated[agent], score.out = terminated, terminated and shard.players > 1  # one alone may be revived
        shard.truncated[agent] = truncated
        all_terminated &= shard.terminated[agent]
    shard.ended[world] = all_terminated or truncated
    shard.needs_room[world] |= is_short_of_room(w)
    _report(shard, world)


@rule
def _restart(shard: Shard, world: int) -> None:
    w = shard.worlds[world]
    start_episode(w, shard.seed[world] if shard.reseed[world] else next_seed(w))
    start_scoring(w)
    w.state.steps = shard.elapsed_steps[world]
    shard.restart[world] = shard.reseed[world] = shard.ended[world] = False
    shard.elapsed_steps[world] = 0
    for agent in range(world * shard.players, (world + 1) * shard.players):
        shard.reward[agent] = 0.0
        shard.terminated[agent] = shard.truncated[agent] = shard.bad_action[agent] = False


@rule
def restart_worlds(shard: Shard) -> None:
    """Starts a new episode where one is due. It touches no other world, so it can run while those tick."""
    for offset in threads(shard.count):
        if shard.restart[shard.first + offset]:
            _restart(shard, shard.first + offset)
            _report(shard, shard.first + offset)


@rule
def report_worlds(shard: Shard) -> None:
    for offset in threads(shard.count):
        if shard.active[shard.first + offset]:
            _report(shard, shard.first + offset)
