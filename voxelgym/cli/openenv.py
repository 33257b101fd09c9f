"""Serve a task to language agents over OpenEnv, with commands in and text out.

Each client has a world of its own. Ctrl-C stops the server.
"""

import argparse
import ipaddress
import threading
from typing import Any

from voxelgym.cli import flags
from voxelgym.errors import require
from voxelgym.net.addresses import HOST, format_address, listen
from voxelgym.signals import stop_requests
from voxelgym.terminal import print_stderr

_PORT = 8000  # OpenEnv's usual one
_MAX_MESSAGE = 65_536  # bytes from a client
_POLL_SECONDS, _SHUTDOWN_SECONDS = 0.1, 5


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    parser.add_argument("task", metavar="TASK", help="an id, a short name such as IronPickaxe, or a task file")
    group, switch = parser.add_argument_group("the server"), argparse.BooleanOptionalAction
    group.add_argument(
        "--host", default=HOST, help="the address to listen on; there is no password (default: %(default)s)"
    )
    group.add_argument(
        "--port", type=flags.at_least(0, 65535), default=_PORT, help="0 picks a free one (default: %(default)s)"
    )
    group.add_argument(
        "--max-clients", type=flags.at_least(1), default=64, metavar="N", help="at one time (default: %(default)s)"
    )
    group.add_argument("--budget", type=flags.at_least(1), metavar="N", help="the most game steps of one command")
    group.add_argument("--defend", action=switch, help="whether commands pause to fight off monsters")
    group.add_argument("--auto-craft", action=switch, help="whether craft first makes the ingredients that it can")
    flags.add_options(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Serve until a stop signal, and return the task and the address."""
    uvicorn = require("uvicorn", "The OpenEnv server", "openenv")
    from voxelgym_agents import openenv_app

    options = flags.env_options(args) | flags.given(args, ("budget", "defend", "auto_craft"))
    with listen(args.host, args.port, has_token=True) as listener:  # OpenEnv's clients have no way to give a token
        app, (host, port, *_) = openenv_app(args.task, args.max_clients, **options), listener.getsockname()
        if not ipaddress.ip_address(host).is_loopback:
            print_stderr(f"Anyone who can reach {host} can use this server: it has no password and no encryption.")
        limits = {"ws_max_size": _MAX_MESSAGE, "timeout_graceful_shutdown": _SHUTDOWN_SECONDS}
        # A client that is thinking, or a server that is busy, may miss a ping.
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws_ping_timeout=None, **limits))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)  # there it takes no signals
        url = f"http://{format_address(host, port)}"
        with stop_requests() as stops:
            thread.start()
            print(f"Serving {args.task} at {url}", flush=True)
            while thread.is_alive():
                server.should_exit = bool(stops)
                thread.join(_POLL_SECONDS)
    if not stops:
        raise RuntimeError("The server stopped by itself.")
    return {"task": args.task, "url": url}


def show(result: dict[str, Any]) -> None:
    """Print that the server has stopped."""
    print(f"Stopped serving {result['task']}.")
