"""Saves and restores the GL context that the calling thread has current, which belongs to the user's program."""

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
    """Returns a function of a shared library. Where the system has no such library, it does nothing and gives None."""
    try:
        function = ctypes.CDLL(library)[name]
    except (OSError, AttributeError):
        return lambda *_: None
    function.restype, function.argtypes = result, arguments
    return function


def _set_egl_aside(restore: ExitStack) -> None:
    egl = functools.partial(_function, "libEGL.so.1")
    if context := egl("eglGetCurrentContext", c_void_p)():
        display = egl("eglGetCurrentDisplay", c_void_p)()
        draw, read = map(egl("eglGetCurrentSurface", c_void_p, c_int), (_EGL_DRAW, _EGL_READ))
        make_current = egl("eglMakeCurrent", c_uint, *[c_void_p] * 4)
        restore.callback(make_current, display, draw, read, context)
        make_current(display, None, None, None)
    restore.callback(egl("eglBindAPI", c_uint, c_uint), egl("eglQueryAPI", c_uint)())  # OpenGL or OpenGL ES


def _set_glx_aside(restore: ExitStack) -> None:
    glx = functools.partial(_function, "libGL.so.1")
    if context := glx("glXGetCurrentContext", c_void_p)():
        display, draw, read = (
            glx(f"glXGetCurrent{name}", c_void_p)() for name in ("Display", "Drawable", "ReadDrawable")
        )
        make_current = glx("glXMakeContextCurrent", c_int, *[c_void_p] * 4)
        restore.callback(make_current, display, draw, read, context)
        make_current(display, None, None, None)  # EGL refuses a thread on which a GLX context is current


def _set_osmesa_aside(restore: ExitStack) -> None:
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


def _set_cgl_aside(restore: ExitStack) -> None:
    cgl = functools.partial(_function, "/System/Library/Frameworks/OpenGL.framework/OpenGL")
    if context := cgl("CGLGetCurrentContext", c_void_p)():
        restore.callback(cgl("CGLSetCurrentContext", c_int, c_void_p), context)


def _set_wgl_aside(restore: ExitStack) -> None:
    wgl = functools.partial(_function, "opengl32")
    if context := wgl("wglGetCurrentContext", c_void_p)():
        restore.callback(wgl("wglMakeCurrent", c_int, c_void_p, c_void_p), wgl("wglGetCurrentDC", c_void_p)(), context)


_BY_PLATFORM = {"darwin": [_set_cgl_aside], "win32": [_set_wgl_aside]}


@contextmanager
def users_context_set_aside() -> Iterator[None]:
    """Lets the block make another context current, and then makes the thread's own current again, with its surfaces."""
    with ExitStack() as restore:
        for set_aside in _BY_PLATFORM.get(sys.platform, [_set_osmesa_aside, _set_glx_aside, _set_egl_aside]):
            set_aside(restore)
        yield
