"""Draws the README's picture: `make docs`."""

from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import voxelgym


def _frame(seed: int, arrange: Callable[[voxelgym.WorldView], None], **options: object) -> np.ndarray:
    env = gym.make("voxelgym/Sandbox-v0", render_mode="rgb_array", render_size=(252, 448), view_distance=96, **options)
    env.reset(seed=seed)
    env.unwrapped.world.time = 3000
    arrange(env.unwrapped.world)
    return env.render()


def _from_above(world: voxelgym.WorldView) -> None:
    player = world.players[0]
    player.pos, player.pitch = np.add(player.pos, (0, 14, 0)), 18


def _with_mobs(world: voxelgym.WorldView) -> None:
    player = world.players[0]
    player.yaw, player.pitch = 0, 8
    x, y, z = (int(part) for part in np.floor(player.pos))
    world.fill((x - 3, y - 1, z), (x + 3, y - 1, z + 5), "grass")
    world.fill((x - 3, y, z), (x + 3, y + 2, z + 5), "air")
    world.set_block(x + 3, y, z + 4, "crafting_table")
    world.spawn("zombie", (x - 0.8, y, z + 3.6)).yaw = 200
    world.spawn("pig", (x + 1.4, y, z + 3.6)).yaw = 140


def _by_torchlight(world: voxelgym.WorldView) -> None:
    player = world.players[0]
    player.pitch = 10
    world.set_block(*(int(part) for part in np.floor(player.pos)), "torch")


if __name__ == "__main__":
    top = [_frame(2, _from_above, start="forest"), _frame(6, _from_above)]
    bottom = [_frame(1, _with_mobs, start="trees"), _frame(226, _by_torchlight, start="cave", gamma=0.4)]
    sheet = Image.fromarray(np.vstack([np.hstack(top), np.hstack(bottom)]))
    sheet.save(Path(__file__).parent / "images" / "views.png", optimize=True)
