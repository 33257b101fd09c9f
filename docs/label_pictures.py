"""Draws the pictures of the labels and of the HUD. pictures.py saves them."""

import gymnasium as gym
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import voxelgym

_LABELS = ["rgb", "segmentation", "z_depth", "normals", "instances", "flow"]
_MOBS = {"zombie": (-1.2, 3.4), "pig": (1.9, 4.2), "cow": (0.4, 6.0), "sheep": (-3.0, 5.5)}
_HOTBAR = {"iron_pickaxe": 1, "log": 37, "dirt": 64, "torch": 12, "bread": 5, "diamond": 2, "diamond_sword": 1}


def _clearing(**options: object) -> voxelgym.VoxelEnv:
    """Return a Sandbox env whose player faces some mobs in a clearing."""
    env = gym.make("voxelgym/Sandbox-v0", start="trees", start_time=3000, actions="multi", view_distance=48, **options)
    env.reset(seed=1)
    world = env.unwrapped.world
    player = world.players[0]
    player.yaw, player.pitch, player.invulnerable = 0, 12, True
    x, y, z = (int(part) for part in np.floor(player.pos))
    world.fill((x - 4, y - 1, z), (x + 4, y - 1, z + 7), "grass")
    world.fill((x - 4, y, z), (x + 4, y + 2, z + 7), "air")
    world.set_block(x + 3, y, z + 5, "crafting_table")
    for kind, (dx, dz) in _MOBS.items():
        world.spawn(kind, (x + dx, y, z + dz)).yaw = 150
    return env.unwrapped


def _by_id(ids: np.ndarray) -> np.ndarray:
    return np.random.default_rng(4).integers(50, 256, (256, 3))[ids.astype(int) % 256] * (ids > 0)[..., None]


def _flow_colours(flow: np.ndarray) -> np.ndarray:
    """Return the usual picture of a flow: its direction as the hue, and its length as the saturation."""
    length, angle = np.hypot(flow[..., 0], flow[..., 1]), np.arctan2(flow[..., 1], flow[..., 0])
    parts = angle / (2 * np.pi) % 1, np.minimum(length / np.percentile(length, 98), 1), np.ones_like(length)
    channels = [Image.fromarray((255 * part).astype(np.uint8)) for part in parts]
    return np.asarray(Image.merge("HSV", channels).convert("RGB"))


def coloured(obs: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Return a picture of each of _LABELS, with its name in the corner."""
    nearness = (1 - np.log1p(obs["z_depth"]) / np.log1p(obs["z_depth"].max())) * (obs["segmentation"] > 0)
    pictures = [obs["rgb"], _by_id(obs["segmentation"]), np.dstack([255 * nearness / nearness.max()] * 3)]
    pictures += [127.5 + 127.5 * obs["normals"], _by_id(obs["instances"]), _flow_colours(obs["flow"])]
    images = [Image.fromarray(picture.astype(np.uint8)) for picture in pictures]
    for name, image in zip(_LABELS, images, strict=True):
        ImageDraw.Draw(image).text((5, 3), name, "white", ImageFont.load_default(14), stroke_width=2, stroke_fill=0)
    return list(map(np.asarray, images))


def labels() -> np.ndarray:
    """Return a frame and its labels in a 2×3 grid, as the player and a zombie walk towards each other."""
    env = _clearing(obs=_LABELS, image_size=(180, 320))
    for step in range(7):
        obs = env.step(env.action(forward=step == 6))[0]
    pictures = coloured(obs)
    return np.vstack([np.hstack(pictures[:3]), np.hstack(pictures[3:])])


def _hud(size: tuple[int, int], selected: int) -> np.ndarray:
    env = _clearing(obs="rgb", image_size=size, hud=True)
    player = env.world.players[0]
    player.give("iron_chestplate")
    env.step(env.action(wear="iron_chestplate"))
    for item, count in _HOTBAR.items():
        player.give(item, count)
    player.health, player.food, player.xp, player.selected = 13, 17, 60, selected
    return env.observe()


def huds() -> np.ndarray:
    """Return the HUD at 64×64 and at 128×128, both enlarged, and at 640×360."""
    small = [
        _hud((side, side), slot).repeat(384 // side, 0).repeat(384 // side, 1) for side, slot in ((64, 0), (128, 1))
    ]
    large = np.pad(_hud((360, 640), 0), ((12, 12), (0, 0), (0, 0)), constant_values=255)
    return np.hstack([np.pad(picture, ((0, 0), (0, 8), (0, 0)), constant_values=255) for picture in small] + [large])
