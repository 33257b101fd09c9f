"""The `Batch`: allocates, resets, steps and restores N worlds on one backend. api/ validates its arguments."""

import copy
import dataclasses
import math
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ClosedEnvironmentError

from voxelgym.backends import open_backend
from voxelgym.backends.base import Backend, Kernel, Plan, Tensor, kernels_of
from voxelgym.batch.buffers import allocate_buffers, attach_sensors, buffer_of, make_shards
from voxelgym.batch.entity_identity import Lineages
from voxelgym.batch.host_mirror import HostMirrors
from voxelgym.batch.levels import EPISODES, MaybeSeeds, apply_reset_seeds
from voxelgym.batch.locking import guard_against_fork, refuse_if_pending
from voxelgym.batch.memory import WorldMemory, sections_in_reach
from voxelgym.batch.memory_estimate import check_memory
from voxelgym.batch.pending import PendingStep
from voxelgym.batch.plans import make_plans
from voxelgym.batch.scene_calls import SceneCalls
from voxelgym.batch.snapshot import Snapshot, WorldImage, tasks_for
from voxelgym.batch.snapshotting import load_snapshot, take_snapshot
from voxelgym.batch.task_changes import switch_to_tasks
from voxelgym.batch.task_list import TaskList
from voxelgym.jit.optional_rules import need_optional_rules
from voxelgym.saves.saved_map import SavedMap
from voxelgym.sensors.registry import TEXT
from voxelgym.signals import defer_interrupts
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.events import Event
from voxelgym.state.shard import Shard
from voxelgym.state.world import World
from voxelgym.tasks.callbacks import end_agents
from voxelgym.tasks.env_config import EnvConfig


class ClosedError(ClosedEnvironmentError, RuntimeError):
    """Raised when the worlds of a closed env are used."""


def _check_pixels(backend: Backend, config: EnvConfig, count: int) -> None:
    """Raise ValueError if a shard has too many pixels for the ray caster, which indexes them in 32 bits."""
    frames, size = math.ceil(count / backend.shard_count(count)) * config.players, config.sensor_set.image_size
    if config.sensor_set.casts_rays and frames * math.prod(size) >= 2**31:
        raise ValueError(f"{count:,} worlds with images of {size} are too many pixels for one batch.")


