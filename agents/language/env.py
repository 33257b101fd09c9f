"""SkillEnv: a Gymnasium env whose actions are commands in words, and whose observations are text."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

import voxelgym

from ..skills.actions import SkillFailed
from ..skills.block_types import WATER
from ..skills.geometry import cell_of
from . import commands
from .controls import AllActions
from .describing import CHARACTERS, MAX_TEXT, describe
from .dimension_view import DIMENSION_WORDS
from .names import CommandFailed, counted, listed
from .parsing import MAX_COMMAND, NotACommand, parse
from .session import Job, Session
from .sight import NEAR_SIZE

_OWN_OPTIONS: dict[str, Any] = {"actions": "multi", "obs": ["voxels", "aim"], "voxel_size": NEAR_SIZE}
_MOST_TICKS_PER_STEP = 4  # with more, a step is too long to stop in the middle of a cell
_MOST_CHANGES = 8  # items that a result lists as gained, and as spent


def checked_count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def _checked_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


@dataclass
class _Outcome:
    """What one command did."""

    ok: bool = False
    reason: str = ""
    steps: int = 0
    reward: float = 0.0
    seeks_portal: bool = False  # it has worked if it ends in another dimension


@dataclass
class _Episode:
    """An episode so far: its skills, the game's last info, its end, and every action, for `record`.

    `elsewhere` has the sessions of the dimensions that the player has left, with what it saw there.
    """

    session: Session
    info: dict[str, Any]
    terminated: bool = False
    truncated: bool = False
    actions: list[str] = field(default_factory=list)
    elsewhere: dict[str, Session] = field(default_factory=dict)


class SkillEnv(gym.Env[str, str]):
    """One task, played by commands such as "collect log 3" or "craft wooden_pickaxe", and observed as text.

    A command takes as many steps of the game as it needs, and its reward is the sum of theirs. It acts only through
    the task's "multi" actions.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        render_mode: None, or "rgb_array" to make `render` return frames.
        budget: The most steps of the game that one command may take.
        xray: Whether the commands and the text see through blocks, up to 32 blocks away.
        defend: Whether a command pauses to fight off monsters that attack.
        auto_craft: Whether craft and smelt first make any ingredients and stations that they can from what is carried.
        max_episode_steps: The limit of an episode, in steps of the game. None is the task's own, and -1 is no limit.
        **options: Env options, such as `terrain` and `packs`, but not `obs`, `actions` or `voxel_size`.

    Raises:
        ValueError: The task or an option is invalid, the task has several agents, or a step has over 4 ticks.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        task: str | os.PathLike[str] | Mapping[str, Any] = "Sandbox",
        render_mode: str | None = None,
        *,
        budget: int = 6000,
        xray: bool = False,
        defend: bool = True,
        auto_craft: bool = True,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        for name in (name for name in options if name.lower() in _OWN_OPTIONS):
            raise ValueError(f"SkillEnv sets {name} itself: its observations are text, and its actions are commands.")
        self._budget, self._defend = checked_count("budget", budget), _checked_flag("defend", defend)
        self._auto_craft = _checked_flag("auto_craft", auto_craft)
        self._task, self._options = task, options
        try:
            self._game = voxelgym.VoxelEnv(task, render_mode, xray=xray, **_OWN_OPTIONS, **options)
        except ValueError as error:
            if "parallel_env" in str(error):
                raise ValueError(f"SkillEnv plays one agent, and {str(error).partition(':')[0]}.") from None
            raise
        if (ticks := self._game.options["ticks_per_step"]) > _MOST_TICKS_PER_STEP:
            raise ValueError(f"SkillEnv needs ticks_per_step of at most {_MOST_TICKS_PER_STEP} to steer, not {ticks}.")
        self._limit = self._game.task_limits["max_steps"]
        if max_episode_steps is not None:
            self._limit = None if max_episode_steps == -1 else checked_count("max_episode_steps", max_episode_steps)
        self._actions, self.render_mode = AllActions(self._game), self._game.render_mode
        self._episode: _Episode | None = None
        self.observation_space = voxelgym.SharedText(MAX_TEXT, charset=CHARACTERS)
        self.action_space = gym.spaces.Text(MAX_COMMAND, charset=CHARACTERS)

    @property
    def world(self) -> voxelgym.WorldView:
        """A live view of the real world, for setting scenes and checking results. The next command sees any change."""
        return self._game.world

    @property
    def game(self) -> voxelgym.VoxelEnv:
        """The env that the commands are played in. Read it, but do not step or reset it."""
        return self._game

    def _playing(self, what: str) -> _Episode:
        if self._episode is None:
            raise ResetNeeded(f"Call reset() before {what}.")
        return self._episode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Start a new episode, and forget all that was seen.

        Args:
            seed: The world's seed, as for `VoxelEnv.reset`.
            options: A dict whose one key, `world_seed`, starts exactly that world.

        Returns:
            The first observation, which lists the commands, and an info dict as `step` gives.

        Raises:
            ValueError: The seed or an option is invalid.
        """
        observation, info = self._game.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        self._episode = _Episode(self._new_session(observation), info)
        return self._report(self._episode, _Outcome(ok=True), commands.HELP)

    def _new_session(self, observation: Any) -> Session:
        session = Session(self._game, self._actions, self._defend, self._auto_craft)
        session.seen.update(observation)
        session.seen.look()
        return session

    def _follow_player(self, episode: _Episode, observation: Any) -> None:
        """Take in an observation, in the session of the dimension that the player is now in."""
        if (dimension := episode.session.player.dimension) != episode.session.dimension:
            episode.elsewhere[episode.session.dimension] = episode.session
            episode.session = episode.elsewhere.get(dimension) or self._new_session(observation)
            episode.session.seen.update(observation)
            episode.session.seen.look()
        else:
            episode.session.seen.update(observation)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Run one command until it is done, fails, uses its budget, or the episode ends.

        Text that is not a command fails, lists the commands, and takes no step of the game.

        Args:
            action: The command.

        Returns:
            `(observation, reward, terminated, truncated, info)`. To the game's own info it adds `ok`, whether the
            command worked; `result`, which says so in words; and `steps`, the steps of the game that it took.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: `action` is not a string.
        """
        episode = self._playing("step()")
        if not isinstance(action, str):
            raise ValueError(f'An action is a command, such as "collect log 3", and not {type(action).__name__}.')
        self._follow_player(episode, self._game.observe())
        session, outcome = episode.session, _Outcome()
        session.seen.look()
        try:
            command = parse(action)
        except NotACommand as error:
            result = f"Not understood: {error}. {commands.HELP}"
        else:
            before, trial = _Tally(session), self.world.trial
            outcome.seeks_portal = command.verb == "wait" or (command.verb == "go" and "portal" in action.lower())
            self._run(episode, commands.run(session, command), outcome)
            result = _result(command.verb, outcome) + before.changes(self.world.trial == trial, outcome.reward)
        text, info = self._report(episode, outcome, result + self._ending(episode))
        return text, outcome.reward, episode.terminated, episode.truncated, info

    def _run(self, episode: _Episode, script: Job, outcome: _Outcome) -> None:
        """Play a command's script, and fill in its outcome."""
        if episode.terminated or episode.truncated:
            outcome.reason = "no more can be done until a reset"
            return
        session, trial = episode.session, self.world.trial
        try:
            name = next(script)
            while outcome.steps < self._budget and not (episode.terminated or episode.truncated):
                outcome.reward += self._take(episode, name)
                outcome.steps += 1
                if episode.session is not session and self.world.trial == trial:
                    outcome.ok = outcome.seeks_portal
                    outcome.reason = f"you are now in {DIMENSION_WORDS[episode.session.dimension]}"
                    return
                if episode.session is not session:
                    outcome.ok = bool(episode.info.get("success"))
                    how = "you completed the task" if outcome.ok else "the trial ended"
                    outcome.reason = f"{how}, and trial {self.world.trial + 1} has begun from the start"
                    return
                name = next(script)
            outcome.reason = f"it used its budget of {self._budget} steps. Give it again to go on"
        except StopIteration as end:
            outcome.ok, outcome.reason = True, end.value
        except CommandFailed as failure:
            outcome.reason = str(failure)
        except SkillFailed:
            outcome.reason = "something got in the way"
        finally:
            session.seen.guard.reset()
            script.close()
        if not outcome.ok and (episode.terminated or episode.truncated):
            outcome.ok = bool(episode.info.get("success")) and episode.session.player.health > 0
            outcome.reason = "" if outcome.ok else "the episode ended first"
        if outcome.steps:
            episode.session.seen.look()

    def _take(self, episode: _Episode, name: str) -> float:
        """Take one step of the game, and return its reward. A player whose head is under water swims up."""
        session, tick = episode.session, self.world.tick
        if session.seen.get_block(*cell_of(session.hands.eye)) in WATER:
            name += "+hop"
        observation, reward, episode.terminated, truncated, episode.info = self._game.step(self._actions.encode(name))
        episode.actions.append(name)
        episode.truncated = truncated or (not episode.terminated and len(episode.actions) == self._limit)
        if self.world.tick <= tick:  # a task with trials has started its world again
            episode.session, episode.elsewhere = self._new_session(observation), {}
        else:
            self._follow_player(episode, observation)
        return reward

    @staticmethod
    def _ending(episode: _Episode) -> str:
        if not (episode.terminated or episode.truncated):
            return ""
        if episode.session.player.health <= 0:
            return " You died, and the episode is over."
        if episode.info.get("success"):
            return " You completed the task, and the episode is over."
        if any(one.forbidden and one.progress for one in episode.session.player.clauses):
            return " You did what the goal forbids, and the episode is over."
        return " The episode is over." if episode.terminated else " Time is up, and the episode is over."

    def _clock(self, episode: _Episode) -> str:
        """Return "Step 450 of 2000. Trial 2 of 5, with 350 steps left."."""
        limits, world = self._game.task_limits, self.world
        clock = f"Step {len(episode.actions)}" + f" of {self._limit}" * bool(self._limit)
        if (trials := limits["trials"]) > 1:
            clock += f". Trial {world.trial + 1} of {trials}"
            if limits["max_steps"]:
                clock += (
                    f", with {limits['max_steps'] // trials - world.tick // self._actions.ticks_per_step} steps left"
                )
        return f"{clock}."

    def _report(self, episode: _Episode, outcome: _Outcome, result: str) -> tuple[str, dict[str, Any]]:
        text = describe(episode.session, self.world.instruction, result, self._clock(episode))
        info = {key: value.copy() if isinstance(value, np.ndarray) else value for key, value in episode.info.items()}
        return text, info | {"ok": outcome.ok, "result": result, "steps": outcome.steps}

    def render(self) -> Any:
        """Draw the world as it is now, between commands. `record` makes a video of every step.

        Returns:
            A uint8 array of shape (height, width, 3), as the options `render_size` and `render_camera` set it.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        return self._game.render()

    def record(self, out: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """Make a video of the episode so far, by playing its steps again from its seed.

        Changes that were made through `world` are not played again, so make those in an `on_reset`.

        Args:
            out: The file to write: an .mp4 or a .gif.
            **options: The video options of `voxelgym.record`, such as `size`, `speed` and `camera`.

        Returns:
            What `voxelgym.record` does.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: No step of the game has been taken, or an option is invalid.
        """
        names = self._playing("record()").actions
        if not names:
            raise ValueError("There is nothing to record: no command has taken a step of the game.")
        actions = (self._actions.encode(name)[None] for name in names)
        same = {name: value for name, value in self._options.items() if name.lower() != "seed_pool"}
        same |= {"actions": "multi", "obs": ["pose"], "seed_pool": None, "max_episode_steps": len(names)}
        seed = self.world.seed
        return voxelgym.record(self._task, out, lambda _: next(actions), steps=len(names), seed=seed, **same | options)

    def close(self) -> None:
        """Free the world's memory. A `reset` starts again."""
        self._episode = None
        self._game.close()


