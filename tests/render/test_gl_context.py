"""Drawing leaves the GL context of the user's program current."""

import ctypes

import pytest
from scenes import run_python

pytestmark = pytest.mark.usefixtures("gl")

PROGRAM = """
    import gc
    from concurrent.futures import ThreadPoolExecutor
    import moderngl, voxelgym
    from voxelgym.render.gl.context import using_gl

    def main():
        context = moderngl.create_context(standalone=True, **{backend})
        target, reds = context.simple_framebuffer((1, 1)), iter(range(1, 255))

        def check(what):
            red = next(reds)
            target.clear(red / 255, 0, 0)
            assert target.read()[0] == red, what
            assert moderngl.get_context() is context, what

        options = dict(terrain="flat", render_mode="rgb_array", render_size=16, obs="rgb", image_size=16)
        env = voxelgym.VoxelEnv(renderer="gl", **options)
        assert env.reset(seed=0)[0].any()
        check("reset")
        assert env.step(0)[0].any()
        check("step")
        assert env.render().any()
        check("render")
        try:
            with using_gl(), using_gl():
                raise KeyError
        except KeyError:
            check("an error")
        env.close()
        check("close")
        del env
        gc.collect()
        check("collection")
        with using_gl():
            pass
        check("release")
        context.release()

    ThreadPoolExecutor(1).submit(main).result()
    main()
"""


def test_an_egl_context_stays_current():
    run_python(PROGRAM.format(backend={"backend": "egl"}))


@pytest.mark.slow
@pytest.mark.usefixtures("display")
def test_a_glx_context_stays_current():
    run_python(PROGRAM.format(backend={}))


@pytest.mark.usefixtures("display")
def test_a_window_of_ray_cast_frames_leaves_the_context_current(monkeypatch):
    monkeypatch.delenv("SDL_FRAMEBUFFER_ACCELERATION", raising=False)
    run_python("""
        import moderngl, voxelgym
        target = moderngl.create_context(standalone=True).simple_framebuffer((1, 1))
        env = voxelgym.parallel_env("Coop", render_mode="human", render_size=16)
        for call, colour in ((env.reset, (1, 0, 0)), (env.close, (0, 1, 0))):
            call()
            target.clear(*colour)
            assert tuple(target.read()) == tuple(255 * part for part in colour), call
    """)


def test_a_failed_start_leaves_the_context_current():
    run_python("""
        import os, moderngl, pytest
        from voxelgym.render.gl.context import NoGLError, renderer_name
        target = moderngl.create_context(standalone=True, backend="egl").simple_framebuffer((1, 1))
        os.environ["GLCONTEXT_DEVICE_INDEX"] = "99"
        pytest.raises(NoGLError, renderer_name)
        target.clear(0, 1, 0)
        assert tuple(target.read()) == (0, 255, 0)
    """)


@pytest.mark.slow
def test_an_osmesa_context_stays_current():
    try:
        ctypes.CDLL("libOSMesa.so.8")
    except OSError:
        pytest.skip("it needs libosmesa6")
    run_python("""
        from ctypes import CDLL, CFUNCTYPE, c_float, c_uint, c_void_p, create_string_buffer
        import voxelgym
        mesa, pixel = CDLL("libOSMesa.so.8"), create_string_buffer(4)
        mesa.OSMesaCreateContext.restype = mesa.OSMesaGetProcAddress.restype = c_void_p
        assert mesa.OSMesaMakeCurrent(c_void_p(mesa.OSMesaCreateContext(0x1908, None)), pixel, 0x1401, 1, 1)
        env = voxelgym.VoxelEnv(terrain="flat", obs="rgb", image_size=16, renderer="gl")
        for colour in ((1, 0, 0, 1), (0, 1, 0, 1)):
            assert env.reset(seed=0)[0].any()
            CFUNCTYPE(None, *[c_float] * 4)(mesa.OSMesaGetProcAddress(b"glClearColor"))(*colour)
            CFUNCTYPE(None, c_uint)(mesa.OSMesaGetProcAddress(b"glClear"))(0x4000)
            CFUNCTYPE(None)(mesa.OSMesaGetProcAddress(b"glFinish"))()
            assert tuple(pixel.raw) == tuple(255 * part for part in colour)
    """)
