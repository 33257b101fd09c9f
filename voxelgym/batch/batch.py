"""N worlds on one backend, of one task or of several that share their spaces. api/ checks the arguments."""

import dataclasses
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from voxelgym.backends import open_backend
from voxelgym.backends.base import Backend, Plan, Tensor
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.buffers import allocate_buffers, attach_sensors, make_shards
from voxelgym.batch.footprint import check_memory
from voxelgym.batch.memory import WorldMemory, sections_in_reach
from voxelgym.batch.snapshot import Snapshot, WorldImage, state_version
from voxelgym.saves.maps import SavedMap
from voxelgym.sensors.catalogue import TEXT
from voxelgym.sim.world.generation import generate_columns, generate_sections
from voxelgym.sim.world.residency import assign_slots, list_needs
from voxelgym.state.room import CHECK_TICKS
from voxelgym.state.world import World
from voxelgym.tasks.episode import report_worlds, restart_worlds
from voxelgym.tasks.prefetching import prefetch_worlds
from voxelgym.tasks.setup import Setup
from voxelgym.tasks.stepping import TICK_KERNELS, open_steps
from voxelgym.tasks.switching import switch_tasks

_TERRAIN_KERNELS = (list_needs, generate_columns, assign_slots, generate_sections)


def _check_pixels(backend: Backend, setup: Setup, count: int) -> None:
    """The ray caster numbers a shard's pixels in 32 bits."""
    frames, size = math.ceil(count / backend.shard_count(count)) * setup.players, setup.senses.image_size
    if setup.senses.casts_rays and frames * math.prod(size) >= 2**31:
        raise ValueError(f"{count:,} worlds with images of {size} are too many pixels for one batch.")


