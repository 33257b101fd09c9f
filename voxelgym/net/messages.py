"""Everything that a server and a client say to each other. A change here raises `wire.VERSION`."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated

import numpy as np

from voxelgym.content.ids import ITEM_IDS, KIND_IDS
from voxelgym.net.wire import Blob, Listed, Message, Number, Rows, Text
from voxelgym.saves.maps import FARTHEST_CHUNK
from voxelgym.sim.physics.walking import JUMP_INTERVAL
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.container import SIGN_LINES, SIGN_WIDTH
from voxelgym.state.entity import FASTEST, HOTBAR_SLOTS
from voxelgym.state.task import MAX_PLAYERS, Stance, Terrain, Verb
from voxelgym.state.world import BORDER, DAY_TICKS, HIGHEST, MAX_ENTITIES

LARGEST_FROM_CLIENT, LARGEST_FROM_SERVER = 512, 1 << 20  # bytes in a message
ANY_SEAT, NO_SEAT = -2, -1
UNITS = 32  # in a block, for the place of an entity
FARTHEST_VIEW = 128
MOST_ACHIEVEMENTS = 255
MOST_GUESTS = 16  # unless a server is told otherwise

_FLAG, _COUNT = Number("B", 0, 1), Number("I")
_PLAYER, _ITEM = Number("B", 0, MAX_PLAYERS - 1), Number("H", 0, ITEM_IDS - 1)
_ID = Number("H", 0, MAX_ENTITIES - 1)  # 11 bits
_CELL = Listed(Number("i", -BORDER, BORDER), 3)
_ACROSS, _SPEED = Number("d", -BORDER, BORDER), Number("d", -FASTEST, FASTEST)

DESTROYED = Rows(MAX_ENTITIES, id=_ID)
SPAWNED = Rows(MAX_ENTITIES, id=_ID, kind=Number("B", 1, KIND_IDS - 1), serial=_COUNT, age=Number("H"))
PLACED = Rows(MAX_ENTITIES, id=_ID, place=(Number("i"), 3))
MOVED = Rows(MAX_ENTITIES, id=_ID, by=(Number("b"), 3))
TURNED = Rows(MAX_ENTITIES, id=_ID, angles=(Number("b"), 3))  # yaw, pitch and the head's yaw, in 256ths of a turn
CHANGES = Rows(0xFFFF, key=Number("H"), value=Number("i"))  # see delta_fields.py
EDITS = Rows(4096, bits=Number("q", 0, 2**63 - 1))  # as in sim/world/edits.py
RECIPES = Rows(
    ITEM_IDS, item=_ITEM, count=Number("B", 0, 64), table=_FLAG, ids=(_ITEM, 6), needs=(Number("B", 0, 64), 3)
)
_CHUNK = Number("i", -FARTHEST_CHUNK, FARTHEST_CHUNK)
PLACES = Rows(1024, x=_CHUNK, z=_CHUNK)
BODY = Rows(  # the fields of an Entity that its next move depends on, unrounded
    1,
    1,
    x=_ACROSS,
    y=Number("d", -HIGHEST, HIGHEST),
    z=_ACROSS,
    vx=_SPEED,
    vy=_SPEED,
    vz=_SPEED,
    yaw=Number("d", -360, 360),
    pitch=Number("d", -90, 90),
    jump_timer=Number("B", 0, JUMP_INTERVAL),
)


def centre_of(body: np.ndarray) -> tuple[int, int]:
    """The chunk that a BODY is in."""
    return int(body["x"][0] // 16), int(body["z"][0] // 16)


class Outcome(IntEnum):
    RUNNING = 0
    ENDED = 1
    SUCCEEDED = 2
    WAITING = 3  # for a person to take a seat


@dataclass
class Hello(Message, kind=0):
    rules: Annotated[int, Number("H")]  # RULES_VERSION
    seat: Annotated[int, Number("b", ANY_SEAT, MAX_PLAYERS - 1)]
    distance: Annotated[int, Number("B", 0, FARTHEST_VIEW)]  # to which it wants terrain
    proof: Annotated[bytes, Blob(32)]  # the token's digest


@dataclass
class Seen(Message, kind=1):
    """Makes room for more: see replication.py."""

    count: Annotated[int, _COUNT]  # of the messages dealt with since the last Seen


@dataclass
class Follow(Message, kind=2):
    player: Annotated[int, _PLAYER]


@dataclass
class Input(Message, kind=3):
    """A person's controls for one step. It holds no position: only the server moves a body."""

    right: Annotated[float, Number("d", -180, 180)] = 0.0  # degrees to turn
    down: Annotated[float, Number("d", -180, 180)] = 0.0
    slot: Annotated[int, Number("b", -1, HOTBAR_SLOTS - 1)] = -1  # to take in hand, if any
    walk: Annotated[int, Number("B", 0, 2)] = 0  # from here on, the choice on the Head of that name
    strafe: Annotated[int, Number("B", 0, 2)] = 0
    jump: Annotated[int, _FLAG] = 0
    stance: Annotated[int, Number("B", 0, len(Stance) - 1)] = 0
    verb: Annotated[int, Number("B", 0, Verb.DROP.value)] = 0
    amount: Annotated[int, _FLAG] = 0


