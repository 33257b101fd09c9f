"""The handlers of stop signals."""

import faulthandler
import signal
import sys

import pytest

from voxelgym.render.video_writer import VideoWriter
from voxelgym.signals import (
    STOP_SIGNALS,
    _system_handler,
    before_fatal_signal,
    defer_termination,
    stop_requests,
    stops_as_interrupts,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends signals")


@pytest.fixture(autouse=True)
def _default_handlers():
    before = {number: signal.signal(number, signal.SIG_DFL) for number in STOP_SIGNALS}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("presses", [2, 3])
def test_only_repeated_presses_interrupt(presses):
    sent = [signal.SIGXCPU, signal.SIGXCPU, signal.SIGHUP, signal.SIGHUP, *[signal.SIGTERM] * (presses - 1)]
    with stop_requests(presses) as stops:
        for number in sent:
            signal.raise_signal(number)
        assert stops == sent
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_signals_that_the_program_ignores_or_uses_are_left_to_it():
    heard = []
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGUSR1, lambda number, _: heard.append(number))
    with stops_as_interrupts(), stop_requests() as stops:
        signal.raise_signal(signal.SIGHUP)
        signal.raise_signal(signal.SIGUSR1)
    assert (stops, heard) == ([], [signal.SIGUSR1])


def test_a_delayed_signal_arrives_after_the_block():
    done = []
    with pytest.raises(KeyboardInterrupt), stops_as_interrupts(), defer_termination():
        for _ in range(3):
            signal.raise_signal(signal.SIGTERM)
        done.append(True)
    assert done


def test_films_leave_no_handler_behind(tmp_path):
    first, second = VideoWriter(tmp_path / "a.gif"), VideoWriter(tmp_path / "b.gif")
    first.close()
    assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
    second.close()
    assert {signal.getsignal(number) for number in STOP_SIGNALS} == {signal.SIG_DFL}


@pytest.mark.parametrize(
    "block", [stop_requests, stops_as_interrupts, defer_termination, lambda: before_fatal_signal(print), None]
)
def test_a_handler_that_was_set_in_c_survives(block, tmp_path):
    with open(tmp_path / "dump", "w") as dump:
        try:
            if block:
                faulthandler.register(signal.SIGUSR1, dump)
                with block():
                    pass
            else:  # it is set while a video is open
                with before_fatal_signal(print):
                    faulthandler.register(signal.SIGUSR1, dump)
            assert _system_handler(signal.SIGUSR1), "the signal would kill the process"
            signal.raise_signal(signal.SIGUSR1)
        finally:
            faulthandler.unregister(signal.SIGUSR1)
    assert "most recent call first" in (tmp_path / "dump").read_text()
