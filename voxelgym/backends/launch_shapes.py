"""How each kernel is spread over a GPU. Any shape gives the same result; these were the fastest on an H100."""

from dataclasses import dataclass
from typing import Literal

from voxelgym.backends.base import Kernel
from voxelgym.sensors.camera.draw import draw_frames
from voxelgym.sensors.readings import sense_readings
from voxelgym.sensors.voxels import sense_voxels
from voxelgym.sim.world.generation import generate_columns, generate_sections
from voxelgym.sim.world.residency import assign_slots, list_needs
from voxelgym.tasks.episode import restart_worlds, step_worlds

TEAMS_PER_PROCESSOR = 8


@dataclass(frozen=True)
class LaunchShape:
    unit: Literal["lane", "team", "queue"]  # a lane for each world, a team for each world, or teams that share out jobs
    lanes: int
    registers: int

    def grid(self, worlds: int, most_teams: int) -> tuple[int, int]:
        return {"lane": -(-worlds // self.lanes), "team": worlds, "queue": most_teams}[self.unit], self.lanes


# Worlds take different branches, and the lanes of a warp wait for one another, so those kernels leave most lanes empty.
SHAPES: dict[Kernel, LaunchShape] = {
    step_worlds: LaunchShape("lane", 8, 128),
    restart_worlds: LaunchShape("lane", 8, 128),
    list_needs: LaunchShape("lane", 8, 64),
    generate_columns: LaunchShape("queue", 256, 128),
    assign_slots: LaunchShape("lane", 8, 64),
    generate_sections: LaunchShape("queue", 256, 128),
    sense_voxels: LaunchShape("team", 32, 64),
    sense_readings: LaunchShape("lane", 8, 128),
    draw_frames: LaunchShape("queue", 128, 128),
}
