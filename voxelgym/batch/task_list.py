"""`TaskList`: a batch's tasks by number, with what they need of the batch between them."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from voxelgym.state.capacity import Counts
from voxelgym.tasks.env_config import EnvConfig

MAX_ACHIEVEMENTS = 1 << 16  # different names in one batch: RewardTerm.column has 16 bits


class TaskList(Sequence[EnvConfig]):
    """A batch's tasks. Its needs only grow, since an episode of a task that was replaced may still be under way.

    Attributes:
        first: The task that the batch's spaces came from, even if it has been replaced.
        ids: The id of each task.
        replaced: The numbers whose task has been replaced.
        achievements: The column of `info["achievements"]` for each name.
        has_success: Whether a task has a success condition.
        longest_step: The most ticks in a step.
        reserve: The most that a new world can hold in each growing pool.
    """

    def __init__(self, configs: Iterable[EnvConfig]) -> None:
        self._configs: list[EnvConfig] = []
        self._numbers: dict[str, dict[int, None]] = {}  # by lower-case name; the inner dict is an ordered set
        self.ids: list[str] = []
        self.replaced: set[int] = set()
        self.achievements: dict[str, int] = {}
        self.has_success, self.longest_step = False, 1
        self.reserve: Counts = (0, 0, 0, 0, 0)
        for config in configs:
            self.include_needs(config)
            self.put(len(self), config)
        self.first = self._configs[0]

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
        vars(twin).update({name: copy.copy(part) for name, part in vars(self).items() if name != "first"})
        twin._numbers = {name: dict(numbers) for name, numbers in self._numbers.items()}
        return twin

    @property
    def can_switch(self) -> bool:
        """Whether a world's task can change at a restart."""
        return len(self._configs) > 1 or bool(self.replaced)

    def named(self, name: str) -> Iterable[int]:
        """Return the numbers of the tasks that have this name, of any version and in any letter case."""
        return self._numbers.get(name.lower(), ())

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
        self.longest_step = max(self.longest_step, config.options.ticks_per_step)
        self.reserve = tuple(map(max, self.reserve, config.reserve))  # type: ignore[assignment]

    def put(self, number: int, config: EnvConfig) -> None:
        """Replace the task of this number, or append one if `number` is the length."""
        if number < len(self._configs):
            old = self._configs[number].file.name.lower()
            del self._numbers[old][number]
            if not self._numbers[old]:
                del self._numbers[old]
        self._configs[number : number + 1], self.ids[number : number + 1] = [config], [config.file.id]
        self._numbers.setdefault(config.file.name.lower(), {})[number] = None
