"""Ctrl-C at a chosen line."""

import gc
import signal
import sys


def interrupted(call, seen):
    """Presses Ctrl-C on the first line of ours that is not in `seen`. False if there was none."""
    before = len(seen)

    def trace(frame, event, _):
        if event == "line" and (place := (frame.f_code, frame.f_lineno)) not in seen:
            seen.add(place)
            sys.settrace(None)
            signal.raise_signal(signal.SIGINT)
        return trace if frame.f_globals["__name__"].startswith("voxelgym") else None

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.disable()  # or the line might be in the `__del__` of another test's env, where Python drops any error
    try:
        sys.settrace(trace)
        call()
        assert len(seen) == before, "Ctrl-C was swallowed"
    except KeyboardInterrupt:
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        sys.settrace(None)
        gc.enable()
        signal.signal(signal.SIGINT, previous)
    return len(seen) > before
