"""Saves and restores the GL context that the user's program has current: EGL, GLX, OSMesa, CGL or WGL.

Each `_save_*` function adds callbacks to an ExitStack that make its API's current context current again.
"""

import ctypes
import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_int, c_uint, c_void_p
from typing import Any

_EGL_DRAW, _EGL_READ = 0x3059, 0x305A
_OSMESA, _OSMESA_TYPE = "libOSMesa.so.8", 0x23


@functools.cache
def _function(library: str, name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """Return a function of a shared library, or a stub that returns None if the system has no such function."""
    try:
        function = ctypes.CDLL(library)[name]
    except (OSError, AttributeError):
        return lambda *_: None
    function.restype, function.argtypes = result, arguments
    return function


def _save_egl(restore: ExitStack) -> None:
    egl = functools.partial(_function, "libEGL.so.1")
    if context := egl("eglGetCurrentContext", c_void_p)():
        display = egl("eglGetCurrentDisplay", c_void_p)()
        draw, read = map(egl("eglGetCurrentSurface", c_void_p, c_int), (_EGL_DRAW, _EGL_READ))
        make_current = egl("eglMakeCurrent", c_uint, *[c_void_p] * 4)
        restore.callback(make_current, display, draw, read, context)
        make_current(display, None, None, None)
    restore.callback(egl("eglBindAPI", c_uint, c_uint), egl("eglQueryAPI", c_uint)())  # OpenGL or OpenGL ES


def _save_glx(restore: ExitStack) -> None:
    glx = functools.partial(_function, "libGL.so.1")
    if context := glx("glXGetCurrentContext", c_void_p)():
        display, draw, read = (
            glx(f"glXGetCurrent{name}", c_void_p)() for name in ("Display", "Drawable", "ReadDrawable")
        )
        make_current = glx("glXMakeContextCurrent", c_int, *[c_void_p] * 4)
        restore.callback(make_current, display, draw, read, context)
        make_current(display, None, None, None)  # EGL refuses a thread on which a GLX context is current


def _save_osmesa(restore: ExitStack) -> None:
    try:
        ctypes.CDLL(_OSMESA, os.RTLD_NOLOAD)  # it is large, so it is asked only if the program has loaded it
    except OSError:
        return
    mesa = functools.partial(_function, _OSMESA)
    if context := mesa("OSMesaGetCurrentContext", c_void_p)():
        width, height, layout, kind, pixels = c_int(), c_int(), c_int(), c_int(), c_void_p()
        mesa("OSMesaGetColorBuffer", c_int, *[c_void_p] * 5)(context, *map(byref, (width, height, layout, pixels)))
        mesa("OSMesaGetIntegerv", None, c_int, c_void_p)(_OSMESA_TYPE, byref(kind))
        make_current = mesa("OSMesaMakeCurrent", c_int, c_void_p, c_void_p, c_int, c_int, c_int)
        restore.callback(make_current, context, pixels, kind, width, height)
        make_current(None, None, 0, 0, 0)


def _save_cgl(restore: ExitStack) -> None:
    cgl = functools.partial(_function, "/System/Library/Frameworks/OpenGL.framework/OpenGL")
    if context := cgl("CGLGetCurrentContext", c_void_p)():
        restore.callback(cgl("CGLSetCurrentContext", c_int, c_void_p), context)


def _save_wgl(restore: ExitStack) -> None:
    wgl = functools.partial(_function, "opengl32")
    if context := wgl("wglGetCurrentContext", c_void_p)():
        restore.callback(wgl("wglMakeCurrent", c_int, c_void_p, c_void_p), wgl("wglGetCurrentDC", c_void_p)(), context)


_BY_PLATFORM = {"darwin": [_save_cgl], "win32": [_save_wgl]}


@contextmanager
def preserve_current_context() -> Iterator[None]:
    """Let a `with` block make another context current, and then restore the thread's own, with its surfaces."""
    with ExitStack() as restore:
        for save in _BY_PLATFORM.get(sys.platform, [_save_osmesa, _save_glx, _save_egl]):
            save(restore)
        yield
