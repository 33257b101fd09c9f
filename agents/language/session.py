"""Session: the skills and the memory of one episode, and the loop in which a command retries its scripts."""

from collections.abc import Callable, Generator
from typing import cast

from voxelgym import VoxelEnv, WorldView

from ..skills.actions import Script, SkillFailed
from ..skills.geometry import Cell
from .controls import AllActions, Hands
from .dimension_view import DimensionView
from .fighting import WATCH_RANGE, Fighter
from .names import CommandFailed
from .navigation import Navigator
from .seen_world import SeenWorld

Job = Generator[str, None, str]  # a command's script, which returns what it has to say
_WATCH_TICKS = 4
_PATIENCE = 8  # failed tries in a row


class Session:
    """What the commands of one episode act through, in the dimension that the player was in when it was made.

    Attributes:
        auto_craft: The env's option of that name.
        dimension: The name of that dimension.
        start: The cell in which the episode began, or in which the player first came to the dimension.
        surface: The last cell in which the player stood under the sky, or None.
        heading: The (dx, dz) in which it last explored or tunnelled.
        tried: The entities and cells that this command has already tried.
    """

    def __init__(self, game: VoxelEnv, actions: AllActions, defend: bool, auto_craft: bool) -> None:
        options, limits = game.options, game.task_limits
        self.dimension = game.world.players[0].dimension
        world = cast(WorldView, DimensionView(game.world, self.dimension)) if options["dimensions"] else game.world
        self.seen = SeenWorld(world, options["xray"], options["gps"])
        self.hands = Hands(self.seen, actions, int(limits["pitch_limit"]), limits["digging"])
        self.navigator = Navigator(self.hands)
        self.fighter = Fighter(self.hands, self.navigator)
        self.player, self.auto_craft, self._defend = self.hands.player, auto_craft, defend
        self.start = self.hands.feet
        self.surface: Cell | None = None
        self.heading, self._next_watch = (0, 1), 0
        self.tried: set[object] = set()

    def is_underground(self) -> bool:
        """Return whether the player has a roof over its head. If not, remember the place as the way out."""
        if not (roofed := self.navigator.is_roofed(feet := self.hands.feet)) and self.player.on_ground:
            self.surface = feet
        return roofed

    def watching(self, script: Script, should_stop: Callable[[], object] = bool) -> Generator[str, None, bool]:
        """Run a script, and return whether it finished. It is broken off to fight, to dig out, or for `should_stop`."""
        self.seen.guard.count()
        for action in script:
            yield action
            if (tick := self.seen.tick) >= self._next_watch:
                self._next_watch = tick + _WATCH_TICKS
                if should_stop():
                    return False
                if (yield from self._react()):
                    return False
        return True

    def _react(self) -> Generator[str, None, bool]:
        self.seen.scan(WATCH_RANGE)
        if self.hands.is_buried():
            yield from self.hands.dig_out()
            return True
        if self._defend and self.fighter.attacker():
            yield from self.fighter.fight()
            return True
        return False

    def finish(self, attempt: Callable[[], Script], why: str, patience: int = 2) -> Script:
        """Run a script from its start until it gets to its end. Raise CommandFailed(why) once it has failed enough."""
        while True:
            try:
                if (yield from self.watching(attempt())):
                    return
            except SkillFailed:
                if (patience := patience - 1) < 0:
                    raise CommandFailed(why) from None
                yield from self._react()

    def repeat(self, attempt: Callable[[], Script], left: Callable[[], int], why: str) -> Script:
        """Run a script again and again until nothing is `left`. Raise CommandFailed(why) if it keeps failing."""
        failures = 0
        while (before := left()) > 0:
            tick = self.seen.tick
            try:
                yield from self.watching(attempt(), lambda: left() <= 0)
                failures = max(failures - 1, 0) if self.seen.tick > tick else failures + 1
            except SkillFailed:
                failures += 1
                yield from self._react()
            if left() < before:
                failures = 0
            if failures > _PATIENCE:
                raise CommandFailed(why)
