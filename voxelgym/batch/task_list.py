"""`TaskList`: a batch's tasks by number, with what they need of the batch between them."""

import copy
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from voxelgym.state.capacity import Counts
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.files.encoding import Encoded
from voxelgym.tasks.files.packs import EnvPacks
from voxelgym.tasks.files.task import TaskFile, decode_task

MAX_TASKS = 1_000_000
MAX_ACHIEVEMENTS = 1 << 16  # different names in one batch: RewardTerm.column has 16 bits
# What a snapshot knows of a world's task: its number, its tables, and whether it came from add_task or replace_task.
Origin = tuple[int, Encoded, bool]


class TaskList(Sequence[EnvConfig]):
    """A batch's tasks. Its needs only grow, since an episode of a task that was replaced may still be under way.

    Args:
        configs: The tasks that the batch is made with.
        configure: Applies the env's options to a later task, and raises ValueError if that cannot join the batch.
        packs_are_option: Whether the content packs were given to the env, and did not come from the first task.

    Attributes:
        first: The task that the batch's spaces and extensions came from, even if it has been replaced.
        packs: The content packs that later tasks are read with.
        ids: The id of each task.
        achievements: The column of `info["achievements"]` for each name.
        has_success: Whether a task has a success condition.
        needs_optional_rules: Whether a task reaches the optional rules: see jit/optional_rules.py.
        has_trials: Whether a task has [trials].
        starts_in_nether: Whether a task starts in the Nether.
        longest_step: The most ticks in a step.
        reserve: The most that a new world can hold in each growing pool.
    """

    has_trials = starts_in_nether = False  # a list that a release pickled may lack these attributes

    def __init__(
        self,
        configs: Iterable[EnvConfig],
        configure: Callable[[TaskFile], EnvConfig] | None = None,
        packs_are_option: bool = False,
    ) -> None:
        self._configs: list[EnvConfig] = []
        self._numbers: dict[Hashable, dict[int, None]] = {}  # ordered sets, by lower-case name and by tables
        self._replaced: set[int] = set()  # the numbers whose task has been replaced
        self._configure = configure
        self.ids: list[str] = []
        self.achievements: dict[str, int] = {}
        self.has_success, self.needs_optional_rules, self.longest_step = False, False, 1
        self.reserve: Counts = (0, 0, 0, 0, 0)
        for config in configs:
            self.include_needs(config)
            self.put(len(self), config)
        self.first, self._initial_count = self._configs[0], len(self._configs)
        self.packs = EnvPacks(self.first.content, packs_are_option)

    @classmethod
    def of(cls, configs: Sequence[EnvConfig]) -> "TaskList":
        """Return `configs` if it is a TaskList, and otherwise a new one."""
        return configs if isinstance(configs, cls) else cls(configs)

    def __len__(self) -> int:
        return len(self._configs)

    def __getitem__(self, number: Any) -> Any:
        return self._configs[number]

    def __iter__(self) -> Iterator[EnvConfig]:
        return iter(self._configs)

    def copy(self) -> "TaskList":
        """Return a list that later changes to this one leave alone."""
        twin = copy.copy(self)
        vars(twin).update({name: part.copy() for name, part in vars(self).items() if hasattr(part, "copy")})
        twin._numbers = {key: dict(numbers) for key, numbers in self._numbers.items()}
        return twin

    @property
    def can_switch(self) -> bool:
        """Whether a world's task can change at a restart."""
        return len(self._configs) > 1 or bool(self._replaced)

    def named(self, name: str) -> Iterable[int]:
        """Return the numbers of the tasks that have this name, of any version and in any letter case."""
        return self._numbers.get(name.lower(), ())

    def equal_to(self, tables: Encoded) -> Iterable[int]:
        """Return the numbers of the tasks that were read from these tables."""
        return self._numbers.get(tables, ())

    def configure(self, file: TaskFile) -> EnvConfig:
        """Return a task with the env's options, or raise ValueError if it cannot join the batch."""
        if self._configure is None:
            raise ValueError("This env's task is fixed.")
        return self._configure(file)

    @property
    def plan_key(self) -> tuple[int, ...]:
        """The needs that a batch's launchers depend on, which must be made again when this changes."""
        flags = self.needs_optional_rules, self.has_trials, self.starts_in_nether
        return self.longest_step, len(self.achievements), *flags

    def covers(self, config: EnvConfig) -> bool:
        """Return whether the batch's needs already include a task's."""
        return (
            config.file.has_success <= self.has_success
            and config.needs_optional_rules <= self.needs_optional_rules
            and ("trials" in config.file.extra_sensors) <= self.has_trials
            and _starts_in_nether(config) <= self.starts_in_nether
            and config.options.ticks_per_step <= self.longest_step
            and all(map(operator.le, config.reserve, self.reserve))
            and all(map(self.achievements.__contains__, config.file.achievement_names))
        )

    def check_needs(self, config: EnvConfig) -> None:
        """Raise ValueError if a task's achievements are more than a batch can add."""
        names = config.file.achievement_names
        if len(self.achievements) + sum(name not in self.achievements for name in names) > MAX_ACHIEVEMENTS:
            raise ValueError(f"A batch's tasks may have {MAX_ACHIEVEMENTS:,} different names of achievements.")

    def include_needs(self, config: EnvConfig) -> None:
        """Raise the batch's needs to cover a task."""
        self.check_needs(config)
        for name in config.file.achievement_names:
            self.achievements.setdefault(name, len(self.achievements))
        self.has_success |= config.file.has_success
        self.needs_optional_rules |= config.needs_optional_rules
        self.has_trials |= "trials" in config.file.extra_sensors
        self.starts_in_nether |= _starts_in_nether(config)
        self.longest_step = max(self.longest_step, config.options.ticks_per_step)
        self.reserve = tuple(map(max, self.reserve, config.reserve))  # type: ignore[assignment]

    def put(self, number: int, config: EnvConfig) -> None:
        """Replace the task of this number, or append one if `number` is the length."""
        if number < len(self._configs):
            self._replaced.add(number)
            for key in _keys_of(self._configs[number]):
                del self._numbers[key][number]
                if not self._numbers[key]:
                    del self._numbers[key]
        self._configs[number : number + 1], self.ids[number : number + 1] = [config], [config.file.id]
        for key in _keys_of(config):
            self._numbers.setdefault(key, {})[number] = None

    def origin_of(self, number: int, config: EnvConfig) -> Origin:
        """Return what a snapshot records of a task that has, or had, this number."""
        return number, config.file.tables, number >= self._initial_count or number in self._replaced

    def resolve(self, id: str, fingerprint: str, origin: Origin | None) -> tuple[int, EnvConfig]:
        """Return the number and the task with which a snapshot's world goes on, or raise ValueError.

        That is the snapshot's own task if the batch has it, or has since replaced it. Otherwise a task that an env was
        made with gives way to any of the same fingerprint, and best of the same id.
        """
        if origin is not None:
            number, tables, came_later = origin
            for candidate, config in self._versions(number, tables):
                if config.fingerprint == fingerprint:
                    return candidate, config
            if came_later:
                raise ValueError(
                    f"The snapshot is of another task or terrain: {id}, which was given to add_task or replace_task. "
                    "Give this env the same task first."
                )
        name = id.removeprefix("voxelgym/").rpartition("-v")[0]
        for numbers in ((number for number in self.named(name) if self.ids[number] == id), range(len(self))):
            for number in numbers:
                if self._configs[number].fingerprint == fingerprint:
                    return number, self._configs[number]
        raise ValueError("The snapshot is of another task or terrain.")

    def _versions(self, number: int, tables: Encoded) -> Iterator[tuple[int, EnvConfig]]:
        """Yield each task that has these tables, after its number. One that has or had `number` comes first."""
        if number in (equal := self.equal_to(tables)):
            yield number, self._configs[number]
        elif number in self._replaced:
            try:
                yield number, self.configure(decode_task(self.first.content, tables))
            except ValueError:  # the snapshot is of another batch, with other spaces
                pass
        yield from ((other, self._configs[other]) for other in equal)


def _starts_in_nether(config: EnvConfig) -> bool:
    return config.options.start.lower() in ("nether", "fortress")


def _keys_of(config: EnvConfig) -> tuple[Hashable, ...]:
    return config.file.name.lower(), config.file.tables
