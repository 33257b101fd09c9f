"""The pictures of the Nether and the End, for pictures.py. `python docs/dimension_pictures.py` draws only these."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import voxelgym

_SIZE = 216, 272  # of one place: its height and width
_MOBS = {  # how far away each stands for its close picture, and how high
    "zombie_pigman": (2.4, 0),
    "blaze": (2.2, 0.2),
    "ghast": (8, 1.5),
    "ghast_fireball": (2.4, 0.8),
    "enderman": (3.2, 0),
    "end_crystal": (2.8, 0),
    "ender_dragon": (13, 4),
    "eye_of_ender": (1.6, 1.1),
}


def _look(world: voxelgym.WorldView, dimension: str, feet: tuple[float, ...], target: tuple[float, ...]) -> None:
    player, (dx, dy, dz) = world.players[0], np.subtract(target, feet) - (0, 1.62, 0)
    player.dimension = dimension
    player.pos, player.flying = feet, True
    player.yaw, player.pitch = np.degrees([np.arctan2(-dx, dz), np.arctan2(-dy, np.hypot(dx, dz))])


def _clearest_view(env: voxelgym.VoxelEnv, dimension: str, target: tuple[int, ...], reach: float, rise: float) -> None:
    """Look at a cell from the side, of 12, from which the most nether brick is in view."""

    def bricks(angle: float) -> int:
        _look(env.world, dimension, np.add(target, (reach * np.cos(angle), rise, reach * np.sin(angle))), target)
        return np.count_nonzero(env.observe()["segmentation"] == voxelgym.Block.NETHER_BRICK)

    bricks(max(np.radians(range(15, 360, 30)), key=bricks))


def _portal(env: voxelgym.VoxelEnv) -> None:
    world = env.world
    x, y, z = np.floor(world.players[0].pos).astype(int).tolist()
    world.fill((x - 1, y, z + 6), (x + 2, y + 4, z + 6), "obsidian")
    world.fill((x, y + 1, z + 6), (x + 1, y + 3, z + 6), "portal")
    _look(world, "overworld", (x - 1.5, y + 0.5, z + 0.5), (x + 1, y + 2.3, z + 6))


def _nether(env: voxelgym.VoxelEnv) -> None:
    blocks = env.world.get_blocks((-96, 31, -96), (95, 46, 95), dimension="nether")
    is_open = (blocks[:, 0] == voxelgym.Block.LAVA) & (blocks[:, 1:] == voxelgym.Block.AIR).all(1)
    x, z = np.argwhere(is_open.reshape(12, 16, 12, 16).all((1, 3)))[0] * 16 - 96
    _look(env.world, "nether", (x + 1, 37, z + 1), (x + 16, 41, z + 16))
    env.world.spawn("ghast", (x + 14, 42, z + 10), dimension="nether").yaw = 110


def _fortress(env: voxelgym.VoxelEnv) -> None:
    x, y, z = env.world.locate("blaze_spawner")
    env.world.spawn("blaze", (x + 1.5, y + 1, z + 1.5), dimension="nether")
    _clearest_view(env, "nether", (x, y, z), 9, 3)


def _portal_room(env: voxelgym.VoxelEnv) -> None:
    x, y, z = env.world.locate("portal_room")
    for dx, dz in ((2, 0), (2, -1), (1, 2), (-2, 1), (0, -2)):
        env.world.set_block(x + dx, y, z + dz, "end_portal_frame", data=4)
    _look(env.world, "overworld", (x + 3.5, y + 2, z + 3.5), (x, y, z))


def _end(env: voxelgym.VoxelEnv) -> None:
    _look(env.world, "end", (0.5, 80, 0.5), (0, 80, 10))
    env.step(0)
    crystals = [one for one in env.world.entities() if one.kind == "end_crystal"]
    x, y, z = min((one.pos for one in crystals), key=lambda pos: abs(pos[1] - 78))
    away = np.array([x, 0, z]) / np.hypot(x, z)
    dragon, side = next(one for one in env.world.entities() if one.kind == "ender_dragon"), np.cross(away, (0, 1, 0))
    for _ in range(40):  # until it has linked to that crystal
        dragon.pos, dragon.yaw = (x, y + 3, z) + 13 * side, np.degrees(np.arctan2(-x, z)) + 50
        _look(env.world, "end", (x, y - 3, z) + 22 * away + 9 * side, (x, y - 1, z) + 9 * side)
        env.step(0)


_PLACES: dict[str, tuple[Callable[[voxelgym.VoxelEnv], None], int]] = {  # how to get there, and the seed
    "portal": (_portal, 3),
    "the Nether": (_nether, 0),
    "fortress": (_fortress, 0),
    "portal room": (_portal_room, 0),
    "the End": (_end, 0),
}


def places() -> Image.Image:
    """Return a strip of a portal, the Nether, a fortress, a portal room and the End, as an agent's camera has them."""
    options = {"image_size": (2 * _SIZE[0], 2 * _SIZE[1]), "view_distance": 96, "gamma": 0.5, "start_time": 3000}
    env = voxelgym.VoxelEnv("Sandbox-v1", obs=["rgb", "segmentation"], start="plains", mobs=False, **options)
    strip = Image.new("RGB", (len(_PLACES) * _SIZE[1], _SIZE[0]))
    for number, (name, (arrange, seed)) in enumerate(_PLACES.items()):
        env.reset(seed=seed)
        env.world.players[0].invulnerable = True
        arrange(env)
        strip.paste(Image.fromarray(env.observe()["rgb"]).reduce(2), (number * _SIZE[1], 0))
        corner = number * _SIZE[1] + 6, _SIZE[0] - 18
        ImageDraw.Draw(strip).text(corner, name, "white", stroke_width=1, stroke_fill="black")
    return strip.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


