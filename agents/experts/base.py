"""ScriptedExpert: the base of every task's expert. Its plan is a generator, which starts afresh in each episode."""

from typing import Any

from voxelgym import WorldView

from ..skills.actions import ActionSet, Script


class ScriptedExpert:
    """Plays the first player of one world of `env`, which is an unwrapped single, vector or PettingZoo env.

    Raises:
        ValueError: If the env has actions="multi", and the class does not set `accepts_multi`.
    """

    accepts_multi = False

    def __init__(self, env: Any) -> None:
        self.actions = ActionSet(env)
        if self.actions.is_multi and not self.accepts_multi:
            raise ValueError(f'{type(self).__name__} plays by named actions: use actions="discrete".')
        self._seed, self._tick = -1, 0
        self._script: Script = iter(())

    def play(self, world: WorldView) -> Script:
        """Return the script of one episode. Once it runs out, the player does nothing."""
        raise NotImplementedError

    def act(self, world: WorldView) -> Any:
        """Return the next action. Call it once before each step.

        It knows a new episode by another seed or, on the same seed, by a tick that has not gone up.
        """
        seed, tick = self._seed, self._tick
        self._seed, self._tick = world.seed, world.tick
        if self._seed != seed or self._tick <= tick:
            self._script = self.play(world)
        action = next(self._script, "noop")
        try:
            return self.actions.encode(action)
        except KeyError:
            raise ValueError(
                f"With these options {type(self).__name__} needs the action {action!r}, which the task lacks. "
                "Use the task's own ticks_per_step."
            ) from None
