"""The event counts that a `reward_fn` or a `terminate_fn` is given."""

from typing import Any

from voxelgym.state.events import EVENT_STARTS, PACK_EVENT_STARTS, Event


class Events:
    """What happened to each agent in one step: the argument of a `reward_fn` or a `terminate_fn`.

    Each attribute is a NumPy array, or a torch tensor on CUDA, with a row for each agent, ordered by world. The shape
    is (agents,) unless an id is named, and then there is a column for each id, as in
    `events.mined[:, voxelgym.Block.STONE]`. The next step overwrites the arrays.

    Attributes:
        reward: The reward that the task file gives for this step.
        collected: By `Item`: items gained by any means, less those that had been dropped, placed or stored.
        crafted: By `Item`: items crafted. Undoing a recipe and crafting it again counts once.
        smelted: By `Item`: items taken from a furnace.
        placed: By `Item`: items placed as blocks, less any that had been picked up again, and eyes put in frames.
        eaten: By `Item`: items eaten.
        mined: By `Block`: blocks broken with a tool that gets their drop, less those that players had placed.
        reached: By `Block`: 1 on first touching that block in the episode. Column 0 is the task's goal.
        killed: By `Kind`: entities killed.
        dealt: By `Kind`: damage dealt, in half hearts.
        rode: By `Kind`: blocks travelled while riding.
        hurt: Damage taken, in half hearts.
        health: The change in health, up or down, in half hearts.
        fed: Food points gained.
        moved: Blocks travelled on foot.
        approached: The decrease in the distance to the goal, in blocks. It is negative when moving away.
        survived: Ticks spent alive.
        died: Deaths.
        tilled: Blocks turned into farmland.
        slept: Nights slept through.
        matched: The change, up or down, in the number of cells that agree with the blueprint.
        built: 1 when the blueprint is complete.
        cleared: Waves of mobs defeated.
        achieved: Achievements earned.
        wounded: Damage taken from players, the agent itself included, in half hearts.
        won: 1 when no opponent is left alive, given two teams and no respawning.
        progressed: The share of the clauses of the episode's goal that were finished. A whole goal adds up to 1,
            as do the markers of a trail.
        fulfilled: 1 when the goal is done, a maze's target is found, or a guess at a trail's start is right.
        violated: 1 when the agent does what the goal forbids, or guesses wrongly at a trail's start.
        entered: By dimension (the overworld, the Nether, the End): 1 on first coming into it from another.
        opened: By `Block`: Nether portals lit (`PORTAL`), and end portals completed (`END_PORTAL`).
        thrown: By `Kind`: snowballs, eggs, ender pearls and eyes of ender thrown.
    """

    reward: Any
    collected: Any
    crafted: Any
    smelted: Any
    placed: Any
    eaten: Any
    mined: Any
    reached: Any
    killed: Any
    dealt: Any
    rode: Any
    hurt: Any
    health: Any
    fed: Any
    moved: Any
    approached: Any
    survived: Any
    died: Any
    tilled: Any
    slept: Any
    matched: Any
    built: Any
    cleared: Any
    achieved: Any
    wounded: Any
    won: Any
    progressed: Any
    fulfilled: Any
    violated: Any
    entered: Any
    opened: Any
    thrown: Any

    def __init__(self, rows: Any, reward: Any) -> None:
        self.reward = reward
        starts = EVENT_STARTS if rows.shape[1] == EVENT_STARTS[-1] else PACK_EVENT_STARTS
        for event, start, end in zip(Event, starts, starts[1:], strict=False):
            setattr(self, event.name.lower(), rows[:, start] if end == start + 1 else rows[:, start:end])
