"""N worlds on one backend, of one task or of several that share their spaces. api/ checks the arguments."""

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
from voxelgym.backends.base import Backend, Plan, Tensor, kernels_of
from voxelgym.batch.buffers import allocate_buffers, attach_sensors, make_shards
from voxelgym.batch.footprint import check_memory
from voxelgym.batch.host_mirror import HostMirrors
from voxelgym.batch.lineage import Lineages
from voxelgym.batch.locking import guard_against_fork
from voxelgym.batch.memory import WorldMemory, sections_in_reach
from voxelgym.batch.snapshot import Snapshot, WorldImage, check_fits, state_version
from voxelgym.saves.maps import SavedMap
from voxelgym.sensors.registry import TEXT
from voxelgym.signals import uninterruptible
from voxelgym.sim.world.chunk_cache import assign_slots, list_needs
from voxelgym.sim.worldgen.generation import generate_columns, generate_sections
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.events import Event
from voxelgym.state.shard import Shard
from voxelgym.state.world import World, WorldState
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.episode import report_worlds, restart_worlds
from voxelgym.tasks.prefetching import prefetch_worlds
from voxelgym.tasks.stepping import TICK_KERNELS, open_steps
from voxelgym.tasks.switching import switch_tasks

_TERRAIN_KERNELS = (list_needs, generate_columns, assign_slots, generate_sections)


class ClosedError(ClosedEnvironmentError, RuntimeError):
    """A use of the worlds of an env that has been closed."""


def _check_pixels(backend: Backend, setup: EnvConfig, count: int) -> None:
    """The ray caster numbers a shard's pixels in 32 bits."""
    frames, size = math.ceil(count / backend.shard_count(count)) * setup.players, setup.senses.image_size
    if setup.senses.casts_rays and frames * math.prod(size) >= 2**31:
        raise ValueError(f"{count:,} worlds with images of {size} are too many pixels for one batch.")


