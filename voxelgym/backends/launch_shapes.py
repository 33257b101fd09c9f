"""The CUDA grid size, block size, register limit and inlining of each kernel.

Results do not depend on these. They were tuned for speed on the H100 and H200.
"""

from dataclasses import dataclass
from typing import Literal

from voxelgym.backends.base import Kernel
from voxelgym.explorer.deciding import explore
from voxelgym.extensions.kernels import note_playing, settle_extensions
from voxelgym.jit.targets import Gpu
from voxelgym.sensors.action_masks import sense_masks
from voxelgym.sensors.blueprint import sense_blueprint
from voxelgym.sensors.camera.block_light import flood_light
from voxelgym.sensors.camera.calibration import sense_calibration
from voxelgym.sensors.camera.draw import draw_figures, draw_frames, set_up_frames
from voxelgym.sensors.camera.entity_labels import label_entities
from voxelgym.sensors.camera.history import record_poses, restore_histories, save_histories
from voxelgym.sensors.camera.hud import draw_huds
from voxelgym.sensors.camera.labels import label_pixels
from voxelgym.sensors.camera.occupancy import check_occupancy, read_occupancy
from voxelgym.sensors.camera.view import bands_in, strips_of
from voxelgym.sensors.features import sense_entities, sense_readings, sense_target, trace_sight_lines
from voxelgym.sensors.goal import sense_goal, sense_instruction
from voxelgym.sensors.lidar import sense_lidar
from voxelgym.sensors.occlusion import hide_voxels
from voxelgym.sensors.trials import sense_trials
from voxelgym.sensors.voxels import sense_voxels
from voxelgym.sim.scenario.nether_start import TRIES_AT_ONCE
from voxelgym.sim.scenes.blocks import look_up_blocks, write_blocks
from voxelgym.sim.scenes.bodies import give_items, spawn_entities, teleport_players
from voxelgym.sim.scenes.checks import check_rows, record_refusal, survey_pools
from voxelgym.sim.world.chunk_cache import assign_slots, list_needs
from voxelgym.sim.worldgen.generation import generate_columns, generate_sections
from voxelgym.state.shard import Shard
from voxelgym.tasks import calls, slots
from voxelgym.tasks.callbacks import accept_edits, end_agents
from voxelgym.tasks.episode import report_worlds, restart_worlds
from voxelgym.tasks.nether_starts import find_nether_starts
from voxelgym.tasks.portal_searches import (
    close_portal_surveys,
    find_portal_sites,
    map_portal_floors,
    open_portal_surveys,
)
from voxelgym.tasks.stepping import (
    close_ticks,
    dig_craters,
    expose_entities,
    move_entities,
    open_steps,
    run_actions_and_blocks,
    set_off_blasts,
    settle_encounters,
    steer_entities,
)
from voxelgym.tasks.switching import switch_tasks
from voxelgym.tasks.trials import restart_trials

TEAMS_PER_PROCESSOR = 32
_FILL_DIVISOR = 2  # small teams are spread over warps until those fill one part in this many of the GPU


