"""The OpenEnv server, started on 127.0.0.1 and used through OpenEnv's own client; and the example agent."""

import asyncio
import json
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from scenes import ROOT
from skill_scenes import IRON_PICKAXE
from voxelgym_agents import SkillEnv, openenv_app

from voxelgym.cli import main

CLIENTS = 8
# Runs the command, and reports each address that it looks up or connects to.
WATCHED = """
import sys
from voxelgym.cli import main

def watch(event, args):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("ADDRESS", args[1] if event in ("socket.connect", "socket.sendto") else args[0], file=sys.stderr)

sys.addaudithook(watch)
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A server's address. Once the tests are done, it must stop cleanly, having called no other host."""
    errors = tmp_path_factory.mktemp("openenv") / "stderr"
    command = [sys.executable, "-c", WATCHED, "openenv", "Gather", "--port", "0", "--max-clients", str(CLIENTS)]
    variables = os.environ | {"ENABLE_WEB_INTERFACE": "true"}
    with (
        errors.open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=variables) as server,
    ):
        try:
            found = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert found, errors.read_text()
            yield found[0]
            server.send_signal(signal.SIGTERM)
            assert server.wait(60) == 0
        finally:
            server.kill()
    assert set(re.findall(r"ADDRESS (.*)", errors.read_text())) == {"127.0.0.1"}


@contextmanager
def connected(url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
        from openenv.core import GenericEnvClient
    with GenericEnvClient(base_url=url).sync() as client:
        yield client


def fetch(url, body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)


@pytest.mark.slow
def test_a_client_is_told_of_bad_input_and_plays_on_to_the_end(url):
    with connected(url) as client:
        assert "no episode" in client.step({"command": "wait"}).observation["text"]
        for options, message in (({"task": "Diamond"}, "reset option"), ({"seed": -1}, "seed")):
            with pytest.raises(RuntimeError, match=message):
                client.reset(**options)
        assert client.reset(world_seed=7, episode_id="mine").metadata["seed"] == 7
        with pytest.raises(RuntimeError, match="VALIDATION_ERROR"):
            client.step({"text": "wait"})
        assert not client.step({"command": "dance"}).observation["ok"]
        last = client.step({"command": "wait 500"})
        assert last.done and last.observation["truncated"] and last.metadata["steps"] == 200
        assert client.state() == {"episode_id": "mine", "step_count": 2}


@pytest.mark.slow
def test_over_http_it_describes_itself_and_has_no_web_interface(url):
    assert fetch(f"{url}/health")["status"] == "healthy" and fetch(f"{url}/metadata")["name"] == "voxelgym/Gather-v0"
    assert "command" in fetch(f"{url}/schema")["action"]["properties"]
    assert fetch(f"{url}/reset", {"seed": 1})["observation"]["text"] == SkillEnv("Gather").reset(seed=1)[0]
    assert "/ws" in fetch(f"{url}/step", {"action": {"command": "wait"}})["observation"]["text"]
    for page in ("web", "docs", "redoc"):
        with pytest.raises(urllib.error.HTTPError, match="404"):
            fetch(f"{url}/{page}")


@pytest.mark.slow
def test_many_clients_play_at_once_and_get_what_a_local_env_gives(url):
    def play(client, seed):
        first, second = client.reset(seed=seed), client.step({"command": "collect log 2"})
        return first.observation["text"], second.observation["text"], second.reward, second.observation["ok"]

    with ExitStack() as stack, ThreadPoolExecutor(CLIENTS) as pool:
        clients = [stack.enter_context(connected(url)) for _ in range(CLIENTS)]
        played = list(pool.map(play, clients, range(CLIENTS)))
        with pytest.raises(Exception, match=r"CAPACITY_REACHED|1000"), connected(url) as one_too_many:
            one_too_many.reset()
    env = SkillEnv("Gather")
    for seed, remote in enumerate(played):
        first, (text, reward, _, _, info) = env.reset(seed=seed)[0], env.step("collect log 2")
        assert remote == (first, text, reward, info["ok"]) and reward >= 2


@pytest.mark.slow
def test_a_command_stops_when_its_client_disconnects():
    app, started = openenv_app("Sandbox", 1, terrain="flat", mobs=False, budget=3000), threading.Event()
    requests = [{"type": "reset", "data": {"seed": 0}}, {"type": "step", "data": {"command": "wait 3000"}}]
    messages = [
        {"type": "websocket.connect"},
        *({"type": "websocket.receive", "text": json.dumps(one)} for one in requests),
    ]
    closed, steps, take = threading.Event(), [], SkillEnv._take

    def first_step_waits(env, episode, name):
        steps.append(name)
        started.set()
        assert closed.wait(10) and env.disconnected.wait(10)
        return take(env, episode, name)

    async def receive():
        if messages:
            return messages.pop(0)
        await asyncio.to_thread(started.wait, 30)
        closed.set()
        return {"type": "websocket.disconnect", "code": 1006}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SkillEnv, "_take", first_step_waits)
        scope = {"type": "websocket", "path": "/ws", "headers": [], "query_string": b""}
        asyncio.run(app(scope, receive, lambda message: asyncio.sleep(0)))
    assert len(steps) == 1 and closed.is_set()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openenv", None)
    with pytest.raises(ImportError, match=r"its .openenv. extra"):
        openenv_app("Gather")


def test_a_port_in_use_is_reported(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["openenv", "Gather", "--port", str(taken.getsockname()[1])]) == 1
    assert "Cannot listen on 127.0.0.1" in capsys.readouterr().err


def test_the_example_agent_takes_any_function_from_a_prompt_to_a_reply():
    example, prompts = runpy.run_path(str(ROOT / "examples/language_agent.py")), []
    replies = iter(["Hello!", "I need wood.\nCommand: collect 3 logs.", "```text\ncraft wooden pickaxe\n```"])
    env = SkillEnv("WoodenPickaxe")
    score = example["play"](env, lambda prompt: prompts.append(prompt) or next(replies), seed=0, max_commands=9)
    assert score == {"return": 5, "success": True, "commands": 3, "worked": 2}
    assert all(env.world.instruction in prompt and "smelt ITEM" in prompt for prompt in prompts)
    assert "1. Hello!: failed" in prompts[2] and "Gained 3 log" in prompts[2]
    assert example["IRON_PICKAXE"] == IRON_PICKAXE and example["fixed_list"](prompts[2]) == IRON_PICKAXE[2]
