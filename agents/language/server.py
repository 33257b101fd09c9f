"""The OpenEnv server of `SkillEnv`: its action and observation models, its environment, and the app."""

import asyncio
import functools
import threading
import uuid
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from fastapi import FastAPI
from openenv.core.env_server import Action, Environment, HTTPEnvServer, Observation, State
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import Field

import voxelgym

from .commands import HELP
from .disconnects import DISCONNECTED, WatchDisconnects
from .env import SkillEnv, _Episode, checked_count
from .names import CommandFailed

_NO_EPISODE = "There is no episode. Connect to /ws and reset: each HTTP request gets an env of its own."


class SkillAction(Action):
    """One command."""

    command: str = Field(description=HELP)


class SkillObservation(Observation):
    """What the player knows after a command. `metadata` has the rest of the env's info."""

    text: str = Field(description="The task, what has just happened, and what the player has and sees")
    ok: bool = Field(description="Whether the command worked")
    truncated: bool = Field(default=False, description="Whether `done` is due to a limit, and not to the task")


class _ServedEnv(SkillEnv):
    """A SkillEnv whose command stops once its client has gone, so that it holds up neither a place nor Ctrl-C."""

    disconnected: threading.Event | None = None

    def _take(self, episode: _Episode, name: str) -> float:
        if self.disconnected and self.disconnected.is_set():
            raise CommandFailed("the connection was closed")
        return super()._take(episode, name)


class SkillEnvironment(Environment):
    """One client's `SkillEnv`. It is made at the first reset, since the library makes one for every HTTP request."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, task: Any, options: Mapping[str, Any], task_id: str) -> None:
        super().__init__()
        self._make, self._task_id = functools.partial(_ServedEnv, task, **options), task_id
        self._env: _ServedEnv | None = None
        self._thread = ThreadPoolExecutor(1)  # it starts at the first command
        self._state = State()

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: Any) -> SkillObservation:
        """Start an episode. The one other option is `world_seed`: a client cannot choose tasks or files."""
        state = State(episode_id=episode_id or str(uuid.uuid4()))
        self._env = self._env or self._make()
        text, info = self._env.reset(seed=seed, options=options)
        self._state = state
        return _observation(text, info)

    def step(self, action: SkillAction, timeout_s: float | None = None, **ignored: Any) -> SkillObservation:
        """Run one command. Its limit is the env's `budget` of steps, and not `timeout_s`."""
        if self._env is None or self._state.episode_id is None:
            return SkillObservation(text=_NO_EPISODE, ok=False, done=True, reward=0.0)
        text, reward, terminated, truncated, info = self._env.step(action.command)
        self._state.step_count += 1
        return _observation(text, info, reward=float(reward), done=terminated or truncated, truncated=truncated)

    async def step_async(self, action: SkillAction, timeout_s: float | None = None, **ignored: Any) -> SkillObservation:
        """Run `step` on this client's thread, for as long as the client is connected."""
        if self._env is not None:
            self._env.disconnected = DISCONNECTED.get()
        return await asyncio.wrap_future(self._thread.submit(self.step, action))

    @property
    def state(self) -> State:
        """The episode's id, and how many commands it has had."""
        return self._state

    def get_metadata(self) -> EnvironmentMetadata:
        """Return the task's id, a description and the version of voxelgym."""
        description = f"A voxel survival world, played by commands in words. {HELP}"
        return EnvironmentMetadata(name=self._task_id, description=description, version=voxelgym.__version__)

    def close(self) -> None:
        """Free the world."""
        self._thread.shutdown()
        if self._env is not None:
            self._env.close()


def _observation(text: str, info: Mapping[str, Any], **outcome: Any) -> SkillObservation:
    rest = {key: np.asarray(value).tolist() for key, value in info.items() if key != "ok"}
    return SkillObservation(text=text, ok=info["ok"], metadata=rest, **outcome)


def make_app(task: Any, max_clients: int, options: Mapping[str, Any]) -> FastAPI:
    """Return the app, after playing one step, so that a bad option shows now and the kernels are ready.

    It is not made by the library's `create_app`, whose web interface and /docs pages load scripts from other hosts.
    """
    max_clients = checked_count("max_clients", max_clients)
    with SkillEnv(task, **options) as env:
        env.reset(seed=0)
        env.step("wait 1")
        task_id = env.world.task
    app = FastAPI(title="OpenEnv Environment HTTP API", version="1.0.0", docs_url=None, redoc_url=None)
    app.add_middleware(WatchDisconnects)
    factory = functools.partial(SkillEnvironment, task, options, task_id)
    HTTPEnvServer(factory, SkillAction, SkillObservation, max_clients, env_name="voxelgym").register_routes(app)
    return app
