"""Lets spectators watch one world of an env while it trains."""

import time
import weakref
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorWrapper
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from voxelgym.api.common import TaskInterface
from voxelgym.errors import check_float, check_int, require
from voxelgym.net.addresses import HOST, PORT


class _Broadcasting:
    """What the wrappers of the three kinds of env share."""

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
        self.watched, self._frame_seconds, self._due = world, 1 / check_float("fps", fps, 0.1, 60), 0.0
        self._listener = Listener(host, port, token)
        self._stop = weakref.finalize(self, self._listener.close)
        self._listener.open(seats=0)

    @property
    def address(self) -> str:
        """What `voxelgym play --connect` takes."""
        return self._listener.address

    @property
    def watched(self) -> int:
        """The index of the world that is shown. It can be set."""
        return self._watched

    @watched.setter
    def watched(self, world: int) -> None:
        self._watched = check_int("world", world, 0, self._batch.count - 1)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        return self._shown(self.env.reset(*args, **kwargs))

    def step(self, actions: Any) -> Any:
        return self._shown(self.env.step(actions))

    def close(self, **kwargs: Any) -> None:
        self._stop()
        self.env.close(**kwargs)

    def _shown(self, result: Any) -> Any:
        if self._listener.guests and (now := time.monotonic()) >= self._due:
            self._due = now + self._frame_seconds
            with self._batch.lock:
                self._show()
        return result

    def _show(self) -> None:
        from voxelgym.net.replication import WorldFrame

        for guest in self._listener.guests:
            guest.read(self._batch)
        if ready := [guest for guest in self._listener.guests if guest.is_ready]:
            moment = WorldFrame(self._batch, self._watched)
            for guest in ready:
                guest.show(moment, self._frame_seconds)


class _BroadcastEnv(_Broadcasting, gym.Wrapper):
    pass


class _BroadcastParallelEnv(_Broadcasting, BaseParallelWrapper):
    pass


class BroadcastWorld(_Broadcasting, VectorWrapper):
    """Shows one world of an env, on any device, to whoever runs `voxelgym play --connect`.

    While nobody watches, a step costs one more test. While somebody does, the world is copied at most `fps` times a
    second. Any `host` but loopback needs a `token`, which defaults to $VOXELGYM_TOKEN. Port 0 takes a free port.
    Given a single env or a parallel env, it returns a wrapper of that kind.
    """

    def __new__(cls, env: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(env, gym.Env | ParallelEnv):
            return (_BroadcastEnv if isinstance(env, gym.Env) else _BroadcastParallelEnv)(env, *args, **kwargs)
        return super().__new__(cls)
