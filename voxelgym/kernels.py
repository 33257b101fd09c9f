"""Lists every kernel, for `voxelgym compile`, `voxelgym doctor` and the wheel."""

from voxelgym.backends.crew import work_shift
from voxelgym.backends.launch_shapes import SHAPES
from voxelgym.film.rigging import place_camera
from voxelgym.gl.mesher import build_mesh
from voxelgym.gl.outlook import look_out
from voxelgym.jit.dependencies import Function
from voxelgym.media.sheet import lay_picture
from voxelgym.net.foresight import foresee_step
from voxelgym.sim.blocks.disturb import disturb_box
from voxelgym.sim.world.probe import read_box
from voxelgym.tasks.prefetching import prefetch_worlds

CUDA_KERNELS = tuple(SHAPES)
CPU_KERNELS: tuple[Function, ...] = (
    *CUDA_KERNELS,
    *(work_shift, prefetch_worlds),  # a step on the CPU
    *(read_box, disturb_box),  # the world view
    *(build_mesh, look_out, place_camera, lay_picture),  # rendering for people
    foresee_step,  # a network client's prediction
)
