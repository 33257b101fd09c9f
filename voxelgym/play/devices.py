"""Key bindings: turns pygame's keyboard, mouse and gamepad events into the named controls of each seat."""

from collections.abc import Sequence

import pygame
from pygame._sdl2 import controller

from voxelgym.play.seat import Seat

_DEGREES_PER_PIXEL, _DEGREES_PER_SECOND = 0.15, 150.0
_AXIS_MAX, _DEAD_ZONE, _PRESS_THRESHOLD = 32767, 0.15, 0.4  # the last two are fractions of an axis's range

# The keys of the first and second seats. They are scancodes, so they do not depend on the keyboard's layout.
_FIRST_KEYS = {
    **dict(zip("W S A D E Q".split(), "forward back left right inventory drop".split(), strict=True)),
    **{"SPACE": "jump", "LSHIFT": "sneak", "LCTRL": "sprint", "F5": "camera", "F3": "position"},
    **{digit: digit for digit in "123456789"},
}
_SECOND_KEYS = {
    **dict(zip("I K J L U O".split(), "forward back left right attack use".split(), strict=True)),
    **{"M": "jump", "RSHIFT": "sneak", "RCTRL": "sprint", "P": "inventory", "N": "drop", "F6": "camera"},
    **{"COMMA": "previous", "PERIOD": "next", "F4": "position"},
}
_KEYS = [
    {getattr(pygame, f"KSCAN_{key}"): control for key, control in keys.items()} for keys in (_FIRST_KEYS, _SECOND_KEYS)
]
_ARROWS = {pygame.KSCAN_LEFT: (0, -1), pygame.KSCAN_RIGHT: (0, 1), pygame.KSCAN_UP: (1, -1), pygame.KSCAN_DOWN: (1, 1)}
_MOUSE_BUTTONS = {pygame.BUTTON_LEFT: "attack", pygame.BUTTON_RIGHT: "use"}
_PAD_BUTTONS = {
    getattr(pygame, f"CONTROLLER_BUTTON_{button}"): control
    for button, control in {
        **{"A": "jump", "B": "sneak", "X": "drop", "Y": "inventory", "BACK": "camera"},
        **{"LEFTSTICK": "sprint", "LEFTSHOULDER": "previous", "RIGHTSHOULDER": "next"},
    }.items()
}
_PAD_AXIS_CONTROLS = {  # the controls at the two ends of an axis
    pygame.CONTROLLER_AXIS_LEFTX: ("left", "right"),
    pygame.CONTROLLER_AXIS_LEFTY: ("forward", "back"),
    pygame.CONTROLLER_AXIS_TRIGGERLEFT: ("", "use"),
    pygame.CONTROLLER_AXIS_TRIGGERRIGHT: ("", "attack"),
}
_PAD_LOOK_AXES = pygame.CONTROLLER_AXIS_RIGHTX, pygame.CONTROLLER_AXIS_RIGHTY


class Devices:
    """Routes input events to seats. The mouse is the first seat's; the arrow keys and gamepads are the last seat's."""

    def __init__(self, seats: Sequence[Seat]) -> None:
        controller.init()
        self._seats = seats
        self._pads: list[controller.Controller] = []  # they send events only while open
        self._axis_controls: dict[int, str] = {}
        self._arrows: set[tuple[int, int]] = set()  # the (axis, sign) of each arrow key that is down
        self._turning = [0.0, 0.0]  # the rate of turn right and down, from -1 to 1

    def release_all(self) -> None:
        """Release every control of every seat."""
        self._axis_controls, self._arrows, self._turning = {}, set(), [0.0, 0.0]
        for seat in self._seats:
            seat.controls.clear()

    def handle(self, event: pygame.Event) -> None:
        """Apply one pygame event, if it is from an input device."""
        first = self._seats[0]
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self._key(event.scancode, event.type == pygame.KEYDOWN)
        elif event.type == pygame.MOUSEMOTION:
            first.look(_DEGREES_PER_PIXEL * event.rel[0], _DEGREES_PER_PIXEL * event.rel[1])
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self._set(first, _MOUSE_BUTTONS.get(event.button), event.type == pygame.MOUSEBUTTONDOWN)
        elif event.type == pygame.MOUSEWHEEL and event.y:
            first.press("previous" if event.y > 0 else "next")
        elif event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
            self._set(self._seats[-1], _PAD_BUTTONS.get(event.button), event.type == pygame.CONTROLLERBUTTONDOWN)
        elif event.type == pygame.CONTROLLERAXISMOTION:
            self._axis(event.axis, event.value / _AXIS_MAX)
        elif event.type == pygame.CONTROLLERDEVICEADDED:
            self._pads.append(controller.Controller(event.device_index))

    def advance(self, seconds: float) -> None:
        """Turn the last seat for `seconds`, at the rate that the arrow keys or the right stick set."""
        if any(self._turning):
            self._seats[-1].look(*(_DEGREES_PER_SECOND * seconds * rate for rate in self._turning))

    @staticmethod
    def _set(seat: Seat, control: str | None, down: bool) -> None:
        if control:
            (seat.press if down else seat.release)(control)

    def _key(self, key: int, down: bool) -> None:
        for seat, keys in zip(self._seats, _KEYS, strict=False):
            self._set(seat, keys.get(key), down)
        if key in _ARROWS:
            (self._arrows.add if down else self._arrows.discard)(_ARROWS[key])
            axis = _ARROWS[key][0]
            self._turning[axis] = sum(sign for arrow_axis, sign in self._arrows if arrow_axis == axis)

    def _axis(self, axis: int, tilt: float) -> None:
        if axis in _PAD_LOOK_AXES:
            self._turning[_PAD_LOOK_AXES.index(axis)] = tilt * abs(tilt) * (abs(tilt) > _DEAD_ZONE)
        elif axis in _PAD_AXIS_CONTROLS:
            control = _PAD_AXIS_CONTROLS[axis][tilt > 0] * (abs(tilt) > _PRESS_THRESHOLD)
            if control != self._axis_controls.get(axis):
                self._set(self._seats[-1], self._axis_controls.get(axis), False)
                self._set(self._seats[-1], control, True)
                self._axis_controls[axis] = control
