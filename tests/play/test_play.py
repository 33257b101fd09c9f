"""Playing without a window: the seats' controls, the screens, the clock and datasets."""

from contextlib import closing

import gymnasium as gym
import minari
import numpy as np
import pygame
import pytest
from controls import click, tap
from pytest import approx
from scenes import AHEAD, assert_same, make_vec

import voxelgym
from voxelgym import Block
from voxelgym.cli import main
from voxelgym.cli.dataset_collector import Collector
from voxelgym.datasets.minari import DatasetWriter
from voxelgym.play.devices import Devices
from voxelgym.play.item_screens import RESULT
from voxelgym.play.session import Session
from voxelgym.play.window import Window, open_display
from voxelgym.render.follow_camera import FollowCamera

FLAT = {"terrain": "flat", "mobs": False}


def start(task="Sandbox", people=1, policy=None, recorder=None, **options):
    envs = make_vec(task, 1, **options)
    viewers = [FollowCamera(envs._batch.config, (180, 200), "raycast", 4, True) for _ in range(people)]
    session = Session(envs, policy, viewers, 0, recorder)
    session.draw()
    return session


def opened(block, **items):
    session = start(**FLAT)
    seat = session.seats[0]
    seat.world.set_block(*AHEAD, block)
    for item, count in items.items():
        seat.player.give(item, count)
    tap(seat, "use" if block != "air" else "inventory")
    return session, seat


@pytest.mark.parametrize("frames", [7, 20, 144])
def test_the_game_runs_at_one_speed_at_any_frame_rate(frames):
    session = start(**FLAT)
    session.seats[0].press("forward")
    for _ in range(frames):
        session.advance(1.01 / frames)
    assert session.steps == 20 and session.seats[0].player.pos[2] == approx(4.6, abs=0.3)


def test_a_person_has_controls_that_the_task_lacks_and_a_policy_plays_the_others():
    session = start("Gather", num_agents=2, policy=lambda obs: np.full((1, 2), 5), **FLAT)
    person, other = session.seats[0].world.players
    yaws = person.yaw, other.yaw
    person.give("dirt", 2)
    session.seats[0].look(3.5, 0)
    tap(session.seats[0], "drop")
    session.step()
    session.step()
    assert (person.yaw - yaws[0], other.yaw - yaws[1], person.count("dirt")) == (3.5, 30, 1)


def test_moving_and_wearing_in_the_inventory():
    session, seat = opened("air", dirt=10, iron_helmet=1)
    click(seat, 0, 20)
    click(seat, 20, 21, 21, button="use")
    seat.press("sneak")
    click(seat, 1)
    assert [seat.player.slots[slot][:2] for slot in (20, 21, 36)] == [("dirt", 8), ("dirt", 2), ("iron_helmet", 1)]
    assert np.ptp(session.draw()[90, 100]) < 15  # the grey of the panel


def test_crafting_at_a_table():
    _, seat = opened("crafting_table", planks=7, stick=4)
    click(seat, 0, (0, 0), (0, 1), (0, 2), 1, (1, 1), (2, 1), RESULT)
    assert seat.player.count("wooden_pickaxe") == 1
    seat.press("sneak")
    click(seat, RESULT, RESULT)
    assert [seat.player.count(item) for item in ("wooden_pickaxe", "planks", "stick")] == [2, 1, 0]


def test_a_furnace_works_while_its_screen_is_open():
    session, seat = opened("furnace", iron_ore=1, coal=1)
    click(seat, 0, (AHEAD, 0), 1, (AHEAD, 1))
    for _ in range(205):
        session.step()
    session.draw()
    click(seat, (AHEAD, 2), 5)
    assert seat.player.slots[5] == ("iron_ingot", 1, 0)


def test_a_chests_screen_closes_when_the_chest_goes():
    session, seat = opened("chest", log=70)
    seat.press("sneak")
    click(seat, 1, 0)
    assert [stack[1] for stack in seat.world.container(*AHEAD).slots[:2]] == [64, 6]
    seat.world.set_block(*AHEAD, "air")
    session.draw()
    assert seat.screen is None


def test_writing_a_sign():
    session = start(**FLAT)
    seat = session.seats[0]
    seat.world.set_block(0, 64, 1, "sign")
    seat.look(0, 42)
    tap(seat, "use")
    seat.type("Tréé <b>x\b\n" + "w" * 20)
    session.draw()
    assert seat.world.sign(0, 64, 1) == ("Tréé <b>", "w" * 15, "", "")