@dataclass
class Move(Message, kind=4):
    """A cell is that of a container, or empty for the player's own slots."""

    source_cell: Annotated[tuple[int, ...], _CELL]
    source: Annotated[int, Number("B")]
    target_cell: Annotated[tuple[int, ...], _CELL]
    target: Annotated[int, Number("B")]
    count: Annotated[int, Number("B", 1, 64)]


@dataclass
class Craft(Message, kind=5):
    grid: Annotated[tuple[tuple[int, ...], ...], Listed(Listed(_ITEM, 3), 3)]


@dataclass
class Write(Message, kind=6):
    cell: Annotated[tuple[int, ...], _CELL]
    lines: Annotated[tuple[str, ...], Listed(Text(SIGN_WIDTH), SIGN_LINES)]


@dataclass
class Welcome(Message, kind=16):
    seat: Annotated[int, Number("b", NO_SEAT, MAX_PLAYERS - 1)]


@dataclass
class Rules(Message, kind=17):
    """What a client needs of the task. It starts everything afresh."""

    task: Annotated[str, Text(60)]
    players: Annotated[int, Number("B", 1, MAX_PLAYERS)]
    terrain: Annotated[int, Number("B", 0, len(Terrain) - 1)]
    has_map: Annotated[int, _FLAG]
    map_seed: Annotated[int, Number("Q")]  # of the land beyond its chunks
    ticks_per_step: Annotated[int, Number("B", 1, CHECK_TICKS)]
    frame_seconds: Annotated[float, Number("d", 0.001, 100)]
    least_gravity: Annotated[float, Number("d", 0.1, 4)]
    most_gravity: Annotated[float, Number("d", 0.1, 4)]
    fov: Annotated[float, Number("d", 10, 150)]
    gamma: Annotated[float, Number("d", 0, 1)]
    has_return: Annotated[int, _FLAG]
    recipes: Annotated[np.ndarray, RECIPES]  # those that the task changes


@dataclass
class Achievements(Message, kind=18):
    """Those of the followed player."""

    names: Annotated[tuple[str, ...], Listed(Text(60), MOST_ACHIEVEMENTS)]


@dataclass
class Frame(Message, kind=19):
    """The world after a step, as its differences from the last Frame that this client was sent."""

    seed: Annotated[int, Number("q")]
    tick: Annotated[int, Number("q", 0, 2**53)]
    time: Annotated[int, Number("H", 0, DAY_TICKS - 1)]
    outcome: Annotated[int, Number("B", 0, len(Outcome) - 1)]
    followed: Annotated[int, _PLAYER]
    total: Annotated[float, Number("d", -1e300, 1e300)]  # its return
    inputs: Annotated[int, Number("H")]  # of this client's, how many have been dealt with since the last Frame
    requests: Annotated[int, Number("H")]  # the same, for Move, Craft and Write
    body: Annotated[np.ndarray, BODY]  # of the followed player
    destroyed: Annotated[np.ndarray, DESTROYED]
    spawned: Annotated[np.ndarray, SPAWNED]
    placed: Annotated[np.ndarray, PLACED]
    moved: Annotated[np.ndarray, MOVED]
    turned: Annotated[np.ndarray, TURNED]
    changed: Annotated[np.ndarray, CHANGES]
    players: Annotated[np.ndarray, CHANGES]
    containers: Annotated[np.ndarray, CHANGES]
    edited: Annotated[np.ndarray, EDITS]
    unedited: Annotated[np.ndarray, EDITS]


@dataclass
class Chunk(Message, kind=20):
    """Of a saved map."""

    x: Annotated[int, _CHUNK]
    z: Annotated[int, _CHUNK]
    packed: Annotated[bytes, Blob(1 << 17)]  # zlib, of the ids and then the data values, each by y, z and x


@dataclass
class Forget(Message, kind=21):
    places: Annotated[np.ndarray, PLACES]  # of chunks


Request = Move | Craft | Write
FROM_SPECTATOR = Seen, Follow
FROM_PLAYER = Seen, Input, Move, Craft, Write
FROM_SERVER = Rules, Achievements, Frame, Chunk, Forget
