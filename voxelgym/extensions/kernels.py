"""The kernels that run users' sensors, rewards and tick rules: one for each, compiled when an env is made."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import cloudpickle

from voxelgym.extensions import reading, writing
from voxelgym.extensions.budget import MAX_SAVED, REFILL, lacks_reserve
from voxelgym.extensions.definitions import Extension
from voxelgym.jit import clear, floor, language, rule, threads
from voxelgym.jit.user_functions import OutputRows, UserFunction, freeze
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import World

Kernel = Callable[[Shard], None]
_BAD_ARGUMENT, _OVER_BUDGET, _NOT_FINITE = 1, 2, 3  # in Shard.extension_errors
_CAUSES = {
    _BAD_ARGUMENT: "used an index, id or place that is out of range, an entity that does not exist or a variable "
    "with no value, or took an int's negative power or its `//` or `%` by 0, or used a kind or a dimension that needs "
    "the option dimensions=True",
    _OVER_BUDGET: f"changed the world too fast: tick rules may add {REFILL} edits a tick, and save up {MAX_SAVED:,}",
    _NOT_FINITE: "returned a reward that is not finite",
}


def _public_rules(module: Any) -> list[Any]:
    own = (value for name, value in vars(module).items() if not name.startswith(("_", "is_")) and callable(value))
    return [value for value in own if value in language.RULES and value.__module__ == module.__name__]


READERS, WRITERS = _public_rules(reading), _public_rules(writing)


@rule
def note_playing(shard: Shard) -> None:
    """Note which agents this step can pay: those that have not terminated, in worlds that are not restarting."""
    for offset in threads(shard.count * shard.players):
        world, player, row = agent_of(shard, offset)
        shard.playing[row] = not (shard.restart[world] or shard.worlds[world].players[player].score.out)


@rule
def settle_extensions(shard: Shard) -> None:
    """Clear the tick rules' state in worlds that have just started, and ask for room for their changes."""
    for offset in threads(shard.count):
        world = shard.first + offset
        w = shard.worlds[world]
        if shard.active[world] and w.state.tick == 0:
            clear(w.extension[0])
        shard.needs_room[world] |= lacks_reserve(w)


@rule
def _region_of(w: World, player: int) -> reading.Region:
    return w, (dimension_at(floor(w.entities[player].x)),)


def _named(kernel: Kernel, function: UserFunction) -> Kernel:
    kernel.__name__ = "".join(letter for letter in function.function.__name__ if letter.isalnum() or letter == "_")
    return rule(kernel)


@functools.cache
def _sensor_kernel(function: UserFunction, number: int, rows: OutputRows) -> Kernel:
    def kernel(shard: Shard) -> None:
        for offset in threads(shard.count * shard.players):
            world, player, row = agent_of(shard, offset)
            w = shard.worlds[world]
            if not shard.active[world]:
                continue
            if function(_region_of(w, player), (w, player), rows(shard.extension_outputs[number], row))[0]:
                shard.extension_errors[number] = _BAD_ARGUMENT

    return _named(kernel, function)


@functools.cache
def _reward_kernel(function: UserFunction, number: int) -> Kernel:
    def kernel(shard: Shard) -> None:
        for offset in threads(shard.count * shard.players):
            world, player, row = agent_of(shard, offset)
            if shard.playing[row]:
                w = shard.worlds[world]
                failed, reward = function(_region_of(w, player), (w, player))
                if failed or not reward - reward == 0.0:
                    shard.extension_errors[number] = _BAD_ARGUMENT if failed else _NOT_FINITE
                else:
                    shard.reward[row] += reward

    return _named(kernel, function)


@functools.cache
def _tick_kernel(function: UserFunction, number: int, refill: int) -> Kernel:
    def kernel(shard: Shard) -> None:
        for offset in threads(shard.count):
            if shard.ticks_left[shard.first + offset] > 0:
                w = shard.worlds[shard.first + offset]
                games_effort, w.state.effort = w.state.effort, MAX_SAVED - max(w.extension[0].spent - refill, 0)
                if function(_region_of(w, 0))[0]:
                    shard.extension_errors[number] = _BAD_ARGUMENT if w.state.effort > 0 else _OVER_BUDGET
                w.extension[0].spent, w.state.effort = MAX_SAVED - w.state.effort, games_effort

    return _named(kernel, function)


class ExtensionError(IndexError, RuntimeError):
    """A user's sensor, reward or tick rule that went wrong while it ran. Memory is intact, and the env can go on."""


class ExtensionSet:
    """The extensions of one env, frozen with the values that their globals and closures had when it was made."""

    def __init__(self, extensions: Sequence[Extension], sensors: Collection[str], enums: Mapping[Any, Any]) -> None:
        """Freeze the functions.

        Args:
            extensions: In the order in which they run.
            sensors: The names in the observation. A sensor that is not among them is left out.
            enums: For `Block`, `Item` or `Kind`, the env's own enum with the names of its packs.
        """
        self.extensions = [one for one in extensions if one.kind != "sensor" or one.name in sensors]
        self._functions = []
        for one in self.extensions:
            refused = dict.fromkeys(WRITERS * (one.kind != "on_tick"), f"an ext.{one.kind} cannot change the world")
            self._functions.append(freeze(one.py_func, one.kind == "reward", READERS + WRITERS, refused, enums))

    def _of_kind(self, kind: str) -> list[tuple[UserFunction, int]]:
        return [(self._functions[number], number) for number, one in enumerate(self.extensions) if one.kind == kind]

    @property
    def has_state(self) -> bool:
        """Whether each world needs an ExtensionState."""
        return bool(self._of_kind("on_tick"))

    @property
    def can_end_episodes(self) -> bool:
        """Whether a tick rule calls `ext.end_episode`, and so may report a success."""
        return any(writing.end_episode in function.rules for function in self._functions)

    def opening_kernels(self) -> list[Kernel]:
        """Return what runs before a step's ticks."""
        return [note_playing] * bool(self._of_kind("reward"))

    def tick_kernels(self) -> list[Kernel]:
        """Return what runs in each tick. The first refills the budget that they share."""
        return [_tick_kernel(*one, REFILL * (place == 0)) for place, one in enumerate(self._of_kind("on_tick"))]

    def reward_kernels(self) -> list[Kernel]:
        """Return what runs after a step's ticks."""
        return [_reward_kernel(*one) for one in self._of_kind("reward")]

    def settling_kernels(self) -> list[Kernel]:
        """Return what runs after a step or a restart, and before the sensors."""
        return [settle_extensions] * self.has_state

    def sensor_kernels(self) -> list[Kernel]:
        """Return the sensors' kernels, which may run side by side."""
        spaces: list[Any] = [one.space for one in self.extensions]
        return [
            _sensor_kernel(function, number, OutputRows(spaces[number].dtype.name, spaces[number].shape))
            for function, number in self._of_kind("sensor")
        ]

    def error(self, number: int, code: int) -> ExtensionError:
        """Return the error for an entry of Shard.extension_errors."""
        source = self.extensions[number].py_func.__code__
        return ExtensionError(
            f"{source.co_filename}, line {source.co_firstlineno}: {self.extensions[number].name} {_CAUSES[code]}. "
            "It was stopped there. On the CPU, NUMBA_DISABLE_JIT=1 gives a traceback."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (cloudpickle.dumps(vars(self)),)


def _unpickled(state: bytes) -> ExtensionSet:
    extensions = ExtensionSet((), (), {})
    vars(extensions).update(cloudpickle.loads(state))
    return extensions
