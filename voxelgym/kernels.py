"""Lists every kernel, for `voxelgym compile`, `voxelgym doctor` and the wheel."""

from voxelgym.backends.flattening import flatten_rows
from voxelgym.backends.launch_shapes import SHAPES
from voxelgym.backends.thread_pool import run_worker
from voxelgym.jit.dependencies import Function
from voxelgym.net.client_prediction_kernel import predict_step
from voxelgym.render.camera_placement import place_camera
from voxelgym.render.draw2d import blit
from voxelgym.render.gl.frame_setup import set_up_gl_frame
from voxelgym.render.gl.mesher import build_mesh
from voxelgym.sim.blocks.update_region import wake_region
from voxelgym.sim.world.read_region import read_box
from voxelgym.tasks.prefetching import prefetch_worlds

CUDA_KERNELS = tuple(SHAPES)
CPU_KERNELS: tuple[Function, ...] = (
    *CUDA_KERNELS,
    *(run_worker, prefetch_worlds, flatten_rows),  # a step on the CPU
    *(read_box, wake_region),  # the world view
    *(build_mesh, set_up_gl_frame, place_camera, blit),  # rendering for people
    predict_step,  # a network client's prediction
)
