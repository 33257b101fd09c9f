"""StepGuard: ends a command whose script goes round a loop without ever taking a step of the game."""

from .names import CommandFailed

_LIMIT = 100_000  # units of work between two steps. Reading the tick or the player's cell is one
PLAN_WORK = 200  # units, for the search for a route


class StepGuard:
    """Counts the work since the last step. A command's budget counts only steps, so it cannot end such a loop.

    A script's loop tests the clock or the player's place, runs another script, or plans a route, and each of those
    counts. No real time is measured, so an episode still repeats.
    """

    def __init__(self) -> None:
        self._work = 0

    def reset(self) -> None:
        """Start counting again."""
        self._work = 0

    def count(self, work: int = 1) -> None:
        """Count some work, and raise CommandFailed if there has been too much."""
        self._work += work
        if self._work > _LIMIT:
            raise CommandFailed("you are stuck. Try it from another place")
