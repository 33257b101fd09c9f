"""A person at the controls in Return."""

from controls import tap
from scenes import make_vec

from voxelgym.play.session import Session
from voxelgym.render.follow_camera import FollowCamera


def test_a_person_cannot_dig_and_guesses_with_the_use_button():
    envs = make_vec("Return", 1, terrain="flat", break_speed=1000)
    session = Session(envs, None, [FollowCamera(envs._batch.config, (180, 200), "raycast", 4, True)], 0, None)
    seat, w = session.seats[0], envs._batch.on_host(0)[0]
    while seat.player.clauses[0].verb == "reach":
        seat.player.pos = w.state.scenery.goal.x + 0.5, 64, w.state.scenery.goal.z + 0.5
        session.step()
    seat.player.pos, seat.player.pitch = (0.5, 64, 0.5), 90
    for control in ("attack", "use"):
        assert not seat.player.succeeded
        tap(seat, control)
        session.step()
        session.draw()
    assert seat.player.succeeded and w.state.edit_count == 0
