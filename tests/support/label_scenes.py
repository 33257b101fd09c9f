"""Geometry for the tests of the labels, from the observations alone, and a scene with every shape of block."""

import numpy as np
from scenes import NOON, Scene

from voxelgym.sensors.registry import CAMERA_MATRICES, CAMERA_SENSORS, PIXEL_LABELS

LABELS = [*CAMERA_SENSORS, *PIXEL_LABELS, *CAMERA_MATRICES]
SHAPES = {
    (-2, 64, 4): "glass",
    (-1, 64, 3): "red_flower",
    (1, 64, 3): "slab",
    (2, 64, 4): "leaves",
    (0, 63, 3): "water",
}


def labelled(**options):
    return Scene(**{"obs": LABELS, "image_size": (72, 96), "start_time": NOON} | options)


def furnish(scene):
    for cell, block in SHAPES.items():
        scene.world.set_block(*cell, block)
    scene.world.fill((-3, 64, 7), (3, 66, 7), "planks")
    scene.player.yaw, scene.player.pitch = 4.0, 18.0


def pixel_centres(obs):
    """The (x, y) of each pixel's centre."""
    return np.indices(obs["z_depth"].shape)[::-1].transpose(1, 2, 0) + 0.5


def points(obs):
    """The place in the world of each pixel."""
    centres, pose = pixel_centres(obs), obs["camera_to_world"].astype(float)
    rays = np.dstack([centres, np.ones(centres.shape[:2])]) @ np.linalg.inv(obs["intrinsics"].astype(float)).T
    return rays * obs["z_depth"][..., None] @ pose[:3, :3].T + pose[:3, 3]


def projected(obs, places):
    """The (x, y) in a frame of places in the world."""
    pose = obs["camera_to_world"].astype(float)
    seen = (places - pose[:3, 3]) @ pose[:3, :3] @ obs["intrinsics"].T
    return seen[..., :2] / seen[..., 2:]


def warped(last, obs, name):
    """A sensor of the last frame, moved by the flow onto this frame's grid, and the pixels that it had in view."""
    x, y = np.floor(pixel_centres(obs) - obs["flow"]).astype(int).transpose(2, 0, 1)
    height, width = x.shape
    return last[name][y.clip(0, height - 1), x.clip(0, width - 1)], (x >= 0) & (x < width) & (y >= 0) & (y < height)


def row_of(obs, *index):
    return {name: values[index] for name, values in obs.items()}
