"""Play a task in a window, with the keyboard and the mouse.

W A S D: walk. Space: jump. Shift: sneak. Ctrl: sprint. Left button: dig and hit. Right button: use, place and open.
E: inventory. Q: drop. 1 to 9 or the wheel: hotbar. F5: camera. Esc: pause.
"""

import argparse
import os
from contextlib import ExitStack, closing
from typing import Any

import gymnasium as gym

from voxelgym.api.common import make_setup
from voxelgym.api.policies import load_policy
from voxelgym.api.registry import resolve_id
from voxelgym.cli import flags
from voxelgym.cli.collecting import Collector, open_dataset
from voxelgym.cli.terminal import print_facts
from voxelgym.errors import choice, number, require
from voxelgym.film.viewer import GL_DISTANCE, RENDERERS, Viewer, pick_renderer
from voxelgym.gl.context import is_software
from voxelgym.play.panels import LEAST_VIEW
from voxelgym.play.session import Session
from voxelgym.tasks.options import image_size
from voxelgym.tasks.setup import Setup

_SIZE, _SLOW_SIZE, _SLOW_DISTANCE = (720, 1280), (480, 854), 48.0


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_task(parser, default="Sandbox")
    game = parser.add_argument_group("the game", "--policy drives the agents that no person does.")
    game.add_argument("--people", type=flags.at_least(1, 2), default=1, metavar="N", help="2 share a split screen")
    game.add_argument("--size", type=flags.size, metavar="WxH", help="(default: 1280x720, or 854x480 with no GPU)")
    game.add_argument("--distance", type=float, metavar="BLOCKS", help="of the view (default: 128, or 48 with no GPU)")
    game.add_argument("--draw-with", default="auto", metavar="RENDERER", help="gl, raycast or auto (default)")
    game.add_argument("--dataset", metavar="ID", help="keep to the task's actions, and write a Minari dataset")


def _env_options(args: argparse.Namespace, task: str) -> dict[str, Any]:
    options = flags.env_options(args)
    if args.people > 1 and args.dataset:
        raise ValueError("A Minari dataset is of one agent: leave out --people.")
    if args.people > (args.num_agents or make_setup(task, {}).players):
        if args.num_agents:
            raise ValueError(f"{args.people} people need --num-agents {args.people} or more.")
        options["num_agents"] = args.people
    return options


def _view(args: argparse.Namespace) -> tuple[str, tuple[int, int], float]:
    renderer = pick_renderer(choice("draw_with", args.draw_with, RENDERERS))
    size, distance = (_SLOW_SIZE, _SLOW_DISTANCE) if renderer != "gl" or is_software() else (_SIZE, GL_DISTANCE)
    height, width = image_size("size", args.size or size)
    least_height, least_width = LEAST_VIEW[0], LEAST_VIEW[1] * args.people
    if height < least_height or width < least_width:
        raise ValueError(f"The inventory needs a --size of at least {least_width}x{least_height}.")
    distance = distance if args.distance is None else number("distance", args.distance, 4, GL_DISTANCE)
    return renderer, (height, width // args.people), distance


def run(args: argparse.Namespace) -> dict[str, Any]:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    pygame = require("pygame", "Playing", "play")
    from voxelgym.play.window import Window, open_display

    task, make_policy = resolve_id(args.task), load_policy(args.policy)
    options, (renderer, size, distance) = _env_options(args, task), _view(args)
    writer = open_dataset(args, task, "voxelgym play") if args.dataset else None
    with ExitStack() as stack:
        stack.callback(pygame.display.quit)
        surface = open_display(task, (size[0], size[1] * args.people))
        envs: Any = stack.enter_context(closing(gym.make_vec(task, 1, **options)))
        setup: Setup = envs.unwrapped._batch.setup
        viewers = [Viewer(setup, size, renderer, distance, hand=True) for _ in range(args.people)]
        recorder = stack.enter_context(closing(Collector(writer))).add if writer else None
        session = Session(envs, make_policy(envs, args.seed), viewers, args.seed, recorder)
        Window(surface, session).run()
        result = {"task": task, "steps": session.steps, "returns": session.returns[: args.people].tolist()}
    return result | {"dataset": writer and writer.summary()}


def show(result: dict[str, Any]) -> None:
    facts = [("Steps", f"{result['steps']:,}"), ("Return", ", ".join(f"{total:g}" for total in result["returns"]))]
    if result["dataset"]:
        facts.append(("Dataset", "{id}: {episodes:,} episodes, in {path}".format(**result["dataset"])))
    print_facts(facts)