class Batch:
    def __init__(
        self,
        setups: Sequence[EnvConfig],
        count: int,
        backend: Backend,
        autoreset: bool = False,
        sections: int | None = None,
        events: bool = False,
        cameras: Callable[["Batch"], None] | None = None,
        steps: bool = True,
    ) -> None:
        """With `autoreset`, a step restarts the worlds that ended on the step before. Worlds take tasks in turn.

        `sections` is the size of each player's section cache, if not the usual one. `events` keeps each step's events,
        for a reward function. `cameras` fills the camera sensors of the active worlds, in place of the ray caster.
        Without `steps`, the batch is only for showing states, and a step's kernels are not compiled ahead.
        """
        senses = setups[0].senses
        if senses.has_camera and sections is not None:  # the camera reads only the cache
            sections = max(sections, sections_in_reach(senses.reach, senses.core))
        _check_pixels(backend, setups[0], count)
        self.setups, self.setup = tuple(setups), setups[0]
        self.count, self.backend, self.players = count, backend, setups[0].players
        self._autoreset, self._sections, self._events, self._cameras = autoreset, sections, events, cameras
        self.lock = threading.RLock()  # held by each public call of the envs and the views
        self.started = False
        self.closed = ""  # why the worlds cannot be used, if they cannot
        self.lineages = Lineages(count)
        self.failures: tuple[str, ...] = ()  # for the text sensor: why each player's last action did nothing
        self._last_seeds: list[int] = []  # of a closed batch
        self.next_tasks = np.arange(count) % len(setups)
        longest_step = max(setup.options.ticks_per_step for setup in setups)
        restarting = [*[switch_tasks] * (len(setups) > 1), restart_worlds]
        early, late = senses.kernels()
        sensing: Plan = [[_TERRAIN_KERNELS, *early], late]
        self._refresh_plan: Plan = [*restarting, report_worlds, *sensing]
        opening = [*[prefetch_worlds] * backend.on_host, open_steps]
        self._step_plan: list[Any] = [*opening, [TICK_KERNELS * longest_step, restarting], *sensing]
        self._check_every = 1 if backend.on_host else CHECK_TICKS // longest_step
        check_memory(backend, setups, count, sections, events)  # before a wait for the compiler
        backend.prepare(kernels_of([*self._refresh_plan, *self._step_plan * steps]))
        self._allocate()
        guard_against_fork(self)

    def _allocate(self) -> None:
        backend, setups, count = self.backend, self.setups, self.count
        self.memory = WorldMemory(backend, setups, count, self.players, self.setup.senses.reach, self._sections)
        self.buffers = allocate_buffers(backend, setups, count, self.players, self._events)
        backend.assign(self.buffers["next_task"], self.next_tasks)
        if self._events:
            self.memory.record_events_in(self.buffers["events"])
        self._shards, self._scratch = make_shards(backend, self.setup, self.memory, self.buffers, self._autoreset)
        self._refresh = self._launcher(self._refresh_plan)
        self._step: Any = None  # made on the first step, which a batch that only draws never takes
        self._unchecked_steps = 0
        self._extra_sensors: dict[tuple[str, ...], tuple[dict[str, Tensor], Callable[[], None]]] = {}
        self._mirrors = HostMirrors()

    def _launcher(self, plan: Plan, shards: Sequence[Shard] | None = None) -> Callable[[], None]:
        launch, cameras = self.backend.launcher(shards or self._shards, plan), self._cameras
        # A signal handler may close the batch just before the launch, so the call owns the memory that it writes.
        launch.memory = self.memory, self.buffers, self._scratch  # type: ignore[attr-defined]
        if cameras is None or shards:
            return launch
        batch = weakref.proxy(self)

        @uninterruptible
        def launch_and_draw() -> None:
            launch()
            cameras(batch)

        return launch_and_draw

    @uninterruptible
    def close(self) -> None:
        """Free the worlds' memory. A later `reset` or `restore` allocates it again."""
        if self.closed:
            return
        if self.started:  # on a GPU, this also waits for the kernels that use the memory
            self._last_seeds = self.backend.to_numpy(self.buffers["seed"]).view(np.uint64).tolist()
        self.closed, self.started = "The env is closed, and its worlds are gone. Call reset() to use it again.", False
        del self.memory, self._refresh
        self.buffers, self._shards, self._scratch, self._step = {}, [], [], None
        self._extra_sensors, self._mirrors, self._cameras = {}, HostMirrors(), copy.copy(self._cameras)
        self.backend.release_memory()

    def check_open(self) -> None:
        if self.closed:
            raise ClosedError(self.closed)

    def _reopen(self) -> None:
        """Allocate again if the batch is closed, so that an unseeded reset goes on from the last seeds."""
        if self.closed:
            check_memory(self.backend, self.setups, self.count, self._sections, self._events)
            self._allocate()
            self.closed = ""
            if self._last_seeds:
                self.reset(np.ones(self.count, bool), self._last_seeds)

    @property
    def has_seeds(self) -> bool:
        """Whether an unseeded reset has earlier seeds to follow from."""
        return self.started or bool(self._last_seeds)

    @uninterruptible
    def plan_tasks(self, indices: Sequence[int], numbers: Sequence[int]) -> None:
        """Give worlds these tasks, or all of them one, from their next reset on."""
        self.next_tasks[indices] = numbers
        if not self.closed:
            self.backend.assign(self.buffers["next_task"], self.next_tasks)

    @uninterruptible
    def show(self, image: WorldImage, arrange: Callable[[World], None]) -> None:
        """Gives a batch of one world on the host this state, lets `arrange` change it, and senses it."""
        self.memory.load(0, image)
        arrange(self.on_host(0)[0])
        self.buffers["active"][0] = True
        self._refresh()

    @uninterruptible
    def use_map(self, saved: SavedMap) -> None:
        """Gives a batch of one task other chunks, of the same land. It senses them on its next step or `show`."""
        self._write_back()
        self.setup = self.setup.with_options(terrain=saved)
        self.setups = (self.setup,)
        self.memory.use_map(saved)

    @property
    def size(self) -> int:
        """In bytes."""
        return self.memory.size + sum(tensor.nbytes for tensor in (*self.buffers.values(), *self._scratch))

    @uninterruptible
    def reset(self, mask: np.ndarray, seeds: Sequence[int | None], elapsed_steps: np.ndarray | int = 0) -> None:
        """Restarts the worlds of the mask. One whose seed is None takes the seed that follows from its last."""
        self._reopen()
        self._write_back()
        self.lineages.reset(mask)
        values = {
            "restart": mask,
            "active": mask,
            "reseed": mask & [seed is not None for seed in seeds],
            "elapsed_steps": mask * elapsed_steps,
        }
        known = self.backend.to_numpy(self.buffers["seed"]).view(np.uint64).tolist()
        chosen = [seed if given else old for seed, old, given in zip(seeds, known, values["reseed"], strict=True)]
        values["seed"] = np.array(chosen, np.uint64).view(np.int64)
        for name, value in values.items():
            self.backend.assign(self.buffers[name], value)
        self._refresh()
        self.started = True

    @uninterruptible
    def restart_ended(self) -> None:
        for name in ("restart", "active"):
            self.backend.assign(self.buffers[name], self.buffers["ended"])
        self._refresh()

    def step(self, actions: Any) -> None:
        """Advance every world. Only the launch changes their state, so Ctrl-C leaves them before or after the step."""
        self._write_back()
        if self._step is None:
            self._step = self._launcher(self._step_plan)
        if self._unchecked_steps >= self._check_every:
            if np.count_nonzero(self.backend.to_numpy(self.buffers["needs_room"])):  # this waits for a GPU
                self._grow_crowded_worlds()
            self._unchecked_steps = 0
        if "events" in self.buffers:
            self.buffers["events"][...] = 0
        self.backend.assign(self.buffers["actions"], actions)
        self._unchecked_steps += 1
        self._step()

    @uninterruptible
    def _grow_crowded_worlds(self) -> None:
        for index in self.backend.to_numpy(self.buffers["needs_room"]).nonzero()[0].tolist():
            self.memory.make_room(index)
        self.buffers["needs_room"][...] = False

    def observation(self, copy: bool) -> Tensor | dict[str, Tensor]:
        obs, sensors = self.setup.options.obs, [name for name in self.setup.sensors if name != TEXT]
        if obs == "flat":
            return self.backend.flatten([self.buffers[name] for name in sensors])
        arrays = {name: self.buffers[name] for name in sensors}
        arrays = self.backend.copies(arrays) if copy else arrays
        return arrays["rgb"] if obs == "rgb" else arrays

    def sense(self, *names: str) -> list[Tensor]:
        """Reads some sensors now, whether or not the observation has them. Not for the camera's."""
        self._write_back()
        if names not in self._extra_sensors:
            senses = dataclasses.replace(self.setup.senses, names=names)
            buffers, shards = attach_sensors(self.backend, senses, self._shards, self.count * self.players)
            early, late = senses.kernels()
            self._extra_sensors[names] = buffers, self._launcher([early + late], shards)
        buffers, launch = self._extra_sensors[names]
        launch()
        return list(self.backend.copies({name: buffers[name] for name in names}).values())

    def setup_of(self, index: int) -> EnvConfig:
        self.check_open()
        return self.setup if len(self.setups) == 1 else self.setups[int(self.buffers["task"][index])]

    def images(self, indices: Sequence[int]) -> list[WorldImage]:
        with self.lock:
            self._write_back()
            return [self.memory.export(index) for index in indices]

    def hashes(self, indices: Sequence[int]) -> list[int]:
        """Returns each world's hash. The record of blocks touched is left out where only a reward function uses it."""
        return [
            (image if self.setup_of(index).file.counts(Event.REACHED) else image.without_reached()).hash()
            for index, image in zip(indices, self.images(indices), strict=True)
        ]

    def snapshot(self, indices: Sequence[int]) -> Snapshot:
        ended = self.backend.to_numpy(self.buffers["ended"])[list(indices)].tolist()
        tasks = tuple((setup.file.id, setup.fingerprint) for setup in map(self.setup_of, indices))
        lineages, failures = tuple(self.lineages[index] for index in indices), self.failures
        return Snapshot(state_version(), tasks, tuple(self.images(indices)), tuple(ended), lineages, failures)

    @uninterruptible
    def restore(self, snapshot: Snapshot, indices: Sequence[int]) -> None:
        """Restores one image into each world, or a single image into all of them, and senses those worlds."""
        check_fits(snapshot, {setup.fingerprint for setup in self.setups}, len(indices))
        self._reopen()
        self._write_back()
        ended, active = np.array(self.backend.to_numpy(self.buffers["ended"])), np.zeros(self.count, bool)
        for place, index in enumerate(indices):
            row = place % len(snapshot)
            self._take_task(index, *snapshot._tasks[row])
            self.memory.load(index, snapshot._images[row])
            next_serial = WorldState.from_buffer_copy(snapshot._images[row].state).next_serial
            self.lineages.restore(index, snapshot._lineages[row] if snapshot._lineages else (), next_serial)
            ended[index], active[index] = snapshot._ended[row], True
        self.backend.assign(self.buffers["ended"], ended)
        self.backend.assign(self.buffers["active"], active)
        self.failures = snapshot._failures
        self._refresh()
        self.started = True

    def _take_task(self, index: int, id: str, fingerprint: str) -> None:
        """The snapshot's own task if the batch has it, and otherwise the first in which its state means the same."""
        if len(self.setups) > 1:
            fitting = [number for number, setup in enumerate(self.setups) if setup.fingerprint == fingerprint]
            number = next((number for number in fitting if self.setups[number].file.id == id), fitting[0])
            if number != int(self.buffers["task"][index]):
                self.buffers["task"][index] = number
                self.memory.assign_task(index, number)

    def on_host(self, index: int) -> tuple[World, WorldMemory, int]:
        """A world that Python can read and change, with its memory and its index there.

        For a GPU this is a copy, which goes back before the batch next does anything.
        """
        self.check_open()
        memory = self.memory
        if not self.backend.on_host:
            memory, index = self._mirrors.mirror_of(memory, index, self.setup_of), 0
        world = World.from_address(memory.address_of(index))
        world.owner = memory  # keeps it allocated for as long as the struct is held
        return world, memory, index

    def _write_back(self) -> None:
        """Make the backend's memory current, by copying back the worlds that were changed on the host."""
        if self.closed:
            raise ClosedError(self.closed)
        if self._mirrors:
            self._mirrors.upload(self.memory)

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:
            state = self.snapshot(range(self.count)) if self.started else None, self.next_tasks.copy()
        arguments = self._autoreset, self._sections, self._events, self._cameras
        return _rebuild, (self.setups, self.count, self.backend.device, self.backend.threads, arguments, *state)


def _rebuild(
    setups: Sequence[EnvConfig],
    count: int,
    device: str,
    threads: int,
    arguments: Any,
    snapshot: Snapshot | None,
    next_tasks: np.ndarray,
) -> Batch:
    batch = Batch(setups, count, open_backend(device, threads), *arguments)
    batch.plan_tasks(range(count), next_tasks.tolist())
    if snapshot:
        batch.restore(snapshot, range(count))
    return batch
