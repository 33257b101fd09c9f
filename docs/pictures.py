"""Draws the images in docs/images: `make docs`."""

import runpy
import tempfile
from collections.abc import Callable
from pathlib import Path

import dimension_pictures
import gymnasium as gym
import label_pictures
import numpy as np
import scoreboard
from PIL import Image, ImageDraw
from voxelgym_agents import make_expert

import voxelgym
from voxelgym.content.content_set import BUILT_IN
from voxelgym.render.overlays import _block_colours
from voxelgym.tasks.files.loading import short_name

_IMAGES = Path(__file__).parent / "images"
_THUMBNAILS = {  # for each task's thumbnail: the seed, and how many steps the expert plays first
    "Sandbox": (9, 0),
    "Gather": (4, 6),
    "Treechop": (1, 30),
    "Navigate": (0, 250),
    "NavigateDense": (4, 60),
    "WoodenPickaxe": (9, 25),
    "StonePickaxe": (4, 8),
    "IronPickaxe": (6, 10),
    "ObtainDiamond": (2, 40),
    "Survival": (3, 0),
    "Night-v1": (0, 125),
    "Combat": (0, 45),
    "Farm": (0, 300),
    "Build": (0, 60),
    "Crowd": (0, 300),
    "Arena": (0, 4),
    "Commons": (0, 20),
    "Coop": (9, 12),
    "Goals": (3, 0),
    "Maze": (0, 14),
    "Return": (0, 42),
    "Speedrun": (2, 0),
    "Sandbox-v1": (6, 0),
}
_BIOME_VIEWS = {  # for each biome's picture: the seed, and how far over the start the eyes are
    "plains": (3, 1),
    "birch_forest": (1, 0),
    "taiga": (1, 1),
    "jungle": (6, 1),
    "desert": (6, 1),
    "swamp": (2, 1),
    "snowy_tundra": (6, 1),
    "mountains": (3, 4),
}
_MOBS = "zombie skeleton creeper spider pig cow sheep chicken".split()


def _frame(seed: int, arrange: Callable[[voxelgym.WorldView], None], **options: object) -> np.ndarray:
    """Return the agent's camera image in a Sandbox world, after `arrange` has edited that world."""
    env = gym.make("voxelgym/Sandbox-v0", obs="rgb", image_size=(252, 448), view_distance=96, **options)
    env.reset(seed=seed)
    env.unwrapped.world.time = 3000
    arrange(env.unwrapped.world)
    return env.unwrapped.restore(env.unwrapped.snapshot())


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


def _views() -> np.ndarray:
    """Return four camera images in a 2×2 grid: a forest, a hillside, mobs and a cave."""
    top = [_frame(2, _from_above, start="forest"), _frame(6, _from_above)]
    bottom = [_frame(1, _with_mobs, start="trees"), _frame(226, _by_torchlight, start="cave", gamma=0.4)]
    return np.vstack([np.hstack(top), np.hstack(bottom)])


