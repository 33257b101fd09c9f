"""Random rows for the batched scene calls, and the same edits made one at a time through the views."""

import numpy as np

from voxelgym import Block

KINDS = ["pig", "sheep", "zombie", "creeper", "boat", "minecart", "painting", "xp_orb"]
ITEMS = ["log", "iron_pickaxe", "coal", "egg"]


def starts_of(envs):
    return np.floor([world.players[0].pos for world in envs.worlds]).astype(int)


def random_calls(envs, rows=60, seed=0, reach=3):
    """Each call's name, arguments and keywords, with rows near the players. Cells repeat, and worlds interleave."""
    random, starts = np.random.default_rng(seed), starts_of(envs)
    worlds = random.integers(len(starts), size=rows)
    cells = starts[worlds] + random.integers(-reach, reach + 1, (rows, 3))
    blocks = random.choice([*Block, *[Block.AIR, Block.STONE, Block.LOG, Block.LEAVES] * 8], rows)
    few, positions = worlds[:12], cells[:12] + random.random((12, 3))
    agents = {"agents": random.integers(len(envs.worlds[0].players), size=12)}
    return [
        ("set_blocks", (worlds, cells, blocks, random.integers(16, size=rows) * (random.random(rows) < 0.3)), {}),
        ("blocks_at", (worlds, cells + random.integers(-1, 2, (rows, 3))), {}),
        ("spawn", (few, random.choice(KINDS, 12), positions), {}),
        ("give", (few, random.choice(ITEMS, 12), random.integers(500, size=12)), agents),
        ("teleport", (few, positions[::-1] - starts[few[::-1]] + starts[few]), agents),
    ]


def _through_view(world, name, row, agent):
    if name == "set_blocks":
        return world.set_block(*row[0], *row[1:])
    if name == "blocks_at":
        return world.get_block(*row[0])
    if name == "give":
        return world.players[agent].give(*row)
    if name == "teleport":
        world.players[agent].pos = row[0]
    else:
        world.spawn(*row)
    return None


def through_views(envs, name, worlds, *columns, agents=None):
    """The result for each row."""
    rows = zip(worlds, [0] * len(worlds) if agents is None else agents, *columns, strict=True)
    return [_through_view(envs.worlds[world], name, row, agent) for world, agent, *row in rows]


def springs(count):
    """Cells in the air, far from the players, in no order. Water in each adds an edit and an update."""
    cells = 2 * np.argwhere(np.ones((-(-count // 1000), 25, 40)))[:count] + (100, 70, 100)
    return np.random.default_rng(0).permutation(cells)
