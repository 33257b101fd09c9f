"""An offscreen render target, and reading its pixels back into NumPy."""

import moderngl
import numpy as np

from voxelgym.render.gl.context import release_with


class Framebuffer:
    """Holds RGB colours or, with `labels`, a segmentation label and a distance for each pixel.

    `samples` is the number of samples a pixel for antialiasing (MSAA), or 0 for none. Use it only inside `using_gl`.
    """

    def __init__(
        self, context: moderngl.Context, height: int, width: int, labels: bool = False, samples: int = 0
    ) -> None:
        largest = min(context.info["GL_MAX_RENDERBUFFER_SIZE"], *context.info["GL_MAX_VIEWPORT_DIMS"])
        if max(height, width) > largest:
            raise ValueError(f"This OpenGL draws at most {largest} pixels a side, not {width}x{height}.")
        self._context, self._shape, self._labels = context, (height, width), labels
        self._drawn = self._resolved = self._framebuffer(min(samples, context.max_samples))
        if samples:
            self._resolved = self._framebuffer(0)

    def _framebuffer(self, samples: int) -> moderngl.Framebuffer:
        size, context = self._shape[::-1], self._context
        colours = context.renderbuffer(size, 4, samples=samples, dtype="f4" if self._labels else "f1")
        depths = context.depth_renderbuffer(size, samples=samples)
        framebuffer = context.framebuffer(colours, depths)
        release_with(self, colours, depths, framebuffer)
        return framebuffer

    def begin(self, distance: float = 0.0) -> None:
        """Bind and clear the whole framebuffer. With labels, `distance` is what pixels of the sky will hold."""
        self.select(0, 0, *self._shape)
        self._drawn.clear(0.0, distance, 0.0, 1.0)

    def select(self, top: int, left: int, height: int, width: int) -> None:
        """Bind the framebuffer, and direct drawing to this rectangle of pixels."""
        self._drawn.use()
        self._drawn.viewport = left, top, width, height

    def read(self) -> np.ndarray:
        """Return the pixels, top row first: uint8 (height, width, 3), or with labels float32 (height, width, 2)."""
        if self._resolved is not self._drawn:
            self._context.copy_framebuffer(self._resolved, self._drawn)
        pixels = np.empty((*self._shape, 2), np.float32) if self._labels else np.empty((*self._shape, 3), np.uint8)
        self._resolved.read_into(pixels, self._shape[::-1], pixels.shape[2], dtype="f4" if self._labels else "f1")
        return pixels
