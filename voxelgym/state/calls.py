"""The structs of a call from JAX: its arguments, its results, and the slots that worlds are saved in.

Compiled JAX code hands over device arrays, which the host never reads. So kernels check each call, and keep the episode
statistics. Rows that cross to JAX have only 32-bit fields, and are uint32 matrices there.
"""

from enum import IntEnum
from typing import Annotated

from voxelgym.jit import Array, Pool, Struct, f32, f64, flag, i32, i64, rule, struct, u32
from voxelgym.state.history import PoseHistory
from voxelgym.state.levels import Level
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import World

NO_SLOT = -1  # in place of a slot's number: the world takes no part in the call


class Refusal(IntEnum):
    """Why a save or a restore was refused."""

    NONE = 0
    NO_SUCH_SLOT = 1
    EMPTY_SLOT = 2
    SHARED_SLOT = 3  # two worlds would be saved in it


REFUSAL_BITS = 2


@struct
class WorldInput(Struct):
    """One world's arguments to a call other than a step."""

    key_high: u32  # reset: the two halves of what a Gymnasium batch is given as this world's `seed`
    key_low: u32
    has_seed: i32  # reset and set_next_seeds: 1 if the next two fields name a world
    seed_high: u32
    seed_low: u32
    elapsed_steps: i32  # reset
    slot: i32  # save and restore


@struct
class Outcome(Struct):
    """What a `reward_fn` and a `terminate_fn` gave for one agent."""

    reward: f32
    terminated: i32


@struct
class AgentResult(Struct):
    """One agent's results of a step, taken before its world restarts."""

    reward: f32
    terminated: i32
    truncated: i32
    returned_episode: i32  # 1 if the world's episode ended in this step
    returned_episode_returns: f32  # this and the next are of the last episode that ended
    returned_episode_lengths: i32
    timestep: i32  # steps since the last reset by the user
    success: i32
    alive: i32
    bad_action: i32
    overflow: i32
    task: i32
    trial: i32
    seed_high: u32
    seed_low: u32


@struct
class Tally(Struct):
    """One agent's episode so far."""

    total: f64  # of its rewards
    steps: i64
    idle: flag  # it had terminated before this step


@struct
class Slot(Struct):
    """One saved world."""

    world: World  # it has the state and the tables, and no cache or scratch memory
    level: Level
    history: Pool[PoseHistory]  # (1,) in an env with the flow sensor, and otherwise empty
    task: i64
    tallies: Annotated[Array[Tally], MAX_PLAYERS]
    claims: Annotated[Array[i32], 1]  # the worlds that a save would put here; 0 between calls
    filled: flag


@struct
class Call(Struct):
    """The call in progress. The host writes it before each, and reads it back once the call has been checked.

    A *token* numbers the calls. Each call returns the next one, and only the newest is accepted.
    """

    given: i64  # the token of the caller's state
    expected: i64  # the newest token
    following: i64  # the token that this call returns
    senses_twice: flag  # a step runs the sensors before worlds restart too, for the final observations

    # What the check found.
    refusal: i64  # 0, or a world's index << REFUSAL_BITS | a Refusal. One word, as several threads may write it
    lacks_room: flag  # a save or a restore does not fit: the host grows the pools, and makes the call again
    needs_room: flag  # some world has set Shard.needs_room
    extension_failed: flag  # an entry of Shard.extension_errors is set

    inputs: Pool[WorldInput]  # (worlds,)
    actions: Pool[i32]  # the shape of Shard.actions
    outcomes: Pool[Outcome]  # (agents,)
    results: Pool[AgentResult]  # (agents,)
    earned: Pool[flag]  # (agents, achievements): those of an episode that ended in this step
    tallies: Pool[Tally]  # (agents,)
    slots: Pool[Slot]  # (num_slots,)


@rule
def is_accepted(call: Call) -> bool:
    """Return whether a call has passed its check. If not, its kernels, already queued, must do nothing."""
    return call.given == call.expected and call.refusal == 0 and not call.lacks_room
