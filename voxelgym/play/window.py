"""The window, and the loop that runs in it."""

import os
import time
from typing import Protocol

import numpy as np
import pygame

from voxelgym.play.devices import Devices
from voxelgym.play.panels import SignScreen
from voxelgym.play.seat import Seat
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.gl.context import keep_windows_off_gl
from voxelgym.signals import stop_requests

_MOST_FRAMES = 120  # a second
_TYPED = {pygame.K_BACKSPACE: "\b", pygame.K_RETURN: "\n"}


def open_display(title: str, size: tuple[int, int]) -> pygame.Surface:
    keep_windows_off_gl()
    try:
        pygame.display.init()
        if pygame.display.get_driver() in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ:
            raise pygame.error("there is no display")
        pygame.display.set_caption(title)
        return pygame.display.set_mode(size[::-1])
    except pygame.error as error:
        pygame.display.quit()
        raise RuntimeError(f"Cannot open a window: {error}. `voxelgym record` needs none.") from None


class Game(Protocol):
    seats: list[Seat]
    can_pause: bool  # or else the world goes on while the controls are let go
    steers: bool  # or else it has no use for the mouse's movement

    @property
    def notice(self) -> str: ...

    def advance(self, seconds: float) -> None: ...

    def draw(self) -> np.ndarray: ...

    def go_on(self) -> bool:
        """Starts the next episode, if the game was waiting for that."""


class Window:
    def __init__(self, surface: pygame.Surface, session: Game) -> None:
        self._surface, self.session, self._devices = surface, session, Devices(session.seats)
        self.is_open, self._clock = True, pygame.time.Clock()
        self._is_typing = False  # once a key has gone down on a sign: the key that opened it is no part of its text
        self._pause(False)

    def _pause(self, paused: bool) -> None:
        self.paused, self._last = paused, time.perf_counter()
        holds_mouse = self.session.steers and not paused
        pygame.mouse.set_visible(not holds_mouse)
        pygame.event.set_grab(holds_mouse)  # with the pointer hidden too, the mouse moves without end
        self._devices.let_go()

    def run(self) -> None:
        self.frame()  # it may compile, which Ctrl-C must not wait for
        with stop_requests() as stops:
            while self.is_open and not stops:
                self.frame()

    def frame(self) -> None:
        for event in pygame.event.get():
            self._handle(event)
        now = time.perf_counter()
        seconds, self._last = now - self._last, now
        if not self.paused:
            self._devices.advance(seconds)
        if not (self.paused and self.session.can_pause):
            self.session.advance(seconds)
        sheet = Draw2D(self.session.draw())
        sheet.text(self._notice(), sheet.width / 2, sheet.height // 2 - 24, align=0.5)
        self._surface.blit(pygame.image.frombuffer(sheet.frame.data, sheet.frame.shape[1::-1], "RGB"), (0, 0))
        pygame.display.flip()
        self._clock.tick(_MOST_FRAMES)

    def _notice(self) -> str:
        if not self.paused:
            return self.session.notice
        return f"{'Paused' if self.session.can_pause else 'The world runs on'}. Click to go on, or press Q to quit."

    def _handle(self, event: pygame.Event) -> None:
        session, key = self.session, event.key if event.type == pygame.KEYDOWN else None
        writers = [seat for seat in session.seats if isinstance(seat.screen, SignScreen)]
        self._is_typing = bool(writers) and (self._is_typing or key is not None)
        if event.type == pygame.QUIT or (self.paused and key == pygame.K_q):
            self.is_open = False
        elif key == pygame.K_ESCAPE and (reading := [seat for seat in session.seats if seat.screen]):
            (writers or reading)[0].show(None)
        elif key == pygame.K_ESCAPE or (self.paused and event.type == pygame.MOUSEBUTTONDOWN):
            self._pause(not self.paused)
        elif event.type == pygame.WINDOWFOCUSLOST and session.steers:
            self._pause(True)
        elif key == pygame.K_RETURN and session.go_on():
            return
        elif self._is_typing and event.type in (pygame.TEXTINPUT, pygame.KEYDOWN):
            writers[0].type(event.text if key is None else _TYPED.get(key, ""))
        elif not self.paused or event.type == pygame.CONTROLLERDEVICEADDED:
            self._devices.handle(event)
