"""A connected person's hold on a seat: their inputs, one to a step, and their requests, checked by the rules."""

import dataclasses
import math
from collections import deque
from contextlib import suppress

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.player_view import PlayerView
from voxelgym.net.match import MOST_CATCHING_UP, Pace, act_by_hand
from voxelgym.net.messages import Craft, Input, Move, Request
from voxelgym.net.wire import ProtocolError
from voxelgym.sim.angles import wrap
from voxelgym.state.task import Head, Verb
from voxelgym.state.world import World

INPUT_HEADS = Head.WALK, Head.STRAFE, Head.JUMP, Head.STANCE, Head.VERB, Head.AMOUNT
MOST_WAITING = 512  # inputs, or requests, that a client may have sent and not yet heard back about
_REQUESTS_A_STEP = 4
_CALM_STEPS = 40  # with an input to spare through so many, one is dropped, to win back its delay


def turn_and_select(world: World, index: int, given: Input) -> None:
    body = world.entities[index]
    if body.health > 0:
        body.yaw, body.pitch = wrap(body.yaw + given.right), min(max(body.pitch + given.down, -90), 90)
    if given.slot >= 0:
        world.players[index].selected = given.slot


def take_input(world: World, index: int, given: Input) -> None:
    """Readies a player for the next step. The server and a client's prediction both go through this."""
    turn_and_select(world, index, given)
    choices = [getattr(given, head.name.lower()) if head in INPUT_HEADS else 0 for head in Head]
    act_by_hand(world.players[index], choices)


def _carry_out(player: PlayerView, request: Request) -> None:
    if isinstance(request, Move):
        source = (request.source_cell, request.source) if request.source_cell else request.source
        target = (request.target_cell, request.target) if request.target_cell else request.target
        player.move(source, target, request.count)
    elif isinstance(request, Craft):
        player.craft([[item or None for item in row] for row in request.grid])
    else:
        player.write_sign(request.cell, request.lines)


class RemoteInput:
    def __init__(self, batch: Batch, index: int) -> None:
        self._player, self._world, self._index = PlayerView(batch, 0, index), batch.on_host(0)[0], index
        self._patience = math.ceil(MOST_CATCHING_UP / Pace(batch.setup).step_seconds)  # steps
        self._inputs: deque[Input] = deque()
        self._requests: deque[Request] = deque()
        self._held, self._starved, self._calm = Input(), 0, 0
        self._inputs_done = self._requests_done = 0

    def take(self, message: Input | Request) -> None:
        if isinstance(message, Input):
            self._inputs.append(message)
        else:
            self._requests.append(message)
        if max(len(self._inputs) + self._inputs_done, len(self._requests) + self._requests_done) > MOST_WAITING:
            raise ProtocolError("The client is too far ahead of the server.")

    def take_receipt(self) -> tuple[int, int]:
        """How many inputs and requests have been dealt with since it was last asked."""
        receipt, self._inputs_done, self._requests_done = (self._inputs_done, self._requests_done), 0, 0
        return receipt

    def start_afresh(self) -> None:
        self._inputs_done += len(self._inputs)
        self._requests_done += len(self._requests)
        self._inputs, self._requests, self._held = deque(), deque(), Input()

    def act(self, actions: np.ndarray) -> None:
        is_in_play = self._player.health > 0 and not self._world.players[self._index].score.out
        for _ in range(min(len(self._requests), _REQUESTS_A_STEP)):
            request, self._requests_done = self._requests.popleft(), self._requests_done + 1
            with suppress(ValueError):  # the client asked of an older world, and the next frame puts it right
                if is_in_play:
                    _carry_out(self._player, request)
        take_input(self._world, self._index, self._next_input())

    def _next_input(self) -> Input:
        """Keys stay down through a short gap, so that one late message does not restart a dig."""
        self._calm = self._calm + 1 if len(self._inputs) > 2 else 0
        while len(self._inputs) > self._patience + 1 or self._calm >= _CALM_STEPS:
            self._skip_input()
        self._starved = 0 if self._inputs else self._starved + 1
        if self._starved:
            return self._held if self._starved <= self._patience else Input()
        given, self._inputs_done = self._inputs.popleft(), self._inputs_done + 1
        self._held = dataclasses.replace(given, right=0.0, down=0.0, verb=given.verb * (given.verb != Verb.DROP))
        return given

    def _skip_input(self) -> None:
        """Its move is lost, but not its turn or its click."""
        skipped = self._inputs.popleft()
        turn_and_select(self._world, self._index, skipped)
        if not self._inputs[0].verb:
            self._inputs[0].verb, self._inputs[0].amount = skipped.verb, skipped.amount
        self._inputs_done, self._calm = self._inputs_done + 1, 0