def _mob(kind: str, size: int, distance: float, pitch: float) -> np.ndarray:
    """Return an image of a mob, rendered at `size` pixels a side and enlarged to 128."""
    options = {"terrain": "flat", "mobs": False, "start_time": 6000, "render_size": size}
    env = gym.make("voxelgym/Sandbox-v0", render_mode="rgb_array", **options)
    env.reset(seed=0)
    world = env.unwrapped.world
    world.fill((-32, 63, 0), (32, 63, 32), "grass")
    world.players[0].pitch = pitch
    world.spawn(kind, (0.5, 64, 0.5 + distance), item="white_wool" if kind == "sheep" else None).yaw = 150
    return env.render().repeat(128 // size, 0).repeat(128 // size, 1)


def _mobs() -> np.ndarray:
    """Return a row of the mobs close up, above a row of them at 64×64."""
    return np.vstack([np.hstack([_mob(kind, *view) for kind in _MOBS]) for view in ((128, 2.2, 20), (64, 5, 8))])


def _textures() -> np.ndarray:
    """Return one view with the default textures, and with the random ones of 11 seeds."""
    with tempfile.TemporaryDirectory() as folder:
        env = gym.make("voxelgym/Sandbox-v0", start="trees", mobs=False, start_time=3000)
        env.reset(seed=9)
        _with_mobs(env.unwrapped.world)
        env.unwrapped.world.save(saved := Path(folder) / "world")
        options = {"obs": "rgb", "terrain": saved, "image_size": (126, 224), "view_distance": 64}
        frames = [
            gym.make("voxelgym/Sandbox-v0", textures="random" if seed else "default", **options).reset(seed=seed)[0]
            for seed in range(12)
        ]
    return np.vstack([np.hstack(frames[first : first + 4]) for first in (0, 4, 8)])


def _task(id: str, seed: int, steps: int) -> np.ndarray:
    """Return a task's thumbnail: the first agent's view after the expert has played this many steps."""
    envs = gym.make_vec(id, 1, render_mode="rgb_array", render_size=(135, 240))
    envs.reset(seed=seed)
    expert = make_expert(envs) if steps else None
    for _ in range(steps):
        envs.step(expert(None))
    return envs.render()[0]


def _biome(name: str, seed: int, rise: float) -> np.ndarray:
    def look(world: voxelgym.WorldView) -> None:
        x, y, z = world.players[0].pos
        world.players[0].pos, world.players[0].pitch = (x, y + rise, z), 4

    picture = Image.fromarray(_frame(seed, look, terrain="biomes", start=name)).resize((320, 180), Image.LANCZOS)
    ImageDraw.Draw(picture).text((6, 162), name, "white", stroke_width=1, stroke_fill="black")
    return np.asarray(picture)


def _biomes() -> np.ndarray:
    """Return two rows of four biomes."""
    views = [_biome(name, *view) for name, view in _BIOME_VIEWS.items()]
    return np.vstack([np.hstack(views[:4]), np.hstack(views[4:])])


def _maze_map(blocks: np.ndarray, route: list[tuple[float, ...]]) -> np.ndarray:
    """Return a map of one maze from its blocks, indexed [x, y, z] from (-10, 63, -10), with the agent's route on it."""
    colours = np.where(blocks[:, 0, :, None] == voxelgym.Block.GOLD_BLOCK, (240, 200, 40), (235, 235, 235))
    colours[blocks[:, 1] != voxelgym.Block.AIR] = (130, 100, 60)
    image = Image.fromarray(colours.astype(np.uint8).repeat(8, 0).repeat(8, 1))
    points, pen = [(8 * (z + 10), 8 * (x + 10)) for x, _, z in route], ImageDraw.Draw(image)
    pen.line(points, (30, 90, 200), 2)
    pen.ellipse([part + offset for offset in (-4, 4) for part in points[0]], (30, 90, 200))
    return np.pad(np.asarray(image), ((3, 3), (3, 3), (0, 0)), constant_values=255)


def _mazes() -> np.ndarray:
    """Return five of the curriculum's mazes before training and after it, each with one episode of the agent."""
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/maze_curriculum.py"))
    evolved = example["Mazes"](0)
    learnt = example["train"](evolved, 1500, 2, 0)

    def row(mazes: object, weights: np.ndarray) -> np.ndarray:
        def note_positions(events: voxelgym.Events) -> np.ndarray:
            for index, world in enumerate(envs.worlds[:5]):
                if world.seed == index:  # it is still in its first episode
                    routes[index].append(world.players[0].pos)
            return events.reward

        envs = example["make_envs"](mazes, reward_fn=note_positions)
        envs.reset(seed=0)
        routes = [[world.players[0].pos] for world in envs.worlds[:5]]
        blocks = [world.get_blocks((-10, 63, -10), (11, 64, 11)) for world in envs.worlds[:5]]
        list(example["play"](envs, weights, example["MAX_STEPS"], 0))
        return np.hstack(list(map(_maze_map, blocks, routes)))

    return np.vstack([row(example["Mazes"](0), 0 * learnt), row(evolved, learnt)])


def _film_mod() -> None:
    """Record the mod of examples/ruby_mod, as its script does."""
    runpy.run_path(str(_IMAGES.parents[1] / "examples/ruby_mod/mod.py"))["film"](_IMAGES / "ruby_mod.gif")


def _film_recipes() -> None:
    """Record the first three trials of the expert of Recipes."""
    look = {"size": (210, 360), "camera": "overhead", "speed": 5, "fps": 7, "distance": 32}
    overlays = ["action", "return", "achievements"]
    voxelgym.record("Recipes", _IMAGES / "recipes.gif", "expert", seed=1, steps=1060, overlays=overlays, **look)


def _film_goals() -> None:
    """Record the expert of Goals on one long instruction."""
    look = {"size": (270, 480), "camera": "third", "speed": 2, "fps": 8, "distance": 32}
    voxelgym.record("Goals", _IMAGES / "goals.gif", "expert", seed=6, until="end", goal_tiers="extreme", **look)


def _maze_sizes() -> np.ndarray:
    """Return a maze of each size from above, over the agent's camera image when it first sees its target well."""
    columns, colours = [], _block_colours(BUILT_IN)
    for size in range(4, 8):
        env = gym.make("voxelgym/Maze-v0", obs=["rgb", "segmentation", "goal"], maze_size=size).unwrapped
        (obs, _), expert = env.reset(seed=size), make_expert(env)
        floor, feet, top = env.world.get_blocks((0, 63, 0), (4 * size, 66, 4 * size)).transpose(1, 2, 0)[[0, 1, 3]]
        plan = np.where(feet[..., None], colours[feet] // (1 + (top > 0))[..., None], colours[floor] // 3 + 170)
        while not 100 < np.count_nonzero(obs["segmentation"] == obs["goal"][0, 2]) < 300:
            obs = env.step(expert())[0]
        margin = (192 - 6 * len(plan)) // 2
        plan = np.pad(plan.repeat(6, 0).repeat(6, 1), ((margin,) * 2, (margin,) * 2, (0, 0)), constant_values=255)
        column = np.vstack([plan, obs["rgb"].repeat(3, 0).repeat(3, 1)])
        columns.append(np.pad(column, ((0, 0), (3, 3), (0, 0)), constant_values=255))
    return np.hstack(columns).astype(np.uint8)


def _film_memory() -> None:
    """Record the experts of Maze and Return."""
    look = {"size": (180, 320), "fps": 8, "distance": 48, "hud": False, "overlays": ["instruction", "return"]}
    voxelgym.record("Maze", _IMAGES / "maze.gif", "expert", seed=1, steps=240, speed=3, **look)
    voxelgym.record("Return", _IMAGES / "return.gif", "expert", seed=0, steps=600, until="end", speed=2.5, **look)


def _save(picture: np.ndarray, name: str) -> None:
    Image.fromarray(picture).save(_IMAGES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    scoreboard.draw(_IMAGES / "baselines.png")
    _save(_views(), "views")
    _save(_biomes(), "biomes")
    _save(_mobs(), "mobs")
    dimension_pictures.draw(_IMAGES)
    _save(_textures(), "textures")
    _save(label_pictures.labels(), "labels")
    _save(label_pictures.huds(), "hud")
    _save(_mazes(), "mazes")
    _save(_maze_sizes(), "maze_sizes")
    for id in voxelgym.task_ids():
        name = short_name(id)
        is_staged = name in dimension_pictures.THUMBNAILS
        picture = dimension_pictures.thumbnail(name) if is_staged else _task(id, *_THUMBNAILS.get(name, (0, 0)))
        _save(picture, f"tasks/{name}")
    _film_goals()
    _film_memory()
    _film_recipes()
    _film_mod()  # last, since it registers a task
