"""`BroadcastWorld`: an env wrapper that streams one world to spectators while it trains."""

import time
import weakref
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorWrapper
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from voxelgym.api.base_env import TaskInterface
from voxelgym.errors import check_float, check_int, require
from voxelgym.net.addresses import HOST, PORT


class _Broadcasting:
    """The implementation that the vector, single and parallel wrappers share."""

    env: Any

    def __init__(
        self,
        env: Any,
        world: int = 0,
        *,
        host: str = HOST,
        port: int = PORT,
        token: str | None = None,
        fps: float = 20,
    ) -> None:
        require("websockets", "Broadcasting", "net")
        from voxelgym.net.listener import Listener

        if not isinstance(getattr(env, "unwrapped", None), TaskInterface):
            raise ValueError("BroadcastWorld takes a native vector env, a single env or a parallel env of voxelgym.")
        super().__init__(env)  # type: ignore[call-arg]
        self._batch = env.unwrapped._batch
        self.watched, self._frame_seconds, self._next_frame_at = world, 1 / check_float("fps", fps, 0.1, 60), 0.0
        self._listener = Listener(host, port, token)
        self._stop = weakref.finalize(self, self._listener.close)
        self._listener.open(seats=0)

    @property
    def address(self) -> str:
        """The HOST:PORT that it listens on, to give to `voxelgym play --connect`."""
        return self._listener.address

    @property
    def watched(self) -> int:
        """The index of the world that spectators see. It can be set; one out of range raises ValueError."""
        return self._watched

    @watched.setter
    def watched(self, world: int) -> None:
        self._watched = check_int("world", world, 0, self._batch.count - 1)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        """Reset the wrapped env, and send spectators a frame if one is due.

        Args:
            *args: Passed to the env's `reset`.
            **kwargs: Passed to the env's `reset`.

        Returns:
            What the env's `reset` returns, unchanged.
        """
        return self._after_step(self.env.reset(*args, **kwargs))

    def step(self, actions: Any) -> Any:
        """Step the wrapped env, and send spectators a frame if one is due.

        Args:
            actions: Passed to the env's `step`.

        Returns:
            What the env's `step` returns, unchanged.
        """
        return self._after_step(self.env.step(actions))

    def close(self, **kwargs: Any) -> None:
        """Disconnect the spectators, free the port and close the wrapped env.

        Args:
            **kwargs: Passed to the env's `close`.
        """
        self._stop()
        self.env.close(**kwargs)

    def _after_step(self, result: Any) -> Any:
        """Send a frame if there is a spectator and one is due, then return `result`."""
        if self._listener.connections and (now := time.monotonic()) >= self._next_frame_at:
            self._next_frame_at = now + self._frame_seconds
            with self._batch.lock:
                self._send_frames()
        return result

    def _send_frames(self) -> None:
        from voxelgym.net.replication import WorldFrame

        for connection in self._listener.connections:
            connection.read(self._batch)
        if ready := [connection for connection in self._listener.connections if connection.is_ready]:
            world_frame = WorldFrame(self._batch, self._watched)
            for connection in ready:
                connection.send_frame(world_frame, self._frame_seconds)


class _BroadcastEnv(_Broadcasting, gym.Wrapper):
    pass


class _BroadcastParallelEnv(_Broadcasting, BaseParallelWrapper):
    pass


class BroadcastWorld(_Broadcasting, VectorWrapper):
    """Stream one world of an env, on any device, to spectators who run `voxelgym play --connect`.

    It never changes a trajectory. With no spectator, a step costs one extra check. Given a single env or a parallel
    env, it returns a wrapper of that kind, and not a vector wrapper.

    Args:
        env: A native vector env, a single env or a parallel env of voxelgym. It may already be wrapped.
        world: The index in the batch of the world to show. Set `watched` to change it later.
        host: The address to listen on. Any but loopback needs a token.
        port: The TCP port. 0 takes a free one, which `address` then gives.
        token: The secret that spectators must give. Defaults to $VOXELGYM_TOKEN.
        fps: The most times a second that the world is copied and sent, from 0.1 to 60.

    Raises:
        ValueError: If `env` is not one of voxelgym's, an argument is out of range, or `host` needs a token.
        OSError: If it cannot listen on the address.
        ImportError: If the `net` extra is not installed.
    """

    def __new__(cls, env: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(env, gym.Env | ParallelEnv):
            return (_BroadcastEnv if isinstance(env, gym.Env) else _BroadcastParallelEnv)(env, *args, **kwargs)
        return super().__new__(cls)