class Batch:
    def __init__(
        self,
        setups: Sequence[Setup],
        count: int,
        backend: Backend,
        autoreset: bool = False,
        sections: int | None = None,
        events: bool = False,
        cameras: Callable[["Batch"], None] | None = None,
    ) -> None:
        """With `autoreset`, a step restarts the worlds that ended on the step before. Worlds take tasks in turn.

        `sections` is the size of each player's section cache, if not the usual one. `events` keeps each step's events,
        for a reward function. `cameras` fills the camera sensors of the active worlds, in place of the ray caster.
        """
        senses, players, mixed = setups[0].senses, setups[0].players, len(setups) > 1
        if senses.has_camera and sections is not None:  # the camera reads only the cache
            sections = max(sections, sections_in_reach(senses.reach, senses.core))
        check_memory(backend, setups, count, sections, events)
        _check_pixels(backend, setups[0], count)
        self.setups, self.setup = tuple(setups), setups[0]
        self.count, self.backend, self.players = count, backend, players
        self._arguments = autoreset, sections, events, cameras
        self._cameras = cameras
        self.started = False
        self.memory = WorldMemory(backend, setups, count, players, senses.reach, sections)
        self.buffers = allocate_buffers(backend, setups, count, players, events)
        backend.assign(self.buffers["next_task"], np.arange(count) % len(setups))
        if events:
            self.memory.record_events_in(self.buffers["events"])
        self._shards, self._scratch = make_shards(backend, self.setup, self.memory, self.buffers, autoreset)
        longest_step = max(setup.options.ticks_per_step for setup in setups)
        restarting = [*[switch_tasks] * mixed, restart_worlds]
        early, late = senses.kernels()
        sensing: Plan = [[_TERRAIN_KERNELS, *early], late]
        self._refresh = self._launcher([*restarting, report_worlds, *sensing])
        opening = [*[prefetch_worlds] * backend.on_host, open_steps]
        self._step_plan: Plan = [*opening, [TICK_KERNELS * longest_step, restarting], *sensing]
        self._step: Any = None  # compiled on the first step, which a batch that only draws never takes
        self._check_every = 1 if backend.on_host else CHECK_TICKS // longest_step
        self._unchecked_steps = 0
        self._extra_sensors: dict[tuple[str, ...], tuple[dict[str, Tensor], Callable[[], None]]] = {}
        self._mirrors: dict[int, tuple[WorldMemory, WorldImage]] = {}

    def _launcher(self, plan: Plan) -> Callable[[], None]:
        launch, cameras, batch = self.backend.launcher(self._shards, plan), self._cameras, weakref.proxy(self)
        if cameras is None:
            return launch

        def launch_and_draw() -> None:
            launch()
            cameras(batch)

        return launch_and_draw

    def show(self, image: WorldImage, arrange: Callable[[World], None]) -> None:
        """Gives a batch of one world on the host this state, lets `arrange` change it, and senses it."""
        self.memory.load(0, image)
        arrange(self.on_host(0)[0])
        self.buffers["active"][0] = True
        self._refresh()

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

    def reset(self, mask: np.ndarray, seeds: Sequence[int | None], elapsed_steps: np.ndarray | int = 0) -> None:
        """Restarts the worlds of the mask. One whose seed is None takes the seed that follows from its last."""
        self._write_back()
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

    def restart_ended(self) -> None:
        for name in ("restart", "active"):
            self.backend.assign(self.buffers[name], self.buffers["ended"])
        self._refresh()

    def step(self, actions: Any) -> None:
        if self._step is None:
            self._step = self._launcher(self._step_plan)
        self._write_back()
        if "events" in self.buffers:
            self.buffers["events"][...] = 0
        self.backend.assign(self.buffers["actions"], actions)
        self._step()
        self._unchecked_steps += 1
        if self._unchecked_steps >= self._check_every:
            self._unchecked_steps = 0
            self._grow_crowded_worlds()

    def _grow_crowded_worlds(self) -> None:
        """On a GPU, this waits for the step to finish."""
        crowded = self.backend.to_numpy(self.buffers["needs_room"]).nonzero()[0]
        if len(crowded):
            self.buffers["needs_room"][...] = False
            for index in crowded.tolist():
                self.memory.make_room(index)

    def observation(self, copy: bool) -> Tensor | dict[str, Tensor]:
        obs, sensors = self.setup.options.obs, [name for name in self.setup.sensors if name != TEXT]
        if obs == "flat":
            return self.backend.flatten([self.buffers[name] for name in sensors])
        arrays = {name: self.buffers[name] for name in sensors}
        arrays = self.backend.copies(arrays) if copy else arrays
        return arrays["rgb"] if obs == "rgb" else arrays

    def sense(self, *names: str) -> list[Tensor]:
        """Reads some sensors now, whether or not the observation has them. Not for the camera's."""
        if names not in self._extra_sensors:
            senses = dataclasses.replace(self.setup.senses, names=names)
            buffers, shards = attach_sensors(self.backend, senses, self._shards, self.count * self.players)
            early, late = senses.kernels()
            self._extra_sensors[names] = buffers, self.backend.launcher(shards, [early + late])
        buffers, launch = self._extra_sensors[names]
        self._write_back()
        launch()
        return list(self.backend.copies({name: buffers[name] for name in names}).values())

    def setup_of(self, index: int) -> Setup:
        return self.setup if len(self.setups) == 1 else self.setups[int(self.buffers["task"][index])]

    def images(self, indices: Sequence[int]) -> list[WorldImage]:
        self._write_back()
        return [self.memory.export(index) for index in indices]

    def snapshot(self, indices: Sequence[int]) -> Snapshot:
        ended = self.backend.to_numpy(self.buffers["ended"])[list(indices)].tolist()
        tasks = tuple((setup.file.id, setup.fingerprint) for setup in map(self.setup_of, indices))
        return Snapshot(state_version(), tasks, tuple(self.images(indices)), tuple(ended))

    def restore(self, snapshot: Snapshot, indices: Sequence[int]) -> None:
        """Restores one image into each world, or a single image into all of them, and senses those worlds."""
        self._check_fits(snapshot, len(indices))
        self._write_back()
        ended, active = np.array(self.backend.to_numpy(self.buffers["ended"])), np.zeros(self.count, bool)
        for place, index in enumerate(indices):
            self._take_task(index, *snapshot._tasks[place % len(snapshot)])
            self.memory.load(index, snapshot._images[place % len(snapshot)])
            ended[index], active[index] = snapshot._ended[place % len(snapshot)], True
        self.backend.assign(self.buffers["ended"], ended)
        self.backend.assign(self.buffers["active"], active)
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

    def _check_fits(self, snapshot: Snapshot, worlds: int) -> None:
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"restore takes what snapshot() returned, not a {type(snapshot).__name__}.")
        if snapshot._version != state_version():
            raise ValueError(f"The snapshot is of rules version {snapshot._version}, and this is {state_version()}.")
        if {fingerprint for _, fingerprint in snapshot._tasks} - {setup.fingerprint for setup in self.setups}:
            raise ValueError("The snapshot is of another task or terrain.")
        if len(snapshot) not in (1, worlds):
            raise ValueError(f"The snapshot holds {len(snapshot)} worlds, and cannot be restored into {worlds}.")

    def on_host(self, index: int) -> tuple[World, WorldMemory, int]:
        """A world that Python can read and change, with its memory and its index there.

        For a GPU this is a copy, which goes back before the batch next does anything.
        """
        memory = self.memory
        if not self.backend.on_host:
            if index not in self._mirrors:
                image = self.memory.export(index)
                self._mirrors[index] = WorldMemory(CpuBackend(1), [self.setup_of(index)], 1, self.players, 0, 0), image
                self._mirrors[index][0].load(0, image)
            memory, index = self._mirrors[index][0], 0
        return World.from_address(memory.address_of(index)), memory, index

    def _write_back(self) -> None:
        while self._mirrors:
            index, (mirror, original) = self._mirrors.popitem()
            if (image := mirror.export(0)) != original:
                self.memory.load(index, image)

    def __reduce__(self) -> tuple[Any, ...]:
        snapshot = self.snapshot(range(self.count)) if self.started else None
        state = snapshot, np.array(self.backend.to_numpy(self.buffers["next_task"]))
        return _rebuild, (self.setups, self.count, self.backend.device, self.backend.threads, self._arguments, *state)


def _rebuild(
    setups: Sequence[Setup],
    count: int,
    device: str,
    threads: int,
    arguments: Any,
    snapshot: Snapshot | None,
    next_tasks: np.ndarray,
) -> Batch:
    batch = Batch(setups, count, open_backend(device, threads), *arguments)
    batch.backend.assign(batch.buffers["next_task"], next_tasks)
    if snapshot:
        batch.restore(snapshot, range(count))
    return batch
