"""The pygame window of `render_mode="human"`, which only shows frames. The playable game's is in `voxelgym.play`."""

from typing import Any

import numpy as np

from voxelgym.errors import require
from voxelgym.render.gl.context import keep_windows_off_gl


class Window:
    """Shows frames at up to `fps` a second. It opens with the first frame, and a pickled or deep copy starts closed."""

    def __init__(self, title: str, fps: float) -> None:
        self._title, self._fps = title, fps
        self._screen: Any = None
        self._clock: Any = None

    def show(self, frame: np.ndarray) -> None:
        """Show an RGB frame, first sleeping if it is not yet due."""
        pygame = require("pygame", 'render_mode="human"', "play")
        if self._screen is None:
            keep_windows_off_gl()  # or SDL would make a context current in place of the user's
            pygame.display.init()
            pygame.display.set_caption(self._title)
            self._screen, self._clock = pygame.display.set_mode(frame.shape[1::-1]), pygame.time.Clock()
        pygame.surfarray.blit_array(self._screen, frame.swapaxes(0, 1))
        pygame.event.pump()
        self._clock.tick(self._fps)
        pygame.display.flip()

    def close(self) -> None:
        """Close the window, if it is open. A later `show` opens it again."""
        if self._screen is not None:
            self._screen = None
            require("pygame", "A window", "play").display.quit()

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, (self._title, self._fps)
