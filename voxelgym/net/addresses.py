"""Server addresses, TCP sockets and the access token."""

import hashlib
import ipaddress
import os
import socket
from urllib.parse import urlsplit

from voxelgym.errors import check_int

HOST, PORT = "127.0.0.1", 25580
TOKEN_VARIABLE = "VOXELGYM_TOKEN"
_CONNECT_SECONDS = 5


def token_digest(token: str | None) -> bytes:
    """Return the SHA-256 digest of the token, or else of $VOXELGYM_TOKEN. It is empty if neither is set."""
    if not isinstance(token, str | None):
        raise ValueError(f"token must be a string, not a {type(token).__name__}.")
    token = token or os.environ.get(TOKEN_VARIABLE)
    return hashlib.sha256(token.encode(errors="backslashreplace")).digest() if token else b""


def format_address(host: str, port: int) -> str:
    """Return HOST:PORT, with an IPv6 host in brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def parse_address(text: str) -> tuple[str, int]:
    """Return the host and port of HOST, PORT or HOST:PORT, with or without ws://. A missing part has its default."""
    try:
        parts = urlsplit("//" + (f":{text}" if text.isdecimal() else text.removeprefix("ws://")))
        if parts.path.strip("/") or parts.query or parts.username or parts.port == 0:
            raise ValueError
        return parts.hostname or HOST, parts.port or PORT
    except ValueError:
        raise ValueError(f"An address is HOST:PORT, such as {HOST}:{PORT}, not {text!r}.") from None


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and (error.errno or 0) > 0:
        return os.strerror(error.errno or 0)
    return getattr(error, "strerror", None) or str(error)


def listen(host: str, port: int, has_token: bool) -> socket.socket:
    """Return a listening socket. Port 0 takes any free port.

    Raises ValueError for an address other than loopback unless `has_token`, and OSError if it cannot be bound.
    """
    if not isinstance(host, str):
        raise ValueError(f"host must be a name or an address, not {host!r}.")
    port = check_int("port", port, 0, 65535)
    try:
        found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, *_, address = min(found, key=lambda entry: entry[0])  # IPv4 first
        if not has_token and not ipaddress.ip_address(address[0]).is_loopback:
            raise ValueError(f"Other machines can reach {address[0]}, so it needs a token: set {TOKEN_VARIABLE}.")
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise OSError(
            f"Cannot listen on {format_address(host, port)}: {_reason(error)}. Port 0 takes any free port."
        ) from None


def open_socket(host: str, port: int) -> socket.socket:
    """Return a socket connected to a server, or raise ConnectionError."""
    try:
        return socket.create_connection((host, port), _CONNECT_SECONDS)
    except (OSError, UnicodeError) as error:
        raise ConnectionError(f"Cannot connect to {format_address(host, port)}: {_reason(error)}.") from None
