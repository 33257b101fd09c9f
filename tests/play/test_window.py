"""Windows under Xvfb. The play window is driven by real key and mouse events from xdotool."""

import subprocess

import numpy as np
import pygame
import pytest
from scenes import run_python, task_file

from voxelgym import Block
from voxelgym.cli import main
from voxelgym.play.item_screens import RESULT
from voxelgym.play.window import Window

GROVE = """
    extends = "Sandbox"
    options = { terrain = "flat", mobs = false, break_speed = 5 }
    structures.trunk = { block = "log", size = [1, 4, 1], at = [0, 0, 2] }
    structures.crown = { block = "leaves", size = [3, 2, 3], at = [-1, 4, 1] }
    structures.cliff = { block = "bedrock", size = [5, 3, 1], at = [-2, 0, 3] } # so that the log cannot roll away
"""
DEGREES_A_PIXEL = 0.15


class Hands:
    def __init__(self, window):
        self.window, self.seat = window, window.session.seats[0]

    def do(self, line, until=lambda: True):
        subprocess.run(["xdotool", *line.split()], check=True, timeout=30)
        for frame in range(600):
            self.window.frame()
            if frame >= 3 and until():
                return
        pytest.fail(f"Nothing came of `{line}`: the player is at {self.seat.player.pos}, with {self.seat.controls}.")

    def move(self, degrees):
        self.do("mousemove_relative -- {:.0f} {:.0f}".format(*np.divide(degrees, DEGREES_A_PIXEL)))

    def click(self, *slots):
        for slot in slots:
            for _ in range(10):
                if np.abs(way := np.add(self.seat.screen.slot_positions[slot], 10) - self.seat.pointer).max() > 3:
                    self.move(way.clip(-20, 20))
            self.do("click 1")


def chop_craft_and_place(window):
    hands = Hands(window)
    seat, player, world = hands.seat, hands.seat.player, hands.seat.world
    hands.do(f"windowfocus {pygame.display.get_wm_info()['window']}", pygame.key.get_focused)
    hands.move((-player.yaw, -player.pitch))
    hands.do("mousedown 1", lambda: world.get_block(0, 65, 2) == Block.AIR)
    hands.do("mouseup 1 keydown w", lambda: player.count("log"))
    hands.do("keyup w key e", lambda: seat.screen)
    hands.click(0, (0, 0), RESULT)
    hands.click(0, (0, 0), (0, 1), (1, 0), (1, 1), RESULT)
    assert player.slots[0] == ("crafting_table", 1, 0)
    hands.do("key e keydown s", lambda: player.pos[2] < -1)
    hands.do("keyup s key 2 key 1")
    hands.move((0, 20))
    hands.move((0, 20))
    hands.do("click 3", lambda: not player.count("crafting_table"))
    assert (world.get_blocks((-2, 64, -20), (2, 64, 2)) == Block.CRAFTING_TABLE).sum() == 1
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert shown[-40:-30].std() > 10 and shown.mean() > 40
    hands.do("key Escape", lambda: window.paused)
    hands.do("key q", lambda: not window.is_open)


@pytest.mark.slow
def test_chop_a_tree_craft_a_table_and_place_it(gl, display, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Window, "run", chop_craft_and_place)
    assert main(["play", str(task_file(tmp_path, GROVE)), "--size", "480x360", "--distance", "16", "--debug"]) == 0
    assert "Steps" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(("maker", "action"), [("gym.make", "0"), ("voxelgym.parallel_env", "{'agent_0': 0}")])
def test_a_human_window_does_not_freeze_on_its_first_gl_frame(gl, display, monkeypatch, maker, action):
    monkeypatch.delenv("SDL_FRAMEBUFFER_ACCELERATION", raising=False)
    code = f"""
        import gymnasium as gym, pygame, voxelgym

        env = {maker}("voxelgym/Sandbox-v0", terrain="flat", render_mode="human", render_size=130)
        env.reset(seed=0)
        for time in (6000, 18000):
            env.unwrapped.world.time = time
            env.step({action})
            print(pygame.surfarray.array3d(pygame.display.get_surface()).mean())
    """
    noon, midnight = map(float, run_python(code).stdout.split()[-2:])
    assert noon > midnight + 30
