"""The list of sensors: their names, observation spaces and presets, and the kernels that fill them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from voxelgym.content.ids import BLOCK_IDS, ITEM_IDS, KIND_IDS
from voxelgym.content.vocabulary import MAX_VOCABULARY
from voxelgym.sensors.action_masks import sense_masks
from voxelgym.sensors.blueprint import FILLED, sense_blueprint
from voxelgym.sensors.camera.block_light import BLOCK_LIGHT_REACH, flood_light
from voxelgym.sensors.camera.calibration import sense_calibration
from voxelgym.sensors.camera.draw import draw_figures, draw_frames, set_up_frames
from voxelgym.sensors.camera.entity_labels import label_entities
from voxelgym.sensors.camera.history import record_poses
from voxelgym.sensors.camera.hud import draw_huds
from voxelgym.sensors.camera.labels import MAX_FLOW, label_pixels
from voxelgym.sensors.camera.occupancy import check_occupancy, read_occupancy
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.features import (
    ENTITY_ROWS,
    FAR_RANGE,
    POSE_HEIGHT,
    TOP_SPEED,
    sense_entities,
    sense_readings,
    sense_target,
    trace_sight_lines,
)
from voxelgym.sensors.goal import sense_goal, sense_instruction
from voxelgym.sensors.lidar import sense_lidar
from voxelgym.sensors.occlusion import hide_voxels
from voxelgym.sensors.phrasebook import INSTRUCTION_TOKENS
from voxelgym.sensors.trials import sense_trials
from voxelgym.sensors.voxels import sense_voxels
from voxelgym.sim.items.aiming import BLOCK_REACH
from voxelgym.state.dimensions import DIMENSION_NAMES
from voxelgym.state.goals import MAX_CLAUSES, MAX_COUNT, BuildShape, GoalVerb
from voxelgym.state.shard import SensorSettings, Shard
from voxelgym.state.task import INVENTORY_SLOTS, ITEM_VERBS, MAX_MESSAGES, MAX_TRIALS
from voxelgym.state.world import BORDER, SIMULATED_RADIUS

_KernelChain = Sequence[Callable[[Shard], None]]
_FRACTION, _SIGNED, _OFFSET = (0, 1), (-1, 1), (-SIMULATED_RADIUS, SIMULATED_RADIUS)
_KIND, _ITEM, _SPEED = (0, KIND_IDS - 1), (0, ITEM_IDS - 1), (-TOP_SPEED, TOP_SPEED)

# The sensors that are rows of named floats: each field's lower and upper bound, in the order in which it is written.
FIELDS: dict[str, dict[str, tuple[float, float]]] = {
    "entities": {
        "kind": _KIND,
        **dict.fromkeys(("right", "up", "forward"), _OFFSET),
        "distance": (0, SIMULATED_RADIUS),
        "health": _FRACTION,
        "item": _ITEM,
        "side": _SIGNED,
    },
    "target": {
        "block": (0, BLOCK_IDS - 1),
        "kind": _KIND,
        "distance": (0, BLOCK_REACH),
        "face": (0, 6),
        "progress": _FRACTION,
    },
    "vitals": {
        **dict.fromkeys(("health", "food", "air", "on_fire", "daylight"), _FRACTION),
        "held_item": _ITEM,
        **dict.fromkeys(
            ("held_amount", "held_condition", "saturation", "armour", "level", "eating", "asleep"), _FRACTION
        ),
        **dict.fromkeys(("bow_draw", "riding"), _FRACTION),
    },
    "pose": {
        "x": (-BORDER, BORDER),
        "y": (-POSE_HEIGHT, POSE_HEIGHT),
        "z": (-BORDER, BORDER),
        "yaw": (-180, 180),
        "pitch": (-90, 90),
        **dict.fromkeys(("vx", "vy", "vz"), _SPEED),
        "on_ground": _FRACTION,
    },
    "aim": {
        **dict.fromkeys(("yaw", "pitch", "right", "up", "forward", "v_right", "v_up", "v_forward"), _SIGNED),
        **dict.fromkeys(("on_ground", "in_water"), _FRACTION),
        "height": _SIGNED,
    },
    "compass": {**dict.fromkeys(("angle", "right", "up", "forward"), _SIGNED), "distance": _FRACTION},
    "dimension": dict.fromkeys(DIMENSION_NAMES, _FRACTION),
    "trials": {"is_first": _FRACTION, **dict.fromkeys(("done", "left"), (0, MAX_TRIALS - 1)), "time_left": _FRACTION},
    "goal": {
        "verb": (0, len(GoalVerb) - 1),
        "item": _ITEM,
        "block": (0, BLOCK_IDS - 1),
        "kind": _KIND,
        "shape": (0, len(BuildShape) - 1),
        "amount": (0, MAX_COUNT),
        "stage": (0, MAX_CLAUSES),
        **dict.fromkeys(("forbidden", "progress", "active"), _FRACTION),
    },
}
# The bounds of `entities` that are wider in a world with dimensions.
_FAR_BOUNDS = {**dict.fromkeys(("right", "up", "forward"), (-FAR_RANGE, FAR_RANGE)), "distance": (0, FAR_RANGE)}
_ROWS = {"entities": ENTITY_ROWS, "goal": MAX_CLAUSES}  # of the sensors that have several rows of fields
_CHEAP_FEATURES = ("inventory", "vitals", "pose", "aim", "compass", "dimension", "messages")  # see `sense_readings`
_MASKS = ("action_mask", "item_mask")
_FRAME_KERNELS = [flood_light, check_occupancy, read_occupancy, set_up_frames]
CAMERA_SENSORS = ("rgb", "depth", "segmentation")
PIXEL_LABELS = ("z_depth", "normals", "instances", "flow")  # worked out from the sensors in PIXEL_LABEL_SOURCES
PIXEL_LABEL_SOURCES = ("depth", "segmentation")
CAMERA_MATRICES = ("camera_to_world", "intrinsics")
SENSORS = (
    *(*CAMERA_SENSORS, *PIXEL_LABELS, *CAMERA_MATRICES),
    *("voxels", "blueprint", "lidar", "inventory", *FIELDS, "instruction", "messages", *_MASKS),
)
_VOXEL_PRESET = ("voxels", "entities", "target", "inventory", "vitals", "aim")
# The sensors that each preset of the `obs` option turns on.
PRESETS: dict[str, tuple[str, ...]] = {
    "voxels": _VOXEL_PRESET,
    "pixels": ("rgb", "inventory", "vitals"),
    "rgb": ("rgb",),
    "flat": _VOXEL_PRESET,
}
TEXT = (
    "text"  # a sensor and a preset with no kernel: api/text_observation.py writes it from the sensors in TEXT_SOURCES
)
TEXT_SOURCES = ("segmentation", "depth", "target", "vitals", "compass", *_MASKS)
PRESETS[TEXT] = (TEXT,)


@dataclass(frozen=True)
class SensorSet:
    """The sensors that an env has on, with their settings.

    Attributes:
        names: The sensors that are on.
        image_size: The camera's height and width, in pixels.
        voxel_size: The height, length and width of the voxels and blueprint sensors, in blocks.
        lidar_size: The number of rings, and of beams in each.
        view_distance: How far the camera and the lidar see, in blocks.
        fov: The camera's vertical field of view, in degrees.
        gamma: How much the camera brightens dark places; 0 for not at all.
        xray: Whether the voxels and entities sensors see through blocks.
        renderer: What draws the camera sensors: "raycast" or "gl".
        inventory_size: The number of items that the inventory sensor counts.
        action_count: The number of discrete actions.
        item_choices: The size of the item head of "multi" actions.
        players: The number of agents in a world.
        block_ids: The number of block ids, which is larger with content packs.
        kind_ids: The same for entity kinds.
        hud: Whether rgb is on and has the HUD drawn over it.
        dimensions: Whether the worlds have the Nether and the End.
    """

    names: Sequence[str]
    image_size: tuple[int, int]
    voxel_size: tuple[int, int, int]
    lidar_size: tuple[int, int]
    view_distance: float
    fov: float
    gamma: float
    xray: bool
    renderer: str
    inventory_size: int
    action_count: int
    item_choices: int
    players: int
    block_ids: int
    kind_ids: int
    hud: bool
    dimensions: bool = False

    @property
    def has_camera(self) -> bool:
        """Whether rgb, depth or segmentation is on."""
        return any(name in CAMERA_SENSORS for name in self.names)

    @property
    def casts_rays(self) -> bool:
        """Whether a camera sensor is on and is drawn by the ray caster, and not by GL."""
        return self.has_camera and self.renderer == "raycast"

    @property
    def labels_entities(self) -> bool:
        """Whether a label is on that depends on which entity a pixel shows."""
        return any(name in self.names for name in ("normals", "instances", "flow"))

    @property
    def finishing_kernels(self) -> _KernelChain:
        """The kernels of the labels and the HUD, which run once either renderer has drawn the frames."""
        return [
            *[record_poses] * ("flow" in self.names),
            *[label_pixels] * any(name in PIXEL_LABELS for name in self.names),
            *[label_entities] * self.labels_entities,
            *[draw_huds] * self.hud,
        ]

    @property
    def has_frames(self) -> bool:
        """Whether each agent needs a `CameraFrame`: for the ray caster, or for the kernels that follow GL."""
        return self.casts_rays or (self.has_camera and bool(self.finishing_kernels))

    @property
    def core(self) -> int:
        """Half the side, in blocks, of the cube round the eyes whose terrain the sensors need in the cache."""
        crop = max(self.voxel_size) // 2 + 2 if "voxels" in self.names else 0
        return math.ceil(max(BLOCK_REACH, crop, BLOCK_LIGHT_REACH if self.has_camera else 0))

    @property
    def reach(self) -> int:
        """The radius, in blocks, of the ball round the eyes whose terrain the sensors need in the cache."""
        return max(self.core, math.ceil(self.view_distance) if self.has_camera or "lidar" in self.names else 0)

    def settings(self) -> SensorSettings:
        """Return the settings as the struct that kernels read."""
        half_fov_tangent = math.tan(math.radians(self.fov / 2))
        sizes = *self.image_size, *self.voxel_size, *self.lidar_size
        optics = self.view_distance, half_fov_tangent, self.gamma
        return SensorSettings(*sizes, self.reach, self.core, *optics, self.xray, self.has_camera)

    def kernels(self, has_idle_threads: bool = False) -> tuple[list[_KernelChain], list[_KernelChain]]:
        """Return the chains of kernels to launch: those that read no blocks, and those that must wait for terrain.

        The kernels of a chain run in order. No chain depends on another, so chains can run in parallel.
        `has_idle_threads` is the backend's.
        """
        tracing = [trace_sight_lines] * (has_idle_threads and self.dimensions and not self.xray)
        drawing = [draw_figures, draw_frames, *self.finishing_kernels] * self.casts_rays
        chains: list[tuple[bool, _KernelChain]] = [
            (True, [sense_voxels, *[hide_voxels] * (not self.xray)] * ("voxels" in self.names)),
            (False, [sense_blueprint] * ("blueprint" in self.names)),
            (not self.xray, [*tracing, sense_entities] * ("entities" in self.names)),
            (True, [sense_target] * ("target" in self.names)),
            (False, [sense_readings] * any(name in _CHEAP_FEATURES for name in self.names)),
            (False, [sense_goal] * ("goal" in self.names)),
            (False, [sense_instruction] * ("instruction" in self.names)),
            (False, [sense_trials] * ("trials" in self.names)),
            (True, [sense_lidar] * ("lidar" in self.names)),
            (True, [sense_masks] * any(name in _MASKS for name in self.names)),
            (False, [sense_calibration] * any(name in CAMERA_MATRICES for name in self.names)),
            (True, _FRAME_KERNELS * self.has_frames + drawing),
        ]
        wanted = [(needs_terrain, chain) for needs_terrain, chain in chains if chain]
        return [chain for needs_terrain, chain in wanted if not needs_terrain], [
            chain for needs_terrain, chain in wanted if needs_terrain
        ]

    def shape(self, name: str) -> tuple[int, ...]:
        """Return the shape of one agent's observation from the named sensor."""
        if name in FIELDS:
            return (_ROWS[name], len(FIELDS[name])) if name in _ROWS else (len(FIELDS[name]),)
        return (*self.lidar_size, 2) if name == "lidar" else self._plain_box(name)[1]

    def space(self, name: str) -> Box:
        """Return the Gymnasium space of one agent's observation from the named sensor."""
        if name in FIELDS:
            own: dict[str, tuple[float, float]] = {"block": (0, self.block_ids - 1), "kind": (0, self.kind_ids - 1)}
            own |= _FAR_BOUNDS if name == "entities" and self.dimensions else {}
            bounds = np.array([own.get(field, ends) for field, ends in FIELDS[name].items()], np.float32).T
            low, high = np.repeat(bounds[:, None], _ROWS[name], 1) if name in _ROWS else bounds
            return Box(low, high, dtype=np.float32)
        if name == "lidar":
            ends = np.broadcast_to(np.array([self.view_distance, self._max_label], np.float32), self.shape(name))
            return Box(np.zeros_like(ends), ends, dtype=np.float32)
        high, shape, dtype = self._plain_box(name)
        return Box(-high if name in ("normals", "flow", "camera_to_world") else 0, high, shape, dtype)

    @property
    def _max_label(self) -> int:
        return max(self.block_ids, ENTITY_LABELS + self.kind_ids) - 1

    def _plain_box(self, name: str) -> tuple[float, tuple[int, ...], Any]:
        """Return the upper bound, shape and dtype of a sensor whose values all have the same range."""
        focal_length = self.image_size[0] / 2 / math.tan(math.radians(self.fov / 2))
        boxes: dict[str, tuple[float, tuple[int, ...], type]] = {
            "rgb": (255, (*self.image_size, 3), np.uint8),
            "depth": (self.view_distance, self.image_size, np.float32),
            "segmentation": (self._max_label, self.image_size, np.uint8),
            "z_depth": (self.view_distance, self.image_size, np.float32),
            "normals": (1, (*self.image_size, 3), np.float32),
            "instances": (2**31 - 1, self.image_size, np.int32),
            "flow": (MAX_FLOW, (*self.image_size, 2), np.float32),
            "camera_to_world": (BORDER, (4, 4), np.float32),
            "intrinsics": (math.ceil(max(focal_length, *self.image_size)), (3, 3), np.float32),
            "voxels": (self.block_ids - 1, self.voxel_size, np.uint8),
            "blueprint": (FILLED, self.voxel_size, np.uint8),
            "inventory": (64 * INVENTORY_SLOTS, (self.inventory_size,), np.int16),
            "instruction": (MAX_VOCABULARY - 1, (INSTRUCTION_TOKENS,), np.int16),
            "messages": (MAX_MESSAGES, (self.players,), np.int16),
            "action_mask": (1, (self.action_count,), np.int8),
            "item_mask": (1, (ITEM_VERBS, self.item_choices), np.int8),
        }
        return boxes[name]
