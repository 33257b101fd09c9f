"""The pygame window and its main loop: events, pausing, mouse capture and drawing."""

import os
import time
from typing import Protocol

import numpy as np
import pygame

from voxelgym.play.devices import Devices
from voxelgym.play.screens import SignScreen
from voxelgym.play.seat import Seat
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.gl.context import keep_windows_off_gl
from voxelgym.signals import stop_requests

_MAX_FPS = 120  # frames a second
_TYPED = {pygame.K_BACKSPACE: "\b", pygame.K_RETURN: "\n"}


def open_display(title: str, size: tuple[int, int]) -> pygame.Surface:
    """Open a window of `size`, which is (height, width). Raises RuntimeError if there is no display."""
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
    """What a window runs: a local `Session` or a `RemoteSession`."""

    seats: list[Seat]
    can_pause: bool  # if False, the world runs on while the window is paused
    captures_mouse: bool  # False for a spectator, who cannot look around

    @property
    def notice(self) -> str:
        """The text to show over the game, or ""."""

    def advance(self, seconds: float) -> None:
        """Run the game for `seconds` of real time."""

    def draw(self) -> np.ndarray:
        """Return the picture as RGB, of shape (height, width, 3)."""

    def start_next_episode(self) -> bool:
        """Start the next episode if the game was waiting for that, and return whether it was."""


class Window:
    """Runs a game on a pygame surface, and passes it the input events."""

    def __init__(self, surface: pygame.Surface, session: Game) -> None:
        self._surface, self.session, self._devices = surface, session, Devices(session.seats)
        self.is_open, self._clock = True, pygame.time.Clock()
        self._is_typing = False  # set by the first key press on a sign, so the key that opened it is not typed
        self._pause(False)

    def _pause(self, paused: bool) -> None:
        self.paused, self._last = paused, time.perf_counter()
        holds_mouse = self.session.captures_mouse and not paused
        pygame.mouse.set_visible(not holds_mouse)
        pygame.event.set_grab(holds_mouse)  # grabbed and hidden, the mouse is in relative mode
        self._devices.release_all()

    def run(self) -> None:
        """Run frames until the window is closed or a stop signal arrives."""
        self.frame()  # it may compile, which Ctrl-C must not wait for
        with stop_requests() as stops:
            while self.is_open and not stops:
                self.frame()

    def frame(self) -> None:
        """Handle the waiting events, advance the game, draw it, and wait to keep to the frame rate limit."""
        for event in pygame.event.get():
            self._handle(event)
        now = time.perf_counter()
        seconds, self._last = now - self._last, now
        if not self.paused:
            self._devices.advance(seconds)
        if not (self.paused and self.session.can_pause):
            self.session.advance(seconds)
        canvas = Draw2D(self.session.draw())
        canvas.text(self._notice(), canvas.width / 2, canvas.height // 2 - 24, align=0.5)
        self._surface.blit(pygame.image.frombuffer(canvas.frame.data, canvas.frame.shape[1::-1], "RGB"), (0, 0))
        pygame.display.flip()
        self._clock.tick(_MAX_FPS)

    def _notice(self) -> str:
        if not self.paused:
            return self.session.notice
        return f"{'Paused' if self.session.can_pause else 'The world runs on'}. Click to go on, or press Q to quit."

    def _handle(self, event: pygame.Event) -> None:
        session, key = self.session, event.key if event.type == pygame.KEYDOWN else None
        on_signs = [seat for seat in session.seats if isinstance(seat.screen, SignScreen)]
        self._is_typing = bool(on_signs) and (self._is_typing or key is not None)
        if event.type == pygame.QUIT or (self.paused and key == pygame.K_q):
            self.is_open = False
        elif key == pygame.K_ESCAPE and (on_screens := [seat for seat in session.seats if seat.screen]):
            (on_signs or on_screens)[0].show(None)
        elif key == pygame.K_ESCAPE or (self.paused and event.type == pygame.MOUSEBUTTONDOWN):
            self._pause(not self.paused)
        elif event.type == pygame.WINDOWFOCUSLOST and session.captures_mouse:
            self._pause(True)
        elif key == pygame.K_RETURN and session.start_next_episode():
            return
        elif self._is_typing and event.type in (pygame.TEXTINPUT, pygame.KEYDOWN):
            on_signs[0].type(event.text if key is None else _TYPED.get(key, ""))
        elif not self.paused or event.type == pygame.CONTROLLERDEVICEADDED:
            self._devices.handle(event)
