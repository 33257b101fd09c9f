"""Play a task in a window, with the keyboard and the mouse.

W A S D: walk. Space: jump. Shift: sneak. Ctrl: sprint. Left button: dig and hit. Right button: use, place and open.
E: inventory. Q: drop. 1 to 9 or the wheel: hotbar. F3: coordinates. F5: camera. Esc: pause.
As a spectator, 1 to 8, the wheel or a click: the player to follow.

With no TASK, a new game is Sandbox-v1. It is Sandbox with --dataset, --policy, --terrain or an older --world.
"""

import argparse
import os
import time
from contextlib import ExitStack, closing
from typing import Any

import gymnasium as gym

from voxelgym.api.base_env import make_config
from voxelgym.api.registry import resolve_id
from voxelgym.cli import autosave, flags
from voxelgym.cli.dataset_collector import Collector, open_dataset
from voxelgym.errors import check_choice, check_float, require
from voxelgym.net.addresses import HOST, PORT, TOKEN_VARIABLE
from voxelgym.net.messages import ANY_SEAT, NO_SEAT
from voxelgym.play.screens import MIN_VIEW_SIZE
from voxelgym.play.session import Session
from voxelgym.render.follow_camera import GL_DISTANCE, RENDERERS, FollowCamera, pick_renderer
from voxelgym.render.gl.context import is_software
from voxelgym.saves.folder_swap import check_target
from voxelgym.saves.level import is_world, saved_with_dimensions
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.options import Options, check_image_size
from voxelgym.terminal import print_facts

_SIZE = (720, 1280)  # height and width
_SLOW_SIZE, _SLOW_DISTANCE = (480, 854), 48.0  # without a GPU
# The env options that a client may set. The server sets the rest.
_CLIENT_OPTIONS = ("fov", "gamma", "textures", "packs")
_LOCAL_DEFAULTS = {"task": None, "policy": "random", "seed": 0, "people": 1, "dataset": None, "world": None}


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    flags.add_task(parser, default="Sandbox-v1")
    parser.set_defaults(task=None)  # see `_default_task`
    game = parser.add_argument_group("the game", "--policy controls the agents that no person does.")
    game.add_argument("--people", type=flags.at_least(1, 2), default=1, metavar="N", help="1, or 2 on a split screen")
    game.add_argument(
        "--size", type=flags.size, metavar="WxH", help="of the window (default: 1280x720, or 854x480 with no GPU)"
    )
    game.add_argument(
        "--distance", type=float, metavar="BLOCKS", help="view distance (default: 128, or 48 with no GPU)"
    )
    game.add_argument("--draw-with", default="auto", metavar="RENDERER", help="gl, raycast or auto (default)")
    autosave.add_flag(game)
    game.add_argument("--dataset", metavar="ID", help="allow only the task's actions, and write a Minari dataset")
    remote = parser.add_argument_group("on a server", "The server chooses the task and its options.")
    default = f"{HOST}:{PORT}"
    remote.add_argument(
        "--connect", nargs="?", const=default, metavar="HOST:PORT", help=f"join a server (with no address: {default})"
    )
    remote.add_argument(
        "--token", help=f"the server's secret (default: ${TOKEN_VARIABLE}, which stays out of the process list)"
    )
    seating = remote.add_mutually_exclusive_group()
    seating.add_argument(
        "--seat",
        type=flags.at_least(0, MAX_PLAYERS - 1),
        metavar="N",
        help="the player to control (default: any that is free, or else spectate)",
    )
    seating.add_argument("--spectate", action="store_true", help="only watch, even if a seat is free")


def _default_task(args: argparse.Namespace) -> str:
    """Return the task to play if none is named. Spaces, terrain and saves that were made for Sandbox stay with it."""
    if args.world and is_world(args.world):
        check_target(args.world)
        return "Sandbox-v1" if saved_with_dimensions(args.world) else "Sandbox"
    is_bound = args.dataset or args.policy != _LOCAL_DEFAULTS["policy"] or args.terrain is not None
    return "Sandbox" if is_bound else "Sandbox-v1"


def _env_options(args: argparse.Namespace, task: str, stack: ExitStack) -> dict[str, Any]:
    """Return the keywords for `gym.make_vec` in a local game, with enough agents for --people."""
    if args.world and args.dataset:
        raise ValueError("A dataset could not be replayed on a world that is saved over: use --terrain, not --world.")
    options = autosave.claim_world(args, task, stack)
    config = make_config(task, {key: options[key] for key in options.keys() & {"packs", "actions"}})
    if args.dataset and config.options.actions == "keyboard":
        raise ValueError('--dataset maps the mouse to the turns of "discrete" or "multi" actions, and not "keyboard".')
    if args.people > 1 and args.dataset:
        raise ValueError("A Minari dataset is of one agent: leave out --people.")
    if args.people > (args.num_agents or config.players):
        if args.num_agents:
            raise ValueError(f"{args.people} people need --num-agents {args.people} or more.")
        options["num_agents"] = args.people
    return options


