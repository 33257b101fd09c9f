"""`JaxBatch`: a batch that runs the calls which compiled JAX code makes, on XLA's buffers.

The host never reads a call's arguments. It queues a kernel that checks them, a copy of that check's few flags, and then
the call itself, whose kernels do nothing if the check has failed. Only then does it wait, and only for the flags. So
it raises in the very call that is wrong, while a GPU already has the whole step to work on.
"""

import ctypes
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from voxelgym.backends.base import Backend, Plan, kernels_of
from voxelgym.batch.batch import Batch, ClosedError
from voxelgym.batch.slot_memory import SlotMemory
from voxelgym.jax.transfers import CudaTransfers, HostTransfers, check_device
from voxelgym.jit.structs import dtype_of
from voxelgym.sensors.camera.history import restore_histories, save_histories
from voxelgym.signals import defer_interrupts
from voxelgym.state.calls import REFUSAL_BITS, Call, Refusal, WorldInput
from voxelgym.tasks import calls, slots
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.stepping import open_steps

Buffers = Mapping[str, Any]  # XLA's, by the name of the batch's buffer that each is copied to or from
TOKEN = "token"  # the name of the token among a call's inputs and outputs
_TICKING_CALLS = ("step", "start_step")
_REFUSALS = {
    Refusal.NO_SUCH_SLOT: "World {world} names slot {slot}, and the env was made with num_slots={count}. A slot is "
    "from 0 to num_slots - 1, or -1 to leave a world out.",
    Refusal.EMPTY_SLOT: "World {world} is to be restored from slot {slot}, in which nothing has been saved. A reset "
    "empties the slots, unless it is given after=state.",
    Refusal.SHARED_SLOT: "Several worlds are to be saved in slot {slot}, which holds one. Give the others -1.",
}
_OLD_STATE = (
    "This state is old: the worlds live outside JAX, and have moved on since. Use each state once, for the next call, "
    "and go back with env.save and env.restore. A step whose result is dropped uses it up too, as in a vmapped "
    "lax.cond. If the newest state is lost, as after an error or Ctrl-C, call reset."
)
_STATE_BEFORE_RESET = (
    "This state is old: the worlds live outside JAX, and have been reset since. XLA may run two resets of one compiled "
    "function in either order: write reset(key, after=state), or give each, such as an evaluation's, an env of its own."
)
_FOREIGN_STATE = "This state is not from this env: it is another's, a checkpoint's, or has been changed. Call reset."


