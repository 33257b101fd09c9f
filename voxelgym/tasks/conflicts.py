"""Refuses or warns of options under which a task can be won without playing it."""

import warnings

from voxelgym.content.packing import content
from voxelgym.content.tables import Group
from voxelgym.state.events import Event, Role
from voxelgym.state.task import RuleParam, Task
from voxelgym.state.world import DAY_TICKS
from voxelgym.tasks.files.task import TaskFile
from voxelgym.tasks.options import Options

_DUSK, _DAWN = 13_000, 23_000  # about when monsters start and stop spawning on open ground


def check_conflicts(file: TaskFile, options: Options) -> None:
    """Raises ValueError if the options remove the task's waves, and warns if they remove what it must survive."""
    if file.counts(Event.CLEARED) and options.difficulty == "peaceful" and options.terrain != "classic":
        if _has_waves_of_monsters(Task.from_buffer_copy(file.task)):
            raise ValueError(
                f'{file.id} counts waves of monsters, and difficulty="peaceful" removes every monster. '
                'Use "easy", "normal" or "hard".'
            )
    if file.counts(Event.SURVIVED) and (reason := _lost_danger(file, options)):
        warnings.warn(f"{file.id} is won by staying alive, and {reason}.", stacklevel=2)


def _has_waves_of_monsters(task: Task) -> bool:
    troops = (task.stage.troops[number] for number in range(task.stage.troop_count))
    kinds = (troop.kinds.tickets[place] for troop in troops if troop.wave for place in range(troop.kinds.count))
    return any(content().kinds[kind].group == Group.MONSTER for kind in kinds)


def _lost_danger(file: TaskFile, options: Options) -> str | None:
    """Describes the danger that the file's own options have and these lack, if success is by surviving it."""
    task = Task.from_buffer_copy(file.task)
    terms = (task.terms[place] for place in range(task.term_count))
    ticks = [t.every for t in terms if t.event == Event.SURVIVED and t.role in (Role.SUCCESS, Role.FINAL_SUCCESS)]
    if not ticks or _can_starve(task, options):
        return None
    if _can_starve(task, file.options):
        return f'with difficulty="{options.difficulty}" starving does not kill, so a player need not look for food'
    if (setting := _why_no_monsters(task, options, ticks[0])) and not _why_no_monsters(task, file.options, ticks[0]):
        return f"with {setting} no monster attacks, so a player that does nothing can succeed"
    return None


def _can_starve(task: Task, options: Options) -> bool:
    return options.difficulty == "hard" and task.dials[RuleParam.HUNGER_DRAIN].least > 0


def _why_no_monsters(task: Task, options: Options, ticks: float) -> str | None:
    """Names the option, if any, that keeps natural monsters away for so many ticks."""
    if not options.mobs:
        return "mobs=False"
    if options.difficulty == "peaceful":
        return 'difficulty="peaceful"'
    if options.terrain == "classic":
        return 'terrain="classic"'
    for time in options.start_time if options.start_time and options.start != "cave" else ():
        if not _DUSK <= time <= _DAWN and (task.time_frozen or (_DUSK - time) % DAY_TICKS >= ticks):
            return f"start_time={time}, which leaves out the night,"
    return None