class Batch:
    """N worlds of one task, or of several that share their spaces.

    Args:
        configs: The tasks. Worlds are assigned to them round-robin. A `TaskList` becomes the batch's own.
        count: The number of worlds.
        backend: Where the worlds are stored and stepped.
        autoreset: Whether a step restarts the worlds that ended on the step before.
        sections: The size of each player's section cache, or None for the default.
        events: Whether to keep each step's event counts, for a reward function.
        cameras: Fills the camera sensors of the active worlds, in place of the ray caster.
        steps: If False, the batch only displays states, and the step's kernels are not compiled in advance.

    Attributes:
        buffers: The input and output arrays, by the name of their field in `Shard`.
        plans: The kernels that it runs.
        started: Whether the worlds hold a state, which they do after a reset or a restore.
        next_tasks: For each world, the index in `configs` of the task that its next reset starts.
    """

    def __init__(
        self,
        configs: Sequence[EnvConfig],
        count: int,
        backend: Backend,
        autoreset: bool = False,
        sections: int | None = None,
        events: bool = False,
        cameras: Callable[["Batch"], None] | None = None,
        steps: bool = True,
    ) -> None:
        configs = TaskList.of(configs)
        sensor_set = configs.first.sensor_set
        if sensor_set.has_camera and sections is not None:  # the camera reads only the cache
            sections = max(sections, sections_in_reach(sensor_set.reach, sensor_set.core))
        check_memory(backend, configs, count, sections, events)
        _check_pixels(backend, configs[0], count)
        self.configs, self.config = configs, configs.first
        self.count, self.backend, self.players = count, backend, configs[0].players
        self._autoreset, self._sections, self._events, self._cameras = autoreset, sections, events, cameras
        self.lock = threading.RLock()  # held by each public call of the envs and the views
        self.pending: PendingStep | None = None  # from `step_async` until `step_wait`
        self.started = False
        self.closed = ""  # the error message while the batch is closed, and otherwise empty
        self.lineages = Lineages(count)
        self.failures: tuple[str, ...] = ()  # for the text sensor: why each player's last action did nothing
        self._last_seeds: list[int] = []  # the seeds that the worlds had when the batch was closed
        self._last_levels: Any = None  # and their `Level` rows
        self.next_tasks = np.arange(count) % len(configs)
        self._sensor_buffers = {name: buffer_of(name) for name in self.config.sensors if name != TEXT}
        self._make_plans(steps)
        self._allocate()
        guard_against_fork(self)

    def _make_plans(self, steps: bool = True) -> None:
        """List the kernels that the batch's tasks need, and load them."""
        if self.configs.needs_optional_rules:
            need_optional_rules()
        self.plans = plans = make_plans(self.configs, self.backend, self.count)
        self._check_every = 1 if self.backend.on_host else CHECK_TICKS // self.configs.longest_step
        self.backend.prepare(kernels_of([*plans.refresh, *(plans.step if steps else ())]))

    def _allocate(self) -> None:
        backend, configs, count = self.backend, self.configs, self.count
        self.memory = WorldMemory(backend, configs, count, self.players, self.config.sensor_set.reach, self._sections)
        self.buffers = allocate_buffers(backend, self.config, len(configs.achievements), count, self._events)
        self.memory.plan_tasks(self.next_tasks)
        if self._events:
            self.memory.record_events_in(self.buffers["events"])
        self._shards, self._scratch = make_shards(backend, self.config, self.memory, self.buffers, self._autoreset)
        self._make_launchers()
        self._unchecked_steps = 0
        self._rows: dict[int, list[tuple[str, np.ndarray]]] = {}
        self._extra_sensors: dict[tuple[str, ...], tuple[dict[str, Tensor], Callable[[], None]]] = {}
        self._mirrors = HostMirrors()
        self._scenes = SceneCalls(backend, self.memory)

    def _make_launchers(self) -> None:
        """Make the functions that run the plans, in place of any that were made from earlier plans or shards."""
        self._refresh = self._launcher(self.plans.refresh)
        self._step: Any = None  # made on the first step, which a batch that only draws never takes
        self._other_launchers: dict[Any, Callable[[], None]] = {}

    def _launcher(self, plan: Plan, shards: Sequence[Shard] | None = None) -> Callable[[], None]:
        """Return a function that runs a plan of kernels over the batch's shards, or over `shards`."""
        launch, cameras = self.backend.launcher(shards or self._shards, plan), self._cameras
        # A signal handler may close the batch just before the launch, so the call owns the memory that it writes.
        launch.memory = self.memory, self.buffers, self._scratch  # type: ignore[attr-defined]
        if cameras is None or shards:
            return launch
        batch, finishing = weakref.proxy(self), self.config.sensor_set.finishing_kernels
        finish = self._launcher(finishing, self._shards) if finishing else None

        @defer_interrupts
        def launch_and_draw() -> None:
            launch()
            cameras(batch)
            if finish:
                finish()

        return launch_and_draw

    @defer_interrupts
    def close(self) -> None:
        """Free the worlds' memory. A later `reset` or `restore` allocates it again."""
        if self.closed:
            return
        if self.started:  # on a GPU, this also waits for the kernels that use the memory
            self._last_seeds = self.backend.to_numpy(self.buffers["seed"]).view(np.uint64).tolist()
        self._last_levels = self._level_rows()
        self.closed, self.started = "The env is closed, and its worlds are gone. Call reset() to use it again.", False
        del self.memory, self._refresh, self._other_launchers, self._scenes, self._rows
        self.buffers, self._shards, self._scratch, self._step = {}, [], [], None
        self._extra_sensors, self._mirrors, self._cameras = {}, HostMirrors(), copy.copy(self._cameras)
        self.backend.release_memory()

    def check_open(self) -> None:
        """Raise ClosedError if the batch is closed."""
        if self.closed:
            raise ClosedError(self.closed)

    def _reopen(self) -> None:
        """Allocate again if the batch is closed, so that an unseeded reset goes on from the last seeds."""
        if self.closed:
            check_memory(self.backend, self.configs, self.count, self._sections, self._events)
            self._allocate()
            self.closed = ""
            if self._last_seeds:
                self.reset(np.ones(self.count, bool), self._last_seeds, world_seeds=self._last_seeds)
            if self._last_levels is not None:
                self.backend.assign(self.buffers["levels"], self._last_levels)

    def _level_rows(self) -> np.ndarray:
        """Return a host copy of every world's `Level`."""
        return np.array(self.backend.to_numpy(self.buffers["levels"]))

    def episode_of(self, index: int) -> int:
        """Return how many episodes a world has started, which tells apart two episodes with the same seed."""
        return int(self.buffers["levels"][index, EPISODES])

    @property
    def has_seeds(self) -> bool:
        """Whether there are earlier seeds from which an unseeded reset can derive new ones."""
        return self.started or bool(self._last_seeds)

    @defer_interrupts
    def plan_tasks(self, indices: Sequence[int] | np.ndarray, numbers: Sequence[int] | np.ndarray) -> None:
        """Set the task of these worlds from their next reset on. `numbers` has one index for each, or one for all."""
        self.next_tasks[indices] = numbers
        if not self.closed:
            self.memory.plan_tasks(self.next_tasks)

    def replan(self) -> None:
        """Make the plans and their launchers again, after the needs of the tasks have grown."""
        self._make_plans()
        if not self.closed:
            self._make_launchers()
            self._extra_sensors = {}

    @defer_interrupts
    def show(self, image: WorldImage, arrange: Callable[[World], None]) -> None:
        """Load a state into a CPU batch of one world, let `arrange` modify it, and run the sensors."""
        self.memory.load(0, image)
        arrange(self.on_host(0)[0])
        self.buffers["active"][0] = True
        self._refresh()

    @defer_interrupts
    def use_map(self, saved: SavedMap) -> None:
        """Replace the saved map of a single-task batch with another set of chunks of the same terrain.

        The sensors show the change after the next step or `show`.
        """
        self._write_back()
        self.config, memory = self.config.with_options(terrain=saved), self.memory
        self.configs = TaskList([self.config])
        memory.tasks.put(refs := memory.tasks.store(0, self.config, self.configs.achievements))
        memory.plan_tasks(self.next_tasks)
        for index in range(self.count):
            memory.assign_task(index, refs)
        memory.reclaim_tasks(at_once=True)

    @property
    def shards(self) -> Sequence[Shard]:
        """The arguments of the kernels."""
        return self._shards

    @property
    def size(self) -> int:
        """The memory that the batch has allocated, in bytes."""
        return self.memory.size + sum(tensor.nbytes for tensor in (*self.buffers.values(), *self._scratch))

    @defer_interrupts
    def reset(
        self,
        mask: np.ndarray,
        seeds: MaybeSeeds,
        elapsed_steps: np.ndarray | int = 0,
        world_seeds: MaybeSeeds | None = None,
        fallback: MaybeSeeds | None = None,
    ) -> None:
        """Restart the worlds where `mask` is True. `apply_reset_seeds` describes the three kinds of seed."""
        self._reopen()
        self._write_back()
        self.lineages.reset(mask)
        levels = self._level_rows()
        reseed, exact = apply_reset_seeds(levels, "seed_pool" in self.buffers, mask, seeds, world_seeds, fallback)
        values = {
            "levels": levels,
            "restart": mask,
            "active": mask,
            "reseed": reseed,
            "seed": np.where(reseed, exact, self.backend.to_numpy(self.buffers["seed"])),
            "elapsed_steps": mask * elapsed_steps,
        }
        for name, value in values.items():
            self.backend.assign(self.buffers[name], value)
        self._refresh()
        self.started = True
        if "extension_errors" in self.buffers:
            self._raise_extension_errors()

    @defer_interrupts
    def restart_ended(self) -> None:
        """Restart the worlds whose episodes have ended, for "SameStep" autoreset."""
        self._write_back()
        for name in ("restart", "active"):
            self.backend.assign(self.buffers[name], self.buffers["ended"])
        self._refresh()

    def refresh(self, mask: np.ndarray | None = None, first: Kernel | None = None) -> None:
        """Run the sensors of the worlds of a mask, or of all, after the kernel `first` if there is one."""
        self._write_back()
        if mask is None:
            self.buffers["active"][...] = True
        else:
            self.backend.assign(self.buffers["active"], mask)
        alive = self.backend.copy(self.buffers["alive"])
        (self._launcher_of(first, then_refresh=True) if first else self._refresh)()
        if mask is None:  # an agent that an edit has killed is still paid for its last step, as if nobody had looked
            self.backend.assign(self.buffers["alive"], alive)

    def terminate(self, agents: Tensor) -> None:
        """End the episodes of the agents of a mask, as part of the step that has just been taken."""
        if not self.backend.on_host or np.count_nonzero(agents):
            self._write_back()
            # The sensors of an agent that leaves a world of several change, as its action masks do.
            self._set_terminated(agents, self._launcher_of(end_agents, then_refresh=self.players > 1))

    @defer_interrupts
    def _set_terminated(self, agents: Tensor, launch: Callable[[], None]) -> None:
        self.buffers["terminated"] |= agents
        launch()

    def _launcher_of(self, kernel: Kernel, then_refresh: bool) -> Callable[[], None]:
        """Return a function that runs a kernel which is in no step, and may then run the active worlds' sensors."""
        if (key := (kernel, then_refresh)) not in self._other_launchers:
            self._other_launchers[key] = (
                self._launcher([kernel, *self.plans.refresh])
                if then_refresh
                else self._launcher([kernel], self._shards)
            )
        return self._other_launchers[key]

    def step(self, actions: Any) -> None:
        """Advance every world. Only the launch changes their state, so Ctrl-C leaves them before or after the step."""
        self._write_back()
        if self._step is None:
            self._step = self._launcher(self.plans.step)
        self._launch_step(self._step, actions)

    def step_unobserved(self, actions: Any) -> None:
        """Advance every world as `step` does, but run no sensor, as for the steps that an action repeat skips."""
        self._write_back()
        if "unobserved" not in self._other_launchers:
            self._other_launchers["unobserved"] = self._launcher(self.plans.unobserved_step, self._shards)
        self._launch_step(self._other_launchers["unobserved"], actions)

    def _launch_step(self, launch: Callable[[], None], actions: Any) -> None:
        self._prepare_step()
        self.backend.assign(self.buffers["actions"], actions)
        self._unchecked_steps += 1
        launch()

    def _prepare_step(self) -> None:
        """Grow the pools and report failed extensions, if that check is due, and clear the events."""
        if self._unchecked_steps >= self._check_every:
            if 1 in self.backend.to_numpy(self.buffers["needs_room"]).tobytes():  # this waits for a GPU
                self._grow_full_pools()
            self._scenes.check_capacity()
            self._unchecked_steps = 0
            if "extension_errors" in self.buffers:
                self._raise_extension_errors()
        if "events" in self.buffers:
            self.buffers["events"][...] = 0

    @defer_interrupts
    def _grow_full_pools(self) -> None:
        """Enlarge the pools of the worlds that have reported that they are running out of capacity."""
        for index in self.backend.to_numpy(self.buffers["needs_room"]).nonzero()[0].tolist():
            self.memory.make_room(index)
        self.buffers["needs_room"][...] = False

    def _raise_extension_errors(self) -> None:
        """Raise ExtensionError, once, if a user's function has failed. This waits for a GPU."""
        codes = self.backend.to_numpy(self.buffers["extension_errors"]).tolist()
        if any(codes):
            self.buffers["extension_errors"][...] = 0
            raise self.config.extension_set.error(*next(pair for pair in enumerate(codes) if pair[1]))

    def observation(self, copy: bool) -> Tensor | dict[str, Tensor]:
        """Return the sensors' arrays, with a row for each agent: a dict, or one array for obs="flat" and obs="rgb"."""
        if self.backend.on_host and "extension_errors" in self.buffers:
            self._raise_extension_errors()
        obs, arrays = self.config.options.obs, {name: self.buffers[key] for name, key in self._sensor_buffers.items()}
        if obs == "flat":
            return self.backend.flatten(list(arrays.values()))
        arrays = self.backend.copies(arrays) if copy else arrays
        return arrays["rgb"] if obs == "rgb" else arrays

    def sensor_rows(self, agent: int) -> list[tuple[str, np.ndarray]]:
        """Return each sensor's name, with a view of one agent's row of its buffer. For the CPU only."""
        if "extension_errors" in self.buffers:
            self._raise_extension_errors()
        if agent not in self._rows:
            self._rows[agent] = [(name, self.buffers[key][agent]) for name, key in self._sensor_buffers.items()]
        return self._rows[agent]

    def sense(self, *names: str) -> list[Tensor]:
        """Run some sensors now and return copies, even if they are not in the observation. Not the camera."""
        self._write_back()
        if names not in self._extra_sensors:
            sensor_set = dataclasses.replace(self.config.sensor_set, names=names)
            buffers, shards = attach_sensors(self.backend, sensor_set, self._shards, self.count * self.players)
            early, late = sensor_set.kernels()
            self._extra_sensors[names] = buffers, self._launcher([early + late], shards)
        buffers, launch = self._extra_sensors[names]
        launch()
        return list(self.backend.copies({name: buffers[name] for name in names}).values())

    def config_of(self, index: int) -> EnvConfig:
        """Return the config of the task that a world is playing."""
        self.check_open()
        return self.memory.config_of(index) if self.configs.can_switch else self.config

    def images(self, indices: Sequence[int]) -> list[WorldImage]:
        """Return the state of each of these worlds, as bytes."""
        with self.lock:
            self._write_back()
            return [self.memory.export(index) for index in indices]

    def hashes(self, indices: Sequence[int]) -> list[int]:
        """Return each world's state hash. The record of blocks touched is left out unless the task itself uses it."""
        return [
            (image if self.config_of(index).file.counts_event(Event.REACHED) else image.without_reached()).hash()
            for index, image in zip(indices, self.images(indices), strict=True)
        ]

    def snapshot(self, indices: Sequence[int]) -> Snapshot:
        """Return a snapshot of these worlds."""
        return take_snapshot(self, indices)

    @defer_interrupts
    def restore(self, snapshot: Snapshot, indices: Sequence[int]) -> None:
        """Load one state into each of these worlds, or a single state into all of them, and run their sensors."""
        tasks = tasks_for(snapshot, self.configs, len(indices))
        self._reopen()
        self._write_back()
        if self.configs.can_switch:
            switch_to_tasks(self, indices, tasks)
        load_snapshot(self, snapshot, indices)
        self._refresh()
        self.started = True

    def on_host(self, index: int) -> tuple[World, WorldMemory, int]:
        """Return a world that Python can read and change, the memory that holds it, and its index in that memory.

        For a GPU this is a host copy, whose changes are uploaded before the batch's next operation.
        """
        self.check_open()
        memory = self.memory
        if not self.backend.on_host:
            self._scenes.finish()
            memory, index = self._mirrors.mirror_of(memory, index, self.config_of), 0
        world = World.from_address(memory.address_of(index))
        world.owner = memory  # keeps it allocated for as long as the struct is held
        return world, memory, index

    def scene_calls(self) -> SceneCalls:
        """Return the runner of batched scene calls, once the worlds hold all earlier changes."""
        self._write_back()
        return self._scenes

    def _write_back(self) -> None:
        """Finish any scene call, and upload changes to host copies of worlds. Raise ClosedError if it is closed."""
        if self.closed:
            raise ClosedError(self.closed)
        self._scenes.finish()
        if self._mirrors:
            self._mirrors.upload(self.memory)

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:
            refuse_if_pending(self, "copying or pickling the env")
            state = self.snapshot(range(self.count)) if self.started else None, self.next_tasks.copy()
            levels, configs = self._last_levels if self.closed else self._level_rows(), self.configs.copy()
        arguments = self._autoreset, self._sections, self._events, self._cameras
        return _rebuild, (
            configs,
            self.count,
            self.backend.device,
            self.backend.threads,
            arguments,
            *state,
            levels,
        )


def _rebuild(
    configs: Sequence[EnvConfig],
    count: int,
    device: str,
    threads: int,
    arguments: Any,
    snapshot: Snapshot | None,
    next_tasks: np.ndarray,
    levels: np.ndarray | None = None,
) -> Batch:
    """Make a batch from its pickled parts."""
    batch = Batch(configs, count, open_backend(device, threads), *arguments)
    batch.plan_tasks(range(count), next_tasks.tolist())
    if levels is not None:  # they may hold next seeds, even before a reset
        batch.backend.assign(batch.buffers["levels"], levels)
    if snapshot:
        batch.restore(snapshot, range(count))
    return batch