def _view(args: argparse.Namespace) -> tuple[str, tuple[int, int], float]:
    """Return the renderer, the (height, width) of each person's view in pixels, and the view distance in blocks."""
    renderer = pick_renderer(check_choice("draw_with", args.draw_with, RENDERERS))
    size, distance = (_SLOW_SIZE, _SLOW_DISTANCE) if renderer != "gl" or is_software() else (_SIZE, GL_DISTANCE)
    height, width = check_image_size("size", args.size or size)
    least_height, least_width = MIN_VIEW_SIZE[0], MIN_VIEW_SIZE[1] * args.people
    if height < least_height or width < least_width:
        raise ValueError(f"The inventory needs a --size of at least {least_width}x{least_height}.")
    distance = distance if args.distance is None else check_float("distance", args.distance, 4, GL_DISTANCE)
    return renderer, (height, width // args.people), distance


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Play until the window closes, locally or on the --connect server, and return the game's totals."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    pygame = require("pygame", "Playing", "play")
    try:
        return _play_locally(args) if args.connect is None else _join(args)
    finally:
        pygame.display.quit()


def _join(args: argparse.Namespace) -> dict[str, Any]:
    """Connect to a server, and play or spectate there."""
    require("websockets", "Joining a server", "net")
    from voxelgym.net.client import Client
    from voxelgym.play.remote_session import RemoteSession
    from voxelgym.play.window import Window, open_display

    camera_options = flags.env_options(args)
    changed = [name for name, default in _LOCAL_DEFAULTS.items() if getattr(args, name) != default]
    for name in (name for name in (*changed, *camera_options) if name not in _CLIENT_OPTIONS):
        raise ValueError(f"With --connect, leave out {'TASK' if name == 'task' else '--' + name.replace('_', '-')}.")
    packs = Options().updated(camera_options).packs
    camera_options.pop("packs", None)
    renderer, size, distance = _view(args)
    seat = NO_SEAT if args.spectate else ANY_SEAT if args.seat is None else args.seat
    with closing(Client.connect(args.connect, args.token, seat, distance, packs)) as client:
        role = "as a spectator" if client.seat == NO_SEAT else f"in seat {client.seat}"
        print(f"Joined {role}. The window opens at the next step.", flush=True)
        while not client.state:
            time.sleep(0.02)
            client.receive()
        surface = open_display(f"{client.state.rules.task} at {args.connect}", size)
        session = RemoteSession(
            client, lambda config: FollowCamera(config.with_options(**camera_options), size, renderer, distance, True)
        )
        Window(surface, session).run()
    client_state = session.state
    return {
        "task": client_state.rules.task,
        "frames": client_state.frames,
        "returns": [client_state.frame.total],
        "dataset": None,
    }


def _play_locally(args: argparse.Namespace) -> dict[str, Any]:
    """Run a local game, in which --policy controls the agents that no person does."""
    from voxelgym.play.window import Window, open_display

    if args.token or args.spectate or args.seat is not None:
        raise ValueError("--token, --seat and --spectate go with --connect.")
    task, make_policy = resolve_id(args.task or _default_task(args), args.packs), flags.policy_maker(args)
    with ExitStack() as stack:
        options, (renderer, size, distance) = _env_options(args, task, stack), _view(args)
        writer = open_dataset(args, task, "voxelgym play") if args.dataset else None
        surface = open_display(task, (size[0], size[1] * args.people))
        envs: Any = stack.enter_context(closing(gym.make_vec(task, 1, **options)))
        config: EnvConfig = envs.unwrapped._batch.config
        cameras = [FollowCamera(config, size, renderer, distance, hand=True) for _ in range(args.people)]
        recorder = stack.enter_context(closing(Collector(writer))).add if writer else None
        session = Session(envs, make_policy(envs, args.seed), cameras, args.seed, recorder)
        if args.world:
            stack.callback(autosave.Autosave(args.world, session).close)
        Window(surface, session).run()
        result = {"task": task, "steps": session.steps, "returns": session.returns[: args.people].tolist()}
    return result | {"dataset": writer and writer.summary()}


def show(result: dict[str, Any]) -> None:
    """Print the length of the game, each person's return, and any dataset that was written."""
    facts = [(name.title(), f"{result[name]:,}") for name in ("steps", "frames") if name in result]
    facts.append(("Return", ", ".join(f"{total:g}" for total in result["returns"])))
    if result["dataset"]:
        facts.append(("Dataset", "{id}: {episodes:,} episodes, in {path}".format(**result["dataset"])))
    print_facts(facts)
