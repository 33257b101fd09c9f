"""One person's place in the world: what their controls do, and what they see."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.snapshot import WorldImage
from voxelgym.batch.world_view import WorldView
from voxelgym.content.ids import Block
from voxelgym.net.match import act_by_hand
from voxelgym.play.action_mapping import ActionMapping
from voxelgym.play.intent import Intent
from voxelgym.play.panels import ActionScreen, Screen, SignScreen, corner_on
from voxelgym.play.screens import ContainerScreen, CraftingScreen
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.follow_camera import FollowCamera
from voxelgym.render.hud import draw_hud
from voxelgym.render.overlays import Overlays
from voxelgym.sim.items.aiming import aim_of, is_on_block
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.tasks.options import CAMERAS

HOTBAR_STEPS = {"next": 1, "previous": -1}
_POINTER_UNITS = 1.0  # for each degree that the same movement would have turned
_POINTER_START = 96.0, 80.0  # about the middle of a panel


class Seat:
    """With a `repertoire`, it changes the world through the task's actions alone."""

    def __init__(
        self, player: PlayerView, viewer: FollowCamera, overlays: Sequence[str], repertoire: ActionMapping | None = None
    ) -> None:
        self.index, self.intent, self.world = player._number, Intent(), WorldView(player._batch, 0)
        self.player, self.camera = player, CAMERAS[0]
        self.screen: Screen | None = None
        self.pointer = np.zeros(2)  # from the corner of a screen's panel
        self._batch, self._viewer, self._repertoire = player._batch, viewer, repertoire
        self._queued: deque[Any] = deque()
        self._overlays = Overlays(overlays)
        self._bounds = np.zeros((2, 2))  # of the pointer

    def press(self, control: str) -> None:
        if control == "inventory":
            self.show(None if self.screen else self._inventory())
        elif control == "camera":
            self.camera = CAMERAS[(CAMERAS.index(self.camera) + 1) % len(CAMERAS)]
        elif control in HOTBAR_STEPS or control.isdigit():
            self._select(int(control) - 1 if control.isdigit() else self.player.selected + HOTBAR_STEPS[control])
        elif self.screen and control in ("attack", "use"):
            with self._closing_on_refusal():
                self.screen.click((self.pointer[0], self.pointer[1]), control == "use", "sneak" in self.intent.held)
        elif control == "use" and (screen := self._screen_of_target()):
            self.show(screen)
        else:
            self.intent.press(control)

    def release(self, control: str) -> None:
        self.intent.held.discard(control)

    def look(self, right: float, down: float) -> None:
        """In degrees. On a screen it moves the pointer."""
        if self.screen:
            self.pointer = np.clip(self.pointer + _POINTER_UNITS * np.array([right, down]), *self._bounds)
        elif self._repertoire:
            self.intent.turn += right, down
        elif self.player.health > 0:
            self.player.yaw, self.player.pitch = self.player.yaw + right, min(max(self.player.pitch + down, -90), 90)

    def type(self, text: str) -> None:
        if isinstance(self.screen, SignScreen):
            with self._closing_on_refusal():
                self.screen.type(text)

    def show(self, screen: Screen | None) -> None:
        self.screen, self.pointer = screen, np.array(_POINTER_START)
        shift = self.intent.held & {"sneak"}  # which is still down, and means something on a screen too
        self.intent.clear()
        self.intent.held |= shift

    def start_afresh(self) -> None:
        """What was asked for in one life or episode is not done in the next."""
        self.show(None)
        self._queued.clear()

    @contextmanager
    def _closing_on_refusal(self) -> Iterator[None]:
        """The world goes on behind a screen, whose block may be gone or out of reach."""
        try:
            yield
        except ValueError:
            self.show(None)

    def _inventory(self) -> Screen:
        if self._repertoire:
            return ActionScreen(self._repertoire.item_actions, self._queued.append)
        return CraftingScreen(self.player, 2)

    def _select(self, slot: int) -> None:
        stack = self.player.slots[slot % HOTBAR_SLOTS]
        if not self._repertoire:
            self.player.selected = slot % HOTBAR_SLOTS
        elif stack and (action := self._repertoire.item_actions().get(f"equip_{stack[0]}")) is not None:
            self._queued.append(action)

    def _screen_of_target(self) -> Screen | None:
        _, _, x, y, z, _ = aim = aim_of(self._batch.on_host(0)[0], self.index)
        if self._repertoire or "sneak" in self.intent.held or not is_on_block(aim):
            return None
        block = self.world.get_block(x, y, z)
        if block in (Block.CHEST, Block.FURNACE, Block.LIT_FURNACE):
            return ContainerScreen(self.player, (x, y, z), self.world.container(x, y, z))
        if block == Block.SIGN:
            return SignScreen(self.player, (x, y, z), self.world.sign(x, y, z))
        return CraftingScreen(self.player, 3) if block == Block.CRAFTING_TABLE else None

    def act(self, actions: np.ndarray) -> None:
        """Sets its own part of the next step's actions, which has a row for each player."""
        if self._repertoire:
            choices, nearest = self._take_choices(), self._repertoire.nearest
            actions[self.index] = self._queued.popleft() if self._queued else nearest(choices, self.intent.turn)
        else:
            self.act_by_hand()

    def act_by_hand(self) -> None:
        act_by_hand(self._batch.on_host(0)[0].players[self.index], self._take_choices().tolist())

    def _take_choices(self) -> np.ndarray:
        if self.player.health <= 0:
            self.start_afresh()
        return self.intent.take_choices() * (self.screen is None)

    def draw(self, image: WorldImage, now: float, total: float, second: float) -> np.ndarray:
        sheet = Draw2D(self._viewer.draw(image, self.index, self.camera, now))
        corner = np.array(corner_on(sheet))
        self._bounds = np.array([(0, 0), (sheet.width, sheet.height)]) - corner
        if self.screen:
            with self._closing_on_refusal():
                self.screen.draw(sheet, (self.pointer[0], self.pointer[1]))
        else:
            draw_hud(sheet, self.player, self.camera == "first")
        self._overlays.draw(sheet, self.player, "", total, None, second)
        if self.player.health <= 0:
            sheet.text("You died", sheet.width / 2, sheet.height // 3, align=0.5)
        return sheet.frame
