"""How closely a client follows the server, and at what cost. With -s it prints the figures of docs/network.md."""

from types import SimpleNamespace

import numpy as np
import pytest
from net_scenes import FLAT, Table
from scenes import task_file
from websockets.asyncio.client import ClientConnection

from voxelgym import Kind
from voxelgym.net.delta_fields import ENTITY
from voxelgym.net.entity_sync import TRACKING_RANGES
from voxelgym.net.listener import _TokenBucket
from voxelgym.net.messages import EDITS, NO_SEAT

DELAY = 2  # ticks each way: 100 ms
CLOSE = 1 / 32
MOBS = [Kind.ZOMBIE, Kind.SPIDER, Kind.SKELETON, Kind.PIG, Kind.COW, Kind.CHICKEN]


def blind(config):
    return SimpleNamespace(draw=lambda *_: np.zeros((180, 200, 3), np.uint8), use_map=lambda _: None)


def bodies_in(image):
    return np.frombuffer(image.entities, ENTITY.dtype)


def places(bodies):
    return np.stack([bodies[axis] for axis in "xyz"], -1)


def fidget(seat, random):
    """A restless person, who is always walking and turning."""
    seat.look(random.normal(0, 8), random.normal(0, 2))
    seat.press("forward")
    if random.random() < 0.15:
        control = random.choice(["left", "right", "jump", "sprint", "sneak"], p=[0.2, 0.2, 0.3, 0.25, 0.05])
        (seat.release if control in seat.controls.held else seat.press)(control)


class Guesses:
    """Where the client put its own player for each tick, before the server had run that tick."""

    def __init__(self, table, session):
        self._table, self._session, self._guesses, self.errors = table, session, {}, []

    def note(self):
        copy, world = self._session.state, self._table.world
        self._guesses[copy.frame.tick + copy.prediction.lead * copy.rules.ticks_per_step] = copy.player.pos
        if world.tick in self._guesses:
            self.errors.append(np.linalg.norm(np.subtract(self._guesses.pop(world.tick), world.players[0].pos)))


def keep_thirty_mobs_moving(world, bodies, random):
    """There are 40, as some stand still. The dead and the distant are replaced, and animals are kept in a panic."""
    live = bodies["kind"][1:][bodies["health"][1:] > 0]
    for _ in range(40 - np.isin(live, MOBS).sum()):
        x, _, z = np.add(world.players[0].pos, random.uniform(-12, 12, 3)).astype(int).tolist()
        ground = np.flatnonzero(world.get_blocks((x, 0, z), (x, 127, z))).max()
        world.spawn(random.choice(MOBS), (x + 0.5, ground + 1, z + 0.5))
    world._world.entities.numpy()["mind"]["panic_timer"][1 : len(bodies)][bodies["kind"][1:] >= Kind.PIG] = 60


@pytest.mark.slow
def test_ten_thousand_ticks_with_thirty_mobs_and_a_delay(monkeypatch):
    down, up, receive, spend = [], [], ClientConnection.data_received, _TokenBucket.spend
    monkeypatch.setattr(ClientConnection, "data_received", lambda to, data: (down.append(len(data)), receive(to, data)))
    monkeypatch.setattr(_TokenBucket, "spend", lambda self, size: (up.append(size * (size > 1)), spend(self, size))[1])
    random, truths, worst, moving = np.random.default_rng(0), {}, 0.0, []
    with Table(mobs=False, start_time=14_000, obs=["vitals"], seed=1) as table:
        table.world.players[0].invulnerable = True
        session = table.join(delay=DELAY, viewer=blind, distance=128)
        guesses, truth = Guesses(table, session), bodies_in(table.match.batch.images([0])[0])
        for tick in range(10_000):
            if tick % 5 == 0:
                keep_thirty_mobs_moving(table.world, truth, random)
            fidget(session.seats[0], random)
            table.step()
            guesses.note()
            truth = truths[table.world.tick] = bodies_in(table.match.batch.images([0])[0])
            if (then := truths.pop(session.state.frame.tick, None)) is not None:
                seen = bodies_in(session.state.image)[: len(then)]
                gaps = np.hypot(then["x"] - then["x"][0], then["z"] - then["z"][0])
                near = gaps < TRACKING_RANGES[then["kind"]] - 0.1
                assert (seen["kind"] == then["kind"])[near].all() and (seen["serial"] == then["serial"])[near].all()
                worst = max(worst, np.linalg.norm(places(seen) - places(then), axis=1)[seen["kind"] != 0].max())
                moving.append(np.isin(seen["kind"][session.state.frame.moved["id"]], MOBS).sum())
    down, up, errors = sum(down) / 500_000, sum(up) / 500_000, np.array(guesses.errors)  # kB/s over 500 s
    print(f"\nworst {worst:.4f}, {down:.2f} kB/s down, {up:.2f} up, {np.mean(moving):.1f} mobs move a tick")
    print(f"own guess: {np.mean(errors <= CLOSE):.1%} close, percentiles {np.percentile(errors, [50, 99, 100])}")
    assert len(moving) >= 10_000 - DELAY and np.mean(moving) >= 30
    assert worst <= CLOSE and down + up < 20
    assert len(errors) > 9_900 and np.median(errors) <= CLOSE