THUMBNAILS = {"Portal": "portal", "Fortress": "fortress", "Stronghold": "portal room", "Dragon": "the End"}


def thumbnail(task: str) -> np.ndarray:
    """Return the thumbnail of a task in THUMBNAILS, which shows the place where it ends."""
    (arrange, seed), frame = _PLACES[THUMBNAILS[task]], {"render_mode": "rgb_array", "render_size": (135, 240)}
    env = voxelgym.VoxelEnv("Sandbox-v1", obs=["segmentation"], start="plains", mobs=False, gamma=1, **frame)
    env.reset(seed=seed)
    arrange(env)
    return env.render()


def _mob(env: voxelgym.VoxelEnv, kind: str, distance: float, height: float) -> np.ndarray:
    env.reset(seed=0)
    dimension, floor = ("nether", "netherrack") if list(_MOBS).index(kind) < 4 else ("end", "end_stone")
    env.world.fill((-40, 127, -2), (40, 127, 40), floor, dimension=dimension)
    _look(env.world, dimension, (0.5, 128, 0.5), (0.5, 129.2 + height * (height > 1.2), 0.5 + distance))
    env.world.spawn(kind, (0.5, 128 + height, 0.5 + distance), dimension=dimension).yaw = 150
    frame = env.observe()
    return frame.repeat(128 // len(frame), 0).repeat(128 // len(frame), 1)


def mobs() -> Image.Image:
    """Return a row of the kinds of the Nether and the End close up, above a row of them at 64×64."""
    rows = []
    for size, factor in ((128, 1), (64, 2)):
        env = voxelgym.VoxelEnv("Sandbox-v1", obs="rgb", terrain="flat", image_size=size, gamma=1, view_distance=48)
        rows.append(np.hstack([_mob(env, kind, factor * far, high) for kind, (far, high) in _MOBS.items()]))
    return Image.fromarray(np.vstack(rows))


def draw(folder: Path) -> None:
    """Write both pictures into a folder."""
    places().save(folder / "dimensions.png", optimize=True)
    mobs().save(folder / "dimension_mobs.png", optimize=True)


if __name__ == "__main__":
    draw(Path(__file__).parent / "images")