def few_teams(max_teams: int, agents: int) -> int:
    """Return the reduced number of teams for a kernel in which each team needs much scratch memory."""
    return min(-(-max_teams // 8), agents)


@dataclass(frozen=True)
class LaunchShape:
    """How one kernel is laid out on a GPU. A team is a group of threads (lanes) that work on one unit together.

    Attributes:
        unit: "world", "agent", "band" (of an image's rows) and "strip" (of bands) launch a team for each of those.
            "queue" launches enough teams to fill the GPU, and "few" an eighth as many at most; these take jobs from a
            shared queue.
        lanes: Threads in a team.
        teams: The most teams in a thread block, which with more than one must fit in a warp of 32 threads. Teams that
            share a warp wait for one another, so a batch that leaves the GPU room has fewer in each.
        registers: The most registers that a thread may use.
        inlined: The names of the rare rules that the kernel's threads call often. A call saves registers to memory.
    """

    unit: Literal["world", "agent", "band", "strip", "queue", "few"]
    lanes: int
    teams: int
    registers: int
    inlined: tuple[str, ...] = ()

    def target(self, capability: tuple[int, int], ptx: bool = False) -> Gpu:
        """Return the target to compile the kernel for, on GPUs of a compute capability."""
        return Gpu(capability, self.registers, ptx, self.inlined)

    def dimensions(self, shard: Shard, max_teams: int) -> tuple[int, ...]:
        """Return the x, y and z of the grid, and then of a thread block."""
        agents = shard.count * shard.players
        counts = {"world": shard.count, "agent": agents, "band": agents * bands_in(shard.sensors.image_height)}
        counts |= {"strip": agents * strips_of(shard)[0]} if self.unit == "strip" else {}
        teams = (counts | {"queue": max_teams, "few": few_teams(max_teams, agents)})[self.unit]
        together = min(self.teams, max(-(-teams * _FILL_DIVISOR // max_teams), 1))
        return -(-teams // together), 1, 1, self.lanes, together, 1


# Worlds take different branches, and the lanes of a warp wait for one another, so some kernels leave lanes empty.
SHAPES: dict[Kernel, LaunchShape] = {
    open_steps: LaunchShape("world", 1, 32, 64),
    run_actions_and_blocks: LaunchShape("world", 1, 8, 128),
    expose_entities: LaunchShape("queue", 32, 1, 128, ("query_box",)),
    steer_entities: LaunchShape("queue", 32, 1, 128, ("footing_in", "step_into")),
    move_entities: LaunchShape("queue", 32, 1, 128, ("move", "sweep", "query_box")),
    settle_encounters: LaunchShape("world", 1, 4, 64),
    set_off_blasts: LaunchShape("queue", 32, 1, 128, ("explode", "hit_block")),
    open_portal_surveys: LaunchShape("world", 1, 8, 64),
    **dict.fromkeys((map_portal_floors, find_portal_sites), LaunchShape("queue", 32, 1, 128)),
    close_portal_surveys: LaunchShape("few", 1, 1, 32),
    close_ticks: LaunchShape("world", 1, 8, 128),
    dig_craters: LaunchShape("few", 256, 1, 64),
    find_nether_starts: LaunchShape("few", TRIES_AT_ONCE, 1, 128),
    restart_worlds: LaunchShape("world", 1, 1, 128),
    restart_trials: LaunchShape("world", 1, 1, 128),
    report_worlds: LaunchShape("world", 1, 32, 32),
    note_playing: LaunchShape("agent", 1, 32, 32),
    settle_extensions: LaunchShape("world", 1, 32, 32),
    switch_tasks: LaunchShape("world", 1, 32, 32),
    end_agents: LaunchShape("world", 1, 32, 32),
    accept_edits: LaunchShape("world", 1, 1, 128),
    **dict.fromkeys(calls.KERNELS, LaunchShape("world", 1, 32, 64)),
    **dict.fromkeys(slots.KERNELS, LaunchShape("world", 1, 4, 64)),
    list_needs: LaunchShape("world", 1, 4, 96, ("_request_around", "_insert_column")),
    generate_columns: LaunchShape("queue", 128, 1, 128),
    assign_slots: LaunchShape("world", 1, 1, 64),
    generate_sections: LaunchShape("queue", 128, 1, 128),
    sense_voxels: LaunchShape("agent", 32, 1, 64),
    hide_voxels: LaunchShape("agent", 32, 1, 64),
    sense_blueprint: LaunchShape("agent", 32, 1, 64),
    trace_sight_lines: LaunchShape("agent", 16, 2, 64),
    sense_entities: LaunchShape("agent", 1, 4, 64),
    sense_target: LaunchShape("agent", 1, 8, 128, ("aim_of", "hit_block")),
    sense_readings: LaunchShape("agent", 1, 16, 64),
    sense_trials: LaunchShape("agent", 1, 32, 32),
    **dict.fromkeys((sense_goal, sense_instruction), LaunchShape("agent", 1, 16, 64)),
    sense_lidar: LaunchShape("agent", 32, 1, 128),
    sense_masks: LaunchShape("agent", 16, 2, 128),
    flood_light: LaunchShape("few", 256, 1, 64),
    check_occupancy: LaunchShape("agent", 32, 1, 64),
    read_occupancy: LaunchShape("queue", 128, 1, 64),
    set_up_frames: LaunchShape("agent", 32, 1, 64),
    draw_figures: LaunchShape("agent", 64, 1, 128, ("_draw_box",)),
    draw_frames: LaunchShape("strip", 256, 1, 80),
    # The labels and the HUD. These shapes have not been tuned.
    sense_calibration: LaunchShape("agent", 1, 32, 64),
    **dict.fromkeys((record_poses, save_histories, restore_histories), LaunchShape("world", 1, 4, 64)),
    label_pixels: LaunchShape("band", 64, 1, 128),
    label_entities: LaunchShape("agent", 64, 1, 128),
    draw_huds: LaunchShape("agent", 64, 1, 128),
    # The scene calls, which `Backend.run` launches with no shard. These shapes have not been tuned.
    **dict.fromkeys((check_rows, look_up_blocks, survey_pools), LaunchShape("queue", 32, 1, 64)),
    **dict.fromkeys((write_blocks, spawn_entities, give_items, teleport_players), LaunchShape("queue", 1, 1, 128)),
    record_refusal: LaunchShape("queue", 1, 32, 32),
    explore: LaunchShape("queue", 1, 1, 128),  # the scripted policy, which is launched in the same way
}
_OF_USERS = LaunchShape("agent", 1, 8, 128)


def shape_of(kernel: Kernel) -> LaunchShape:
    """Return a kernel's launch shape. That of a user's extension has a thread for each agent."""
    return SHAPES.get(kernel, _OF_USERS)