@pytest.mark.parametrize(
    "text",
    [
        "options = { mobs = false }",
        "options = { mobs = false, ticks_per_step = 2 }\nrules.gravity = [0.3, 0.6]",
        'options = { mobs = false, terrain = "classic" }',
    ],
)
def test_with_nothing_to_push_it_a_prediction_is_exact(tmp_path, text):
    random = np.random.default_rng(1)
    with Table(task_file(tmp_path, f'extends = "Sandbox"\n{text}'), obs=["vitals"]) as table:
        x, y, z = map(int, start := table.world.players[0].pos)
        table.world.fill((x - 9, y - 3, z + 2), (x + 9, y - 1, z + 9), "water")
        session = table.join(delay=DELAY, viewer=blind)
        table.step(12)
        guesses = Guesses(table, session)
        for _ in range(200):
            fidget(session.seats[0], random)
            table.step()
            guesses.note()
        assert len(guesses.errors) > 190 and max(guesses.errors) == 0
        assert np.linalg.norm(np.subtract(table.world.players[0].pos, start)) > 3


def test_a_key_moves_the_player_at_once_and_a_correction_glides():
    with Table(**FLAT) as table:
        session, player = table.join(delay=DELAY), table.world.players[0]
        table.step(8)
        session.seats[0].press("forward")
        table.step()
        assert session.state.player.pos[2] > player.pos[2] == 0.5
        session.seats[0].release("forward")
        player.pos, shown = (2.5, 64, 0.5), []
        for _ in range(20):
            table.step()
            shown.append(bodies_in(session.state.view()[0])["x"][0])
        assert shown[-1] == pytest.approx(2.5, abs=0.01) and 0 <= min(np.diff(shown)) <= max(np.diff(shown)) < 1


def test_others_move_smoothly_between_frames():
    with Table(policy=lambda _: [6], **FLAT) as table:
        session, shown = table.join(NO_SEAT), []
        table.step(80)
        table.players[session.client] = lambda _: None
        for _ in range(5):
            table.step()
            for _ in range(4):
                session.advance(0.05 / 4)
                shown.append(bodies_in(session.state.view()[0])["z"][0])
        assert np.diff(shown) == pytest.approx(0.216 / 4, rel=0.15)


def test_the_tracker_spawns_updates_and_destroys_by_range():
    with Table(**FLAT) as table:
        session, world = table.join(NO_SEAT), table.world
        cart, item = world.spawn("minecart", (3.5, 64, 0.5)), world.spawn("item", (5.5, 64, 5.5), item="dirt")
        table.step()
        assert session.state.frame.spawned["kind"].tolist() == [Kind.MINECART, Kind.ITEM]
        table.step(20)
        frame = session.state.frame
        assert not any(len(rows) for rows in (frame.placed, frame.moved, frame.turned, frame.changed, frame.players))
        cart.pos, item.pos = (4.5, 64, 0.5), (5.5, 64, 25.5)
        table.step()
        assert session.state.frame.moved["by"].tolist() == [[32, 0, 0]]
        assert session.state.frame.placed["place"].tolist() == [[176, 2048, 816]]
        item.pos = 5.5, 64, 40
        world.set_block(0, 65, 0, "water")
        table.step()
        assert session.state.frame.destroyed["id"].tolist() == [2] and session.state.player.air == 299


def test_many_edits_come_paced_and_only_those_nearby():
    with Table(**FLAT) as table:
        table.world.fill((-20, 70, -20), (20, 75, 20), "glass")
        table.world.set_block(500, 64, 0, "log")
        session = table.join(NO_SEAT)
        assert len(session.state.image.edits) == 8 * EDITS.max_length and session.seats[0].world.get_block(0, 70, 0)
        table.step(3)
        assert len(session.state.image.edits) == 8 * 41 * 41 * 6
        table.world.players[0].pos = 490, 64, 0
        table.step(4)
        assert len(session.state.image.edits) == 8 and session.seats[0].world.get_block(500, 64, 0)
