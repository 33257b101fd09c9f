"""Frames and portals, built through the views."""

import numpy as np

from voxelgym import Block


def build_frame(world, corner=(0, 64, 3), width=2, height=3, along="x", corners=False, dimension="overworld"):
    """Builds an empty frame, whose lowest inner cell is `corner`. Returns the (lo, hi) of its inside."""

    def cell(step, rise):
        return corner[0] + step * (along == "x"), corner[1] + rise, corner[2] + step * (along == "z")

    world.fill(cell(-1, -corners), cell(width, height - 1 + corners), "obsidian", dimension=dimension)
    world.fill(cell(0, -1), cell(width - 1, height), "obsidian", dimension=dimension)
    world.fill(cell(0, 0), cell(width - 1, height - 1), "air", dimension=dimension)
    return cell(0, 0), cell(width - 1, height - 1)


def build_portal(world, corner=(0, 64, 3), width=2, height=3, along="x", dimension="overworld"):
    inside = build_frame(world, corner, width, height, along, dimension=dimension)
    world.fill(*inside, "portal", 1 if along == "x" else 2, dimension=dimension)
    return inside


def portal_cells(world, lo, hi, dimension="overworld"):
    found = np.argwhere(world.get_blocks(lo, hi, dimension=dimension) == Block.PORTAL) + lo
    return [tuple(cell) for cell in found.tolist()]


def send_items_through_new_portals(envs, dimension):
    """Makes each world build a far portal, from `dimension`. Returns the hashes before and after."""
    envs.reset(seed=0)
    for index, world in enumerate(envs.worlds):
        world.players[0].dimension, world.players[0].pos = dimension, (3.5, 10 + 29 * index % 110, 0.5)
        world.set_block(0, 10 + 29 * index % 110, 0, "portal", 1 + index % 2, dimension=dimension)
        world.spawn("item", (0.5, 10.5 + 29 * index % 110, 0.5), item="stick", dimension=dimension)
    hashes = [envs.state_hash().tolist()]
    envs.step(np.zeros(envs.action_space.shape, int))
    return [*hashes, envs.state_hash().tolist()]
