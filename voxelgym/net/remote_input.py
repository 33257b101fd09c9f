"""The server's input buffer for one client: applies one Input a step to its player, and checks its item requests."""

import dataclasses
import math
from collections import deque
from contextlib import suppress

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.player_view import PlayerView
from voxelgym.net.match import MAX_CATCH_UP_SECONDS, StepClock, set_manual_action
from voxelgym.net.messages import Craft, Input, Move, Request
from voxelgym.net.wire import ProtocolError
from voxelgym.sim.angles import wrap_degrees
from voxelgym.state.task import Head, Verb
from voxelgym.state.world import World

INPUT_HEADS = Head.WALK, Head.STRAFE, Head.JUMP, Head.STANCE, Head.VERB, Head.AMOUNT
MAX_UNACKED = 512  # the limit on a client's unacknowledged inputs, and on its requests
_REQUESTS_PER_STEP = 4
_MAX_SURPLUS_STEPS = 40  # after this many steps with over 2 inputs queued, one is skipped to cut the latency


def turn_and_select(world: World, index: int, user_input: Input) -> None:
    """Apply an input's turn, unless the player is dead, and its choice of hotbar slot."""
    body = world.entities[index]
    if body.health > 0:
        body.yaw, body.pitch = (
            wrap_degrees(body.yaw + user_input.right),
            min(max(body.pitch + user_input.down, -90), 90),
        )
    if user_input.slot >= 0:
        world.players[index].selected = user_input.slot


def apply_input(world: World, index: int, user_input: Input) -> None:
    """Apply an input as a player's action for the next step. The server and client prediction both use this."""
    turn_and_select(world, index, user_input)
    choices = [getattr(user_input, head.name.lower()) if head in INPUT_HEADS else 0 for head in Head]
    set_manual_action(world.players[index], choices)


def _apply_request(player: PlayerView, request: Request) -> None:
    """Carry out a request. Raises ValueError if the rules refuse it."""
    if isinstance(request, Move):
        source = (request.source_cell, request.source) if request.source_cell else request.source
        target = (request.target_cell, request.target) if request.target_cell else request.target
        player.move(source, target, request.count)
    elif isinstance(request, Craft):
        player.craft([[item or None for item in row] for row in request.grid])
    else:
        player.write_sign(request.cell, request.lines)


class RemoteInput:
    """The queues of one client's inputs and requests, which control the player `index` of world 0."""

    def __init__(self, batch: Batch, index: int) -> None:
        self._player, self._world, self._index = PlayerView(batch, 0, index), batch.on_host(0)[0], index
        self._grace_steps = math.ceil(MAX_CATCH_UP_SECONDS / StepClock(batch.config).step_seconds)  # steps
        self._inputs: deque[Input] = deque()
        self._requests: deque[Request] = deque()
        self._held, self._empty_steps, self._surplus_steps = Input(), 0, 0
        self._inputs_done = self._requests_done = 0

    def enqueue(self, message: Input | Request) -> None:
        """Queue a message. Raises ProtocolError if too many are unacknowledged."""
        if isinstance(message, Input):
            self._inputs.append(message)
        else:
            self._requests.append(message)
        if max(len(self._inputs) + self._inputs_done, len(self._requests) + self._requests_done) > MAX_UNACKED:
            raise ProtocolError("The client is too far ahead of the server.")

    def take_acks(self) -> tuple[int, int]:
        """Return how many inputs and requests have been consumed since the last call."""
        acks, self._inputs_done, self._requests_done = (self._inputs_done, self._requests_done), 0, 0
        return acks

    def reset_input(self) -> None:
        """Discard all that is queued, counting it as consumed, and release the keys."""
        self._inputs_done += len(self._inputs)
        self._requests_done += len(self._requests)
        self._inputs, self._requests, self._held = deque(), deque(), Input()

    def act(self, actions: np.ndarray) -> None:
        """Carry out a few queued requests and apply the next input, directly in the world and not in `actions`."""
        is_in_play = self._player.health > 0 and not self._world.players[self._index].score.out
        for _ in range(min(len(self._requests), _REQUESTS_PER_STEP)):
            request, self._requests_done = self._requests.popleft(), self._requests_done + 1
            with suppress(ValueError):  # the request was made against an older state; the next frame corrects it
                if is_in_play:
                    _apply_request(self._player, request)
        apply_input(self._world, self._index, self._next_input())

    def _next_input(self) -> Input:
        """Return the input for this step, skipping some if the queue is long.

        If none has arrived, keys stay down for a short while, so that one late message does not restart a dig.
        """
        self._surplus_steps = self._surplus_steps + 1 if len(self._inputs) > 2 else 0
        while len(self._inputs) > self._grace_steps + 1 or self._surplus_steps >= _MAX_SURPLUS_STEPS:
            self._skip_input()
        self._empty_steps = 0 if self._inputs else self._empty_steps + 1
        if self._empty_steps:
            return self._held if self._empty_steps <= self._grace_steps else Input()
        user_input, self._inputs_done = self._inputs.popleft(), self._inputs_done + 1
        self._held = dataclasses.replace(
            user_input, right=0.0, down=0.0, verb=user_input.verb * (user_input.verb != Verb.DROP)
        )
        return user_input

    def _skip_input(self) -> None:
        """Drop the oldest input's movement, but apply its turn and pass its click on to the next."""
        skipped = self._inputs.popleft()
        turn_and_select(self._world, self._index, skipped)
        if not self._inputs[0].verb:
            self._inputs[0].verb, self._inputs[0].amount = skipped.verb, skipped.amount
        self._inputs_done, self._surplus_steps = self._inputs_done + 1, 0
