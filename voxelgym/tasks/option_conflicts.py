"""Checks for env options that conflict with a task: those that remove its monsters, or the danger it is about."""

import warnings

from voxelgym.content.ids import Item
from voxelgym.content.spawn_checks import check_kind_exists
from voxelgym.content.tables import Content, Group
from voxelgym.sim.worldgen.packing import DEFAULT_SETTINGS
from voxelgym.state.events import SUBJECTS, Event, RewardTerm, Role, Subject
from voxelgym.state.scenario import MobGroup
from voxelgym.state.task import RuleParam, Site, Task
from voxelgym.state.world import DAY_TICKS
from voxelgym.tasks.files.arrays import rows_of
from voxelgym.tasks.files.task import TaskFile
from voxelgym.tasks.options import Options

_DUSK, _DAWN = 13_000, 23_000  # ticks: about when monsters start and stop spawning on open ground


def check_conflicts(file: TaskFile, options: Options) -> None:
    """Check that the options leave the task worth playing.

    It warns if they remove the danger that a survival task is about.

    Raises:
        ValueError: If the task counts cleared waves of monsters, and the difficulty removes monsters, or if an option
            is for a generator that the terrain does not use, or if the task needs dimensions and they are off.
    """
    _check_generator_options(file.options, options)
    if options.dimensions and options.terrain == "classic":
        raise ValueError('dimensions=True needs an unbounded overworld, and terrain="classic" is bounded.')
    if Site.__members__.get(options.start.upper(), Site.LAND) >= Site.NETHER:
        if not options.dimensions:
            raise ValueError(f"start={options.start!r} needs dimensions=True.")
        if file.arrays.maze or file.arrays.trail:
            built = "maze" if file.arrays.maze else "trail"
            raise ValueError(f"start={options.start!r} is outside the overworld, where {file.id} has its {built}.")
    if not options.dimensions:
        _check_no_dimensional_kinds(file)
        if counted := _counted_in_dimensions(file):
            raise ValueError(f"{file.id} counts {counted}, which needs dimensions=True.")
    if file.grammar:
        file.grammar.tiers_for(options.goal_split, options.goal_tiers)
    elif options.goal_split != Options.goal_split or options.goal_tiers:
        raise ValueError(f"goal_split and goal_tiers need a task that has [goals], and {file.id} has none.")
    if file.counts_event(Event.CLEARED) and options.difficulty == "peaceful" and options.terrain != "classic":
        if _has_waves_of_monsters(file):
            raise ValueError(
                f'{file.id} counts waves of monsters, and difficulty="peaceful" removes every monster. '
                'Use "easy", "normal" or "hard".'
            )
    if file.counts_event(Event.SURVIVED) and (reason := _removed_danger(file, options)):
        warnings.warn(f"{file.id} is won by staying alive, and {reason}.", stacklevel=2)


def _check_generator_options(own: Options, options: Options) -> None:
    """Refuse a setting that the terrain would ignore, unless it is the task's `own` and the terrain is another."""
    if options.terrain == "biomes" or not isinstance(options.terrain, str):  # a saved world has its own settings
        return
    ignored = ["start"] * (options.start.upper() not in Site.__members__)
    if (settings := options.generator_settings) != DEFAULT_SETTINGS:
        names = ("biomes",) if options.terrain == "natural" else settings._fields
        ignored += [name for name in names if getattr(settings, name) != getattr(DEFAULT_SETTINGS, name)]
    for name in ignored:
        if own.terrain == options.terrain or getattr(own, name) != getattr(options, name):
            needed = '"biomes"' if name in ("start", "biomes") else '"natural" or "biomes"'
            raise ValueError(f'{name}={getattr(options, name)!r} needs terrain={needed}, and not "{options.terrain}".')


def _check_no_dimensional_kinds(file: TaskFile) -> None:
    """Refuse a task whose [mobs], or whose packs' natural spawns, have a kind that needs dimensions."""
    content, groups = file.content_set, rows_of(MobGroup, file.arrays.mob_groups)
    kinds = [group.kinds.tickets[i] for group in groups for i in range(group.kinds.count)]
    if content.packs:
        kinds += [row["id"] for row in content.definitions.kinds.values() if row.get("spawns")]
    for kind in kinds:
        check_kind_exists(content, kind, has_dimensions=False)


def _counted_in_dimensions(file: TaskFile) -> str | None:
    """Describe something that a task counts and that only a world with dimensions has, or return None."""
    content = file.content_set
    for term in rows_of(RewardTerm, file.arrays.terms):
        if term.event in (Event.ENTERED, Event.OPENED):
            return f"the event {Event(term.event).name.lower()}"
        subjects = [term.subjects[i] for i in range(term.subject_count)]
        if SUBJECTS[Event(term.event)] == Subject.KIND and subjects:
            if all(content.tables.kinds[kind].dimensional for kind in subjects):
                return f"the kind {content.Kind(subjects[0]).name.lower()}"
        if term.event == Event.PLACED and subjects == [Item.EYE_OF_ENDER]:
            return "placing eye_of_ender"
        if (
            term.event == Event.CRAFTED
            and subjects
            and all(item in content.definitions.dimensional for item in subjects)
        ):
            items = Content.from_buffer_copy(file.content).items  # its own [recipes] work in any world
            if all(items[item].recipe.dimensional for item in subjects):
                return f"crafting {content.item_names[subjects[0]]}"
    return None


def _has_waves_of_monsters(file: TaskFile) -> bool:
    mob_groups = rows_of(MobGroup, file.arrays.mob_groups)
    kinds = (group.kinds.tickets[i] for group in mob_groups if group.wave for i in range(group.kinds.count))
    return any(file.content_set.tables.kinds[kind].group == Group.MONSTER for kind in kinds)


def _removed_danger(file: TaskFile, options: Options) -> str | None:
    """Describe the danger of a survival task that `options` remove from its file's own, or return None."""
    task = Task.from_buffer_copy(file.task)
    terms = rows_of(RewardTerm, file.arrays.terms)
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
    """Name the option, if any, that keeps monsters from spawning naturally in the first `ticks` ticks."""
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
