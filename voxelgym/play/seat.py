"""One person's seat in the game: turns their controls into actions, opens GUI screens, and draws their view."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from voxelgym.batch.coordinates import local_cell
from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.snapshot import WorldImage
from voxelgym.batch.world_view import WorldView
from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.net.match import set_manual_action
from voxelgym.play.action_mapping import ActionMapping
from voxelgym.play.input_state import InputState
from voxelgym.play.item_screens import ContainerScreen, CraftingScreen
from voxelgym.play.screens import ActionScreen, Screen, SignScreen, panel_origin
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.follow_camera import FollowCamera
from voxelgym.render.hud import draw_hud
from voxelgym.render.overlays import Overlays
from voxelgym.sim.items.aiming import aim_of, is_on_block
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.tasks.options import CAMERAS

HOTBAR_STEPS = {"next": 1, "previous": -1}
_POINTER_SPEED = 1.0  # pointer movement on a screen, for each degree of looking
_POINTER_START = 96.0, 80.0  # about the middle of a panel
_POSITION_HEIGHT = 64  # of the coordinates, above the bottom edge and so above the meters


class Seat:
    """One person's controls, camera and open screen, for one player of world 0.

    With an `action_mapping`, as when recording a dataset, it changes the world only through the task's action space.
    Without one, it turns the player and moves items directly.
    """

    def __init__(
        self,
        player: PlayerView,
        viewer: FollowCamera,
        overlays: Sequence[str],
        action_mapping: ActionMapping | None = None,
    ) -> None:
        self.index, self.controls, self.world = player._number, InputState(), WorldView(player._batch, 0)
        self.player, self.camera = player, CAMERAS[0]
        self.shows_position = False
        self.screen: Screen | None = None
        self.pointer = np.zeros(2)  # from the corner of a screen's panel
        self._batch, self._viewer, self._action_mapping = player._batch, viewer, action_mapping
        self._queued: deque[Any] = deque()
        self._overlays = Overlays(overlays)
        self._bounds = np.zeros((2, 2))  # of the pointer

    def press(self, control: str) -> None:
        """Handle the press of a named control, such as "forward", "attack", "inventory" or a hotbar digit."""
        if control == "inventory":
            self.show(None if self.screen else self._inventory())
        elif control == "camera":
            self.camera = CAMERAS[(CAMERAS.index(self.camera) + 1) % len(CAMERAS)]
        elif control == "position":
            self.shows_position = not self.shows_position
        elif control in HOTBAR_STEPS or control.isdigit():
            self._select(int(control) - 1 if control.isdigit() else self.player.selected + HOTBAR_STEPS[control])
        elif self.screen and control in ("attack", "use"):
            with self._closing_on_error():
                self.screen.click((self.pointer[0], self.pointer[1]), control == "use", "sneak" in self.controls.held)
        elif control == "use" and (screen := self._screen_of_target()):
            self.show(screen)
        else:
            self.controls.press(control)

    def release(self, control: str) -> None:
        """Handle the release of a named control."""
        self.controls.held.discard(control)

    def look(self, right: float, down: float) -> None:
        """Turn by these degrees, or move the pointer if a screen is open."""
        if self.screen:
            self.pointer = np.clip(self.pointer + _POINTER_SPEED * np.array([right, down]), *self._bounds)
        elif self._action_mapping:
            self.controls.turn += right, down
        elif self.player.health > 0:
            self.player.yaw, self.player.pitch = self.player.yaw + right, min(max(self.player.pitch + down, -90), 90)

    def type(self, text: str) -> None:
        """Type text into the open sign, if there is one."""
        if isinstance(self.screen, SignScreen):
            with self._closing_on_error():
                self.screen.type(text)

    def show(self, screen: Screen | None) -> None:
        """Open a screen, or close it with None. Either releases every control but sneak."""
        self.screen, self.pointer = screen, np.array(_POINTER_START)
        shift = self.controls.held & {"sneak"}  # stays held, for shift-clicks
        self.controls.clear()
        self.controls.held |= shift

    def reset_input(self) -> None:
        """Close any screen and discard pending input, so that none carries into the next life or episode."""
        self.show(None)
        self._queued.clear()

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        """Close the screen on a ValueError: the world runs on, so its block may be gone or out of reach."""
        try:
            yield
        except ValueError:
            self.show(None)

    def _inventory(self) -> Screen:
        if self._action_mapping:
            return ActionScreen(self._action_mapping.item_actions, self._queued.append)
        return CraftingScreen(self.player, 2)

    def _select(self, slot: int) -> None:
        stack = self.player.slots[slot % HOTBAR_SLOTS]
        if not self._action_mapping:
            self.player.selected = slot % HOTBAR_SLOTS
        elif stack and (action := self._action_mapping.item_actions().get(f"equip_{stack[0]}")) is not None:
            self._queued.append(action)

    def _screen_of_target(self) -> Screen | None:
        """Return the screen that using the block under the crosshair opens, or None."""
        aim = aim_of(self._batch.on_host(0)[0], self.index)
        if self._action_mapping or "sneak" in self.controls.held or not is_on_block(aim):
            return None
        cell, dimension = local_cell(aim[2:5]), self.player.dimension
        block = self.world.get_block(*cell, dimension=dimension)
        if self._batch.config.content.tables.blocks[block].behaviour in (Behaviour.CHEST, Behaviour.FURNACE):
            return ContainerScreen(self.player, cell, self.world.container(*cell, dimension=dimension))
        if block == Block.SIGN:
            return SignScreen(self.player, cell, self.world.sign(*cell, dimension=dimension))
        return CraftingScreen(self.player, 3) if block == Block.CRAFTING_TABLE else None

    def act(self, actions: np.ndarray) -> None:
        """Set this player's action for the next step. `actions` has a row for each player."""
        if self._action_mapping:
            choices, nearest = self._take_choices(), self._action_mapping.nearest
            actions[self.index] = self._queued.popleft() if self._queued else nearest(choices, self.controls.turn)
        else:
            self.set_manual_action()

    def set_manual_action(self) -> None:
        """Set the player's action from the held controls, bypassing the task's action space."""
        set_manual_action(self._batch.on_host(0)[0].players[self.index], self._take_choices().tolist())

    def _take_choices(self) -> np.ndarray:
        if self.player.health <= 0:
            self.reset_input()
        return self.controls.take_choices() * (self.screen is None)

    @property
    def position_text(self) -> str:
        """The player's dimension and coordinates, which F3 shows. With gps off, only its height is told."""
        (x, y, z), options = self.player.pos, self._batch.config.options
        place = f"x {x:.1f}  y {y:.1f}  z {z:.1f}" if options.gps else f"y {y:.1f}"
        return f"{self.player.dimension}  " * options.dimensions + place

    def draw(self, image: WorldImage, now: float, episode_return: float, seconds: float) -> np.ndarray:
        """Return this seat's view as RGB, with the HUD or the open screen, and the overlays.

        `now` is the image's time in ticks, and `seconds` the time since play began.
        """
        canvas = Draw2D(self._viewer.draw(image, self.index, self.camera, now))
        corner = np.array(panel_origin(canvas))
        self._bounds = np.array([(0, 0), (canvas.width, canvas.height)]) - corner
        if self.screen:
            with self._closing_on_error():
                self.screen.draw(canvas, (self.pointer[0], self.pointer[1]))
        else:
            draw_hud(canvas, self.player, self.camera == "first")
        self._overlays.draw(canvas, self.player, "", episode_return, None, seconds)
        if self.shows_position:
            canvas.text(self.position_text, canvas.width / 2, canvas.height - _POSITION_HEIGHT, align=0.5)
        if self.player.health <= 0:
            canvas.text("You died", canvas.width / 2, canvas.height // 3, align=0.5)
        return canvas.frame
