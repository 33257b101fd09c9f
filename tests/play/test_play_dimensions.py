"""The commands `play` and `collect`, and the adapters, in a world with dimensions."""

import numpy as np
import pytest
from scenes import Scene

from voxelgym.cli import main
from voxelgym.play.item_screens import RESULT, CraftingScreen
from voxelgym.play.window import Window

SMALL = "--size 200x180 --distance 4 --draw-with raycast".split()


def play(monkeypatch, *line, act=lambda seat: None):
    """Run `play` with a window that calls `act` and closes. Return the task's id, and what `act` did."""
    results = []
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(
        Window, "run", lambda w: results.extend([w.session.seats[0].world.task, act(w.session.seats[0])])
    )
    assert main(["play", *map(str, line), *SMALL]) == 0
    return results[0].removeprefix("voxelgym/"), results[1]


def test_a_new_game_is_sandbox_v1_and_what_was_made_for_sandbox_stays_with_it(monkeypatch, tmp_path):
    Scene("Sandbox-v0").world.save(tmp_path / "old")
    assert play(monkeypatch)[0] == "Sandbox-v1"
    assert (
        play(monkeypatch, "--terrain", "classic")[0]
        == play(monkeypatch, "--world", tmp_path / "old")[0]
        == "Sandbox-v0"
    )


@pytest.mark.parametrize("task", [[], ["Sandbox"]])
def test_a_world_is_resumed_in_the_nether_with_its_recipes_and_coordinates(monkeypatch, tmp_path, task):
    scene = Scene("Sandbox-v1")
    scene.world.fill((-12, 100, 2), (-10, 102, 4), "air", dimension="nether")
    scene.player.dimension, scene.player.pos = "nether", (-10.5, 100, 3.5)
    scene.player.give("blaze_rod")
    scene.world.save(tmp_path / "world")

    def craft(seat):
        screen = CraftingScreen(seat.player, 2)
        for slot in (0, (0, 0), RESULT):
            screen.click(np.add(screen.slot_positions[slot], 2), False, False)
        seat.press("position")
        return seat.shows_position, seat.position_text

    shown = play(monkeypatch, *task, "--world", tmp_path / "world", act=craft)[1]
    assert shown == (True, "nether  x -10.5  y 100.0  z 3.5")
    assert Scene("Sandbox-v1", terrain=tmp_path / "world").player.count("blaze_powder") == 2