def test_the_second_person_has_keys_and_a_gamepad():
    session = start(people=2, num_agents=2, **FLAT)
    devices, (first, second) = Devices(session.seats), session.seats[0].world.players
    first.pos, second.pos = (0.5, 64, 0.5), (5.5, 64, 0.5)
    for kind, fields in [
        (pygame.KEYDOWN, {"scancode": pygame.KSCAN_S}),
        (pygame.KEYDOWN, {"scancode": pygame.KSCAN_PERIOD}),
        (pygame.KEYDOWN, {"scancode": pygame.KSCAN_DOWN}),
        (pygame.CONTROLLERBUTTONDOWN, {"button": pygame.CONTROLLER_BUTTON_RIGHTSHOULDER}),
        (pygame.CONTROLLERAXISMOTION, {"axis": pygame.CONTROLLER_AXIS_LEFTY, "value": -30000}),
    ]:
        devices.handle(pygame.Event(kind, fields))
    devices.advance(0.2)
    session.advance(0.2)
    assert first.pos[2] < 0.4 < 0.6 < second.pos[2] and (first.selected, second.selected) == (0, 2)
    assert (first.pitch, second.pitch) == (0, approx(30)) and session.draw().shape == (180, 400, 3)


@pytest.mark.parametrize("actions", ["discrete", "multi"])
def test_recorded_play_keeps_to_the_action_space_and_replays(tmp_path, monkeypatch, actions):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    task = tmp_path / "stump.toml"
    task.write_text('format = 1\nname = "Stump"\nextends = "Diamond"\nstart.inventory = { log = 2 }\n')
    id = voxelgym.register_task(task)
    writer = DatasetWriter("played-v0", gym.make(id, actions=actions, **FLAT), "scripted", {})
    with closing(Collector(writer)) as collector:
        session = start("Stump", recorder=collector.add, actions=actions, **FLAT)
        seat = session.seats[0]
        seat.look(-47, 0)
        seat.press("forward")
        for _ in range(10):
            session.step()
        tap(seat, "inventory")
        seat.pointer = np.array([20.0, 20.0])
        tap(seat, "attack")
        session.step()
        session.draw()
        assert seat.player.yaw == (-45 if actions == "discrete" else -47) and seat.player.pos[2] > 1
        assert seat.player.count("planks") == 4
    dataset = minari.load_dataset("played-v0")
    env, episode = dataset.recover_environment(), dataset[0]
    env.reset(seed=0)
    for step, action in enumerate(episode.actions, 1):
        assert_same(env.step(action)[0]["aim"], episode.observations["aim"][step])
    assert len(episode) == 11 and env.unwrapped.state_hash() == session._envs.state_hash()[0]


def test_the_key_that_opens_a_sign_is_not_written_on_it(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_FRAMEBUFFER_ACCELERATION", "0")
    session = start(people=2, num_agents=2, **FLAT)
    seat = session.seats[1]
    seat.world.players[0].pos, seat.player.pos, seat.player.yaw = (5.5, 64, 0.5), (0.5, 64, 0.5), 0
    seat.world.set_block(0, 64, 1, "sign")
    seat.look(0, 42)
    window = Window(open_display("", (180, 400)), session)
    for letter in "ohi":
        window._handle(pygame.Event(pygame.KEYDOWN, key=ord(letter), scancode=pygame.KSCAN_A + ord(letter) - ord("a")))
        window._handle(pygame.Event(pygame.TEXTINPUT, text=letter))
    pygame.display.quit()
    assert seat.world.sign(0, 64, 1)[0] == "hi"


def test_shift_stays_down_as_a_screen_opens():
    seat = start(**FLAT).seats[0]
    seat.player.give("dirt")
    seat.press("sneak")
    tap(seat, "inventory")
    click(seat, 0)
    assert seat.player.slots[9] == ("dirt", 1, 0)


def test_an_arrow_that_is_still_down_turns_again():
    seats = start(**FLAT).seats
    devices, yaw = Devices(seats), seats[0].player.yaw
    for kind, key in [(pygame.KEYDOWN, "RIGHT"), (pygame.KEYDOWN, "LEFT"), (pygame.KEYUP, "LEFT")]:
        devices.handle(pygame.Event(kind, scancode=getattr(pygame, f"KSCAN_{key}")))
    devices.advance(0.2)
    assert seats[0].player.yaw - yaw == approx(30)


def test_an_ended_episode_waits():
    session = start("Gather", max_episode_steps=2)
    seed = session.seats[0].world.seed
    for _ in range(5):
        session.advance(0.2)
    assert session.ended and session.steps == 2
    session.step()
    assert (
        not session.ended
        and session.seats[0].world.seed != seed
        and session.seats[0].world.get_block(0, 0, 0) == Block.BEDROCK
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "Cannot open a window"),
        ("--people 2 --dataset a-v0", "one agent"),
        ("Coop --dataset a-v0", "one agent"),
        ("--people 2 --num-agents 1", "--num-agents 2"),
        ("--distance 1000", "distance"),
        ("--people 2 --size 320x240", "384x174"),
    ],
)
def test_what_cannot_be_played_is_refused_in_a_line(capsys, monkeypatch, line, words):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    assert main(["play", "--draw-with", "raycast", *line.split()]) == 1
    assert words in capsys.readouterr().err.splitlines()[-1]