def _result(verb: str, outcome: _Outcome) -> str:
    """Return "Result: craft failed after 3 steps: why."."""
    taken = f" {'in' if outcome.ok else 'after'} {outcome.steps} step{'s' * (outcome.steps > 1)}" * (outcome.steps > 0)
    reason = f": {outcome.reason.removesuffix('.')}" * bool(outcome.reason)
    return f"Result: {verb} {'done' if outcome.ok else 'failed'}{taken}{reason}."


class _Tally:
    """What a player had before a command, to tell what changed."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._items, self._kills = session.hands.inventory(), session.fighter.kills.copy()
        self._health, self._achievements = session.player.health, session.player.achievements

    def changes(self, is_same_trial: bool, reward: float) -> str:
        """Return a sentence for each thing that has changed, each after a space."""
        session = self._session
        items, player = session.hands.inventory(), session.player
        if not is_same_trial:  # nothing that the player had is left to compare with
            return f" Reward {reward:+.4g}." * (reward != 0)

        def most(counts: Counter[str]) -> str:
            return counted(dict(counts.most_common(_MOST_CHANGES)))

        hurt, earned = (
            self._health - player.health,
            [name for name in player.achievements if name not in self._achievements],
        )
        parts = {
            "Gained": most(items - self._items),
            "Used up": most(self._items - items) if player.health > 0 else "",
            "Killed": most(session.fighter.kills - self._kills),
            "Lost": f"{hurt:.0f} health" * (hurt >= 1),
            "Achieved": listed(earned[:_MOST_CHANGES]),
            "Reward": f"{reward:+.4g}" * (reward != 0),
        }
        return "".join(f" {label} {text}." for label, text in parts.items() if text)
