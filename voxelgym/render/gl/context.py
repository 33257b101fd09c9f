"""The process's one headless OpenGL context. It is made on first use, and is current only inside `using_gl`."""

import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar

from voxelgym.render.gl.current_context import preserve_current_context

_ADVICE = "On Debian or Ubuntu, install libegl1, libgl1, libegl-mesa0 and libgl1-mesa-dri."


class NoGLError(RuntimeError):
    """GL cannot be used in this process."""


class _Shared:
    """The context and its bookkeeping, which all threads share."""

    lock = threading.RLock()
    context: Any = None
    process = 0  # the id of the one that made the context
    depth = 0  # of nested uses
    to_release: ClassVar[list[Any]] = []  # GL objects whose owners have gone


def keep_windows_off_gl() -> None:
    """Stop pygame windows that open from now on from using OpenGL, by setting an environment variable.

    If SDL has a GL context of its own, our frames freeze with no error.
    """
    os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"


def _create() -> Any:
    """Create the context, and leave it not current. Raise NoGLError, with advice, if that fails."""
    keep_windows_off_gl()  # this covers Gymnasium's window too, which opens after its first frame is drawn
    try:
        import moderngl

        options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
        store = getattr(moderngl, "_store", None)  # it holds the newest context, for the user's moderngl.get_context()
        default = getattr(store, "default_context", None)
        context = moderngl.create_context(require=330, standalone=True, **options)
        if store is not None:
            store.default_context = default
    except Exception as error:  # glcontext raises bare exceptions
        device = os.environ.get("GLCONTEXT_DEVICE_INDEX")
        advice = f"GLCONTEXT_DEVICE_INDEX is {device}." if device else _ADVICE
        advice = "Install voxelgym with its [gl] extra." if getattr(error, "name", None) == "moderngl" else advice
        raise NoGLError(f"OpenGL could not start ({error}). {advice}") from None
    context.__exit__(None, None, None)  # or it would stay current here, and other threads would draw black
    return context


@contextmanager
def using_gl() -> Iterator[Any]:
    """Make our context current for a `with` block, and yield it. The thread's previous context is restored afterwards.

    Uses may nest, and one thread at a time is let in.

    Raises:
        NoGLError: If GL cannot start, or was started before this process was forked.
    """
    if _Shared.context is not None and _Shared.process != os.getpid():
        raise NoGLError('OpenGL was used before this process was forked, and would hang: start it with "spawn".')
    with _Shared.lock, preserve_current_context() if _Shared.depth == 0 else nullcontext():
        if _Shared.context is None:
            _Shared.context, _Shared.process = _create(), os.getpid()
        with _Shared.context if _Shared.depth == 0 else nullcontext():
            _Shared.depth += 1
            try:
                while _Shared.to_release:
                    _Shared.to_release.pop().release()
                yield _Shared.context
            finally:
                _Shared.depth -= 1


def release_with(owner: object, *objects: Any) -> None:
    """Release GL objects once `owner` has been garbage collected.

    That can happen on any thread, with no context current, so they are queued and released in the next `using_gl`.
    """
    weakref.finalize(owner, _Shared.to_release.extend, objects).atexit = False


def renderer_name() -> str:
    """Return the driver's GL_RENDERER string. Raise NoGLError if GL cannot start."""
    with using_gl() as context:
        return str(context.info["GL_RENDERER"])


def is_software() -> bool:
    """Return whether GL is emulated on the CPU, as by llvmpipe."""
    return any(word in renderer_name().lower() for word in ("llvmpipe", "softpipe", "software"))