class JaxBatch(Batch):
    """N worlds that restart in the step that ends them, and `slot_count` slots to save them in.

    Args:
        configs: The tasks.
        count: The number of worlds.
        backend: A `CpuBackend` or a `RawCudaBackend`.
        slot_count: The number of slots.
        events: Whether a step is two calls, "start_step" and "finish_step", with the user's functions between them.
        final_observations: Whether a step has a first stage, which observes the worlds before any restart.
    """

    def __init__(
        self,
        configs: Sequence[EnvConfig],
        count: int,
        backend: Backend,
        slot_count: int,
        events: bool,
        final_observations: bool,
    ) -> None:
        self.slot_count, self._final_observations = slot_count, final_observations
        self._transfers = (HostTransfers if backend.on_host else CudaTransfers)(backend)
        self._first_token = self._newest_token = secrets.randbits(62)  # so that another env's tokens are not accepted
        self._reset_token = self._first_token  # the one that the last reset returned
        super().__init__(configs, count, backend, events=events, steps=False)

    def _plans(self) -> dict[str, list[Plan]]:
        """Return, by the name of each call, the plan of its check and then those of its stages."""
        opening, ticking, restarting, sensing = self.plans.stages
        check, refreshing = [calls.check_call], self.plans.refresh
        start = [*(calls.take_actions if kernel is open_steps else kernel for kernel in opening), *ticking]
        finish = [calls.record_results, *restarting, *sensing]

        def stages(first: Plan) -> list[Plan]:
            return [[*first, *sensing], finish] if self._final_observations else [[*first, *finish]]

        plans: dict[str, list[Plan]] = {
            "reset": [check, [calls.open_resets, *refreshing]],
            "set_next_seeds": [check, [calls.store_next_seeds]],
        }
        if self._events:
            plans["start_step"] = [check, [*start, calls.report_rewards]]
            plans["finish_step"] = [check, *stages([calls.take_outcomes])]
        else:
            plans["step"] = [check, *stages(start)]
        if self.slot_count:
            has_flow = "histories" in self.buffers
            plans["save"] = [[slots.check_saves], [slots.save_worlds, *[save_histories] * has_flow]]
            plans["restore"] = [
                [slots.check_restores],
                [slots.restore_worlds, *[restore_histories] * has_flow, *refreshing],
            ]
            plans["empty_slots"] = [[slots.empty_slots]]  # not a call, but the start of a reset that has no token
        return plans

    def _make_launchers(self) -> None:
        """Allocate what the calls need, and make their launchers, so that none compiles while XLA waits."""
        self._allocate_call()
        plans = self._plans()
        self.backend.prepare([kernel for parts in plans.values() for plan in parts for kernel in kernels_of(plan)])
        made = iter(self.backend.launchers(self._shards, [plan for parts in plans.values() for plan in parts]))
        self._calls: dict[str, list[Callable[[], None]]] = {name: [next(made) for _ in plans[name]] for name in plans}
        self._refresh = self._launcher(self.plans.refresh)
        self._step, self._other_launchers = None, {}

    def _allocate_call(self) -> None:
        """Allocate the `Call` and its pools, as the buffers "call" and "call.<pool>", and point the shards at it."""
        backend, buffers, request = self.backend, self.buffers, self._transfers.request
        self._slots = (
            SlotMemory(backend, self.memory, self.slot_count, "histories" in buffers) if self.slot_count else None
        )
        lengths = dict.fromkeys(("outcomes", "results", "tallies"), self.count * self.players) | {"inputs": self.count}
        lengths |= {"actions": buffers["actions"].nbytes // 8, "earned": buffers["achievements"].nbytes}
        for name, length in lengths.items():
            pool = getattr(request, name)
            buffers[f"call.{name}"] = backend.zeros([length * ctypes.sizeof(pool.element)], np.uint8)
            pool.address, pool.length = backend.address(buffers[f"call.{name}"]), length
        if self._slots:
            request.slots.address, request.slots.length = backend.address(self._slots.table), self.slot_count
        request.senses_twice = self._final_observations
        buffers["call"] = backend.upload(bytes(request))
        self._address = backend.address(buffers["call"])
        for shard in self._shards:
            shard.call.address, shard.call.length = self._address, 1
        spans = {name: (backend.address(tensor), tensor.nbytes) for name, tensor in buffers.items()}
        self._input_spans = spans | {TOKEN: (self._address + Call.layout["given"].offset, 8)}
        self._output_spans = spans | {TOKEN: (self._address + Call.layout["following"].offset, 8)}

    def close(self) -> None:
        """Free the worlds and the slots, for good."""
        with self.lock:
            super().close()
            self.closed, self._slots, self._calls = "The env is closed, and its worlds are gone.", None, {}

    @defer_interrupts
    def call(self, name: str, context: Any, inputs: Buffers, outputs: Sequence[Buffers]) -> None:
        """Run a call for XLA. If it is refused, raise, and leave the worlds and the newest token as they were.

        Args:
            name: A key of `_plans`.
            context: XLA's execution context.
            inputs: Copied in before the check. Only a reset may lack a token, and it then empties the slots.
            outputs: For each stage, what is copied out after it. The last has the token.
        """
        check_device(self.backend, outputs[-1][TOKEN])
        with self.lock, self._transfers.during(context):
            if self.closed:
                raise ClosedError(self.closed)
            if name in _TICKING_CALLS:
                self._prepare_step()
            if self._slots and TOKEN not in inputs:  # XLA may run this reset before or after another state's saves
                self._calls["empty_slots"][0]()
            while (reply := self._attempt(name, inputs, outputs)).lacks_room and self._slots:
                grow = self._slots.make_room_to_save if name == "save" else self._slots.make_room_to_restore
                grow(self._named_slots())
            self._newest_token += 1
            if name == "reset":
                self._reset_token = self._newest_token
            if name in _TICKING_CALLS:  # if no pool was full before this step, the check for that can wait again
                self._unchecked_steps = 1 + self._unchecked_steps * reply.needs_room
            # A GPU's step is still running, so a failure in it is raised by the next call.
            is_known = self.backend.on_host or name == "reset" or reply.extension_failed
            if is_known and "extension_errors" in self.buffers:
                self._raise_extension_errors()

    def _attempt(self, name: str, inputs: Buffers, outputs: Sequence[Buffers]) -> Call:
        """Queue a call, and return the result of its check, or raise ValueError if that has refused it."""
        transfers, (check, *stages) = self._transfers, self._calls[name]
        request = transfers.request
        request.given = request.expected = self._newest_token
        request.following = self._newest_token + 1
        transfers.copy(self._address, ctypes.addressof(request), ctypes.sizeof(Call))
        for key, buffer in inputs.items():
            address, size = self._input_spans[key]
            transfers.copy(address, transfers.address_of(buffer), size)
        check()
        transfers.fetch_reply(self._address)
        for launch, buffers in zip(stages, outputs, strict=True):
            launch()
            for key, buffer in buffers.items():
                transfers.copy(transfers.address_of(buffer), *self._output_spans[key])
        transfers.wait_for_reply()
        reply = transfers.reply
        if reply.given != reply.expected:
            if not self._first_token < reply.given < reply.expected:
                raise ValueError(_FOREIGN_STATE)
            raise ValueError(_STATE_BEFORE_RESET if reply.given < self._reset_token else _OLD_STATE)
        if reply.refusal:
            world, reason = divmod(reply.refusal, 1 << REFUSAL_BITS)
            slot = self._named_slots()[world]
            raise ValueError(_REFUSALS[Refusal(reason)].format(world=world, slot=slot, count=self.slot_count))
        return reply

    def _named_slots(self) -> np.ndarray:
        """Return the slot that each world names in the call. This waits for a GPU."""
        return self.backend.to_numpy(self.buffers["call.inputs"]).view(dtype_of(WorldInput))["slot"].copy()
