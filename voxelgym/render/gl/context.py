"""The process's one GL context. It is made on first use, and is current only inside `using_gl`."""

import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar

from voxelgym.render.gl.current_context import users_context_set_aside

_ADVICE = "On Debian or Ubuntu, install libegl1, libgl1, libegl-mesa0 and libgl1-mesa-dri."


class NoGLError(RuntimeError):
    """GL cannot be used in this process."""


class _Shared:
    lock = threading.RLock()
    context: Any = None
    process = 0
    depth = 0  # of nested uses
    unwanted: ClassVar[list[Any]] = []


def keep_windows_off_gl() -> None:
    """For pygame windows that open from now on. Beside a context of SDL's own, our frames freeze with no error."""
    os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"


def _create() -> Any:
    keep_windows_off_gl()  # Gymnasium's among them, which opens after its first frame is drawn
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
    """Makes our context current for the block. Whatever context the thread had before is current again afterwards."""
    if _Shared.context is not None and _Shared.process != os.getpid():
        raise NoGLError('OpenGL was used before this process was forked, and would hang: start it with "spawn".')
    with _Shared.lock, users_context_set_aside() if _Shared.depth == 0 else nullcontext():
        if _Shared.context is None:
            _Shared.context, _Shared.process = _create(), os.getpid()
        with _Shared.context if _Shared.depth == 0 else nullcontext():
            _Shared.depth += 1
            try:
                while _Shared.unwanted:
                    _Shared.unwanted.pop().release()
                yield _Shared.context
            finally:
                _Shared.depth -= 1


def keep_with(owner: object, *objects: Any) -> None:
    """The GL objects are released at the first use of GL after their owner has gone, on whichever thread that was."""
    weakref.finalize(owner, _Shared.unwanted.extend, objects).atexit = False


def renderer_name() -> str:
    with using_gl() as context:
        return str(context.info["GL_RENDERER"])


def is_software() -> bool:
    return any(word in renderer_name().lower() for word in ("llvmpipe", "softpipe", "software"))
