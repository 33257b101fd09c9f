"""Run a world in real time, for people to join with `voxelgym play --connect`.

--policy plays every seat that no person has. Ctrl-C stops the server.
"""

import argparse
from contextlib import ExitStack, closing
from typing import Any

import gymnasium as gym

from voxelgym.api.registry import resolve_id
from voxelgym.cli import autosave, flags
from voxelgym.errors import check_int, require
from voxelgym.net.addresses import HOST, PORT, TOKEN_VARIABLE
from voxelgym.net.match import Match
from voxelgym.net.messages import DEFAULT_MAX_CLIENTS
from voxelgym.signals import stop_requests
from voxelgym.terminal import print_facts


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    flags.add_task(parser)
    group = parser.add_argument_group("the server")
    group.add_argument(
        "--host", default=HOST, help="the address to listen on; any but loopback needs a token (default: %(default)s)"
    )
    group.add_argument(
        "--port", type=flags.at_least(0, 65535), default=PORT, help="0 picks a free one (default: %(default)s)"
    )
    group.add_argument(
        "--token",
        help=f"the secret that clients must give (default: ${TOKEN_VARIABLE}, which stays out of the process list)",
    )
    group.add_argument(
        "--seats", type=flags.at_least(0), metavar="N", help="players that people may control (default: all)"
    )
    group.add_argument(
        "--max-clients",
        type=flags.at_least(1, 256),
        default=DEFAULT_MAX_CLIENTS,
        metavar="N",
        help="players and spectators together (default: %(default)s)",
    )
    autosave.add_flag(group)
    group.add_argument(
        "--wait", action=argparse.BooleanOptionalAction, help="pause while nobody plays (default: with --world)"
    )
    group.add_argument("--seconds", type=flags.seconds, help="stop after this long (default: never)")


def _log(line: str) -> None:
    print(line, flush=True)


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Serve one world until a stop signal or --seconds, and return the counts of steps, episodes and clients."""
    require("websockets", "Serving", "net")
    from voxelgym.net.listener import Listener
    from voxelgym.net.server import Server

    task, make_policy = resolve_id(args.task, args.packs), flags.policy_maker(args)
    # A saved world pauses by default, or the policy would control its owner's player while they are away.
    waits = args.world is not None if args.wait is None else args.wait
    with ExitStack() as stack:
        options = autosave.claim_world(args, task, stack)
        listener = stack.enter_context(closing(Listener(args.host, args.port, args.token, args.max_clients)))
        envs = stack.enter_context(closing(gym.make_vec(task, 1, **options)))
        match = Match(envs, make_policy(envs, args.seed), args.seed)
        players = match.batch.players
        seats = players if args.seats is None else check_int("--seats", args.seats, 0, players)
        if waits and not seats:
            raise ValueError("With no seat for a person, the world would wait for ever: add --no-wait.")
        server = Server(match, listener, waits, _log)
        stops = stack.enter_context(stop_requests())
        if args.world:
            stack.callback(autosave.Autosave(args.world, match).close)
        stack.callback(listener.close)  # before the save, which takes a while
        listener.open(seats)
        _log(f"Serving {task}. To join: voxelgym play --connect {listener.address}")
        for seconds in server.run():
            if stops or (args.seconds is not None and seconds >= args.seconds):
                break
    return {"task": task, "steps": match.steps, "episodes": match.episodes, "clients": server.clients_joined}


def show(result: dict[str, Any]) -> None:
    """Print the counts of steps, episodes and clients."""
    print_facts((name.title(), f"{result[name]:,}") for name in ("steps", "episodes", "clients"))
