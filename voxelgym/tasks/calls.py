"""The kernels that begin and end a reset or a step from JAX. Only `voxelgym.jax` runs them."""

from voxelgym.jit import clear, rule, threads
from voxelgym.state.calls import is_accepted
from voxelgym.state.shard import Shard
from voxelgym.tasks.callbacks import end_agents
from voxelgym.tasks.stepping import open_steps

_LOW_HALF = 2**32 - 1


@rule
def join_seed(high: int, low: int) -> int:
    """Return the signed 64-bit number that has these two unsigned halves."""
    return ((high ^ 1 << 31) - (1 << 31)) << 32 | low


@rule
def check_call(shard: Shard) -> None:
    """Gather into the call what the host must know of the earlier steps: full pools, and failed extensions."""
    call = shard.call[0]
    for offset in threads(shard.count):
        if shard.needs_room[shard.first + offset]:
            call.needs_room = True
    for number in threads(len(shard.extension_errors)):
        if shard.extension_errors[number] != 0:
            call.extension_failed = True


@rule
def open_resets(shard: Shard) -> None:
    """Mark every world for a restart, as a seeded `reset` of a batch does, and forget its earlier episodes."""
    call = shard.call[0]
    for offset in threads(shard.count):
        world = shard.first + offset
        shard.restart[world] = shard.active[world] = is_accepted(call)
        if not is_accepted(call):
            continue
        given, level = call.inputs[world], shard.levels[world]
        clear(level)
        level.draw_seed = join_seed(given.key_high, given.key_low)
        shard.seed[world] = join_seed(given.seed_high, given.seed_low) if given.has_seed != 0 else level.draw_seed
        shard.reseed[world] = given.has_seed != 0 or len(shard.seed_pool) == 0
        shard.elapsed_steps[world] = max(given.elapsed_steps, 0)
        for agent in range(world * shard.players, (world + 1) * shard.players):
            clear(call.tallies[agent])
            clear(call.results[agent])


@rule
def store_next_seeds(shard: Shard) -> None:
    """Set the seed of the next episode of each world that is given one."""
    call = shard.call[0]
    for offset in threads(shard.count if is_accepted(call) else 0):
        given, level = call.inputs[shard.first + offset], shard.levels[shard.first + offset]
        if given.has_seed != 0:
            level.next_seed, level.has_next_seed = join_seed(given.seed_high, given.seed_low), 1


@rule
def take_actions(shard: Shard) -> None:
    """Begin a step with the call's actions or, if it is refused, make every later kernel pass over the worlds."""
    call, per_world = shard.call[0], len(shard.actions) // len(shard.worlds)
    for offset in threads(shard.count):
        world = shard.first + offset
        shard.active[world], shard.ticks_left[world] = False, 0
        for place in range(world * per_world, (world + 1) * per_world):
            shard.actions[place] = call.actions[place]
        for agent in range(world * shard.players, (world + 1) * shard.players):
            call.tallies[agent].idle = not shard.alive[agent]
    if is_accepted(call):
        open_steps(shard)  # each thread has the same worlds there


@rule
def report_rewards(shard: Shard) -> None:
    """Put the task's own rewards in the results, for a `reward_fn` or a `terminate_fn`."""
    for offset in threads(shard.count * shard.players):
        agent = shard.first * shard.players + offset
        shard.call[0].results[agent].reward = shard.reward[agent]


@rule
def take_outcomes(shard: Shard) -> None:
    """Apply what a `reward_fn` and a `terminate_fn` gave to the agents that took part in the step."""
    call = shard.call[0]
    if is_accepted(call):
        for offset in threads(shard.count):
            for agent in range((shard.first + offset) * shard.players, (shard.first + offset + 1) * shard.players):
                shard.reward[agent] = 0.0 if call.tallies[agent].idle else call.outcomes[agent].reward
                shard.terminated[agent] |= call.outcomes[agent].terminated != 0
        end_agents(shard)  # each thread has the same worlds there
    for offset in threads(shard.count):
        shard.active[shard.first + offset] = is_accepted(call)


@rule
def _record_agent(shard: Shard, world: int, agent: int) -> None:
    """Write one agent's results of the step, and add the step to its episode."""
    call, ended = shard.call[0], shard.ended[world]
    result, tally = call.results[agent], call.tallies[agent]
    result.reward, result.returned_episode = shard.reward[agent], int(ended)
    result.terminated, result.truncated = int(shard.terminated[agent]), int(shard.truncated[agent])
    result.success, result.alive = int(shard.success[agent]), int(shard.alive[agent])
    result.bad_action, result.overflow = int(shard.bad_action[agent]), shard.overflow[world]
    result.seed_high, result.seed_low = shard.seed[world] >> 32 & _LOW_HALF, shard.seed[world] & _LOW_HALF
    result.task, result.trial, result.timestep = shard.task[world], shard.trial[world], result.timestep + 1
    tally.total, tally.steps = tally.total + result.reward, tally.steps + 1
    if ended:
        result.returned_episode_returns, result.returned_episode_lengths = tally.total, tally.steps
        tally.total, tally.steps = 0.0, 0
    width = len(call.earned) // len(call.results)
    for place in range(agent * width, (agent + 1) * width):
        call.earned[place] = ended and shard.achievements[place]


@rule
def record_results(shard: Shard) -> None:
    """Write the step's results, and mark the worlds that have ended for a restart in the same step."""
    call = shard.call[0]
    for offset in threads(shard.count if is_accepted(call) else 0):
        world = shard.first + offset
        for agent in range(world * shard.players, (world + 1) * shard.players):
            _record_agent(shard, world, agent)
        shard.restart[world] = shard.ended[world]
        shard.active[world] = shard.ended[world] or not call.senses_twice


KERNELS = check_call, open_resets, store_next_seeds, take_actions, report_rewards, take_outcomes, record_results
