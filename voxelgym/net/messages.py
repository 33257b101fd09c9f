"""The network protocol: each message between server and client, with the type and bounds of its fields.

Raise `wire.VERSION` after any change to their layout. In a `Number`, the letter is a format of the `struct` module.
The server sends stored x, which borders.py checks, and the cells of requests have local x.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated

import numpy as np

from voxelgym.batch.goal_view import ClauseStatus
from voxelgym.content.ids import ITEM_IDS, PACK_KINDS
from voxelgym.content.packs.reading import MAX_NAME, MAX_PACKS
from voxelgym.net.borders import LEAST_X
from voxelgym.net.wire import Blob, ListOf, Message, Number, Rows, Text
from voxelgym.saves.saved_map import MAX_CHUNK_COORD
from voxelgym.sim.physics.walking import JUMP_INTERVAL
from voxelgym.sim.worldgen.packing import MOST_TEXT
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.container import SIGN_LINES, SIGN_WIDTH
from voxelgym.state.entity import HOTBAR_SLOTS, MAX_AXIS_SPEED
from voxelgym.state.events import MAX_SUBJECTS
from voxelgym.state.goals import MAX_CLAUSES
from voxelgym.state.mazes import MAX_MAZE_SIZE, MIN_MAZE_SIZE
from voxelgym.state.task import MAX_PLAYERS, Stance, Terrain, Verb
from voxelgym.state.world import BORDER, DAY_TICKS, MAX_ABS_Y, MAX_ENTITIES

MAX_CLIENT_BYTES, MAX_SERVER_BYTES = 512, 1 << 20  # bytes in a message
ANY_SEAT, NO_SEAT = -2, -1  # in place of a seat: ask for any free one; spectate
UNITS_PER_BLOCK = 32  # entity positions are sent in 1/32 block
MAX_VIEW_DISTANCE = 128  # blocks
MAX_SENT_ACHIEVEMENTS = 255
DEFAULT_MAX_CLIENTS = 16  # unless a server is told otherwise

_FLAG, _COUNT = Number("B", 0, 1), Number("I")
_PLAYER, _ITEM = Number("B", 0, MAX_PLAYERS - 1), Number("H", 0, ITEM_IDS - 1)
_ID = Number("H", 0, MAX_ENTITIES - 1)  # 11 bits
_CELL = ListOf(Number("i", -BORDER, BORDER), 3)
_SPEED = Number("d", -MAX_AXIS_SPEED, MAX_AXIS_SPEED)

# The tables in a Frame. PLACED holds whole positions and MOVED differences, both in 1/32 block.
DESTROYED = Rows(MAX_ENTITIES, id=_ID)
SPAWNED = Rows(MAX_ENTITIES, id=_ID, kind=Number("B", 1, PACK_KINDS[-1]), serial=_COUNT, age=Number("H"))
PLACED = Rows(MAX_ENTITIES, id=_ID, place=(Number("i"), 3))
MOVED = Rows(MAX_ENTITIES, id=_ID, by=(Number("b"), 3))
TURNED = Rows(MAX_ENTITIES, id=_ID, angles=(Number("b"), 3))  # yaw, pitch and the head's yaw, in 256ths of a turn
CHANGES = Rows(0xFFFF, key=Number("H"), value=Number("i"))  # see delta_fields.py
EDITS = Rows(4096, bits=Number("q"))  # as in sim/world/edits.py
RECIPES = Rows(  # for each of 3 ingredients, `ids` has its first and last item id, and `needs` its count
    ITEM_IDS, item=_ITEM, count=Number("B", 0, 64), table=_FLAG, ids=(_ITEM, 6), needs=(Number("B", 0, 64), 3)
)
_CHUNK_X, _CHUNK_Z = Number("i", LEAST_X // 16, MAX_CHUNK_COORD), Number("i", -MAX_CHUNK_COORD, MAX_CHUNK_COORD)
CHUNK_POSITIONS = Rows(1024, x=_CHUNK_X, z=_CHUNK_Z)  # chunk positions
BODY = Rows(  # the fields of an Entity that its next move depends on, unrounded
    1,
    1,
    x=Number("d", LEAST_X, BORDER),
    y=Number("d", -MAX_ABS_Y, MAX_ABS_Y),
    z=Number("d", -BORDER, BORDER),
    vx=_SPEED,
    vy=_SPEED,
    vz=_SPEED,
    yaw=Number("d", -360, 360),
    pitch=Number("d", -90, 90),
    jump_timer=Number("B", 0, JUMP_INTERVAL),
)


def chunk_of(body: np.ndarray) -> tuple[int, int]:
    """Return the x and z of the chunk that a BODY is in."""
    return int(body["x"][0] // 16), int(body["z"][0] // 16)


class Outcome(IntEnum):
    """The state of the episode."""

    RUNNING = 0
    ENDED = 1
    SUCCEEDED = 2
    WAITING = 3  # for a person to take a seat


@dataclass
class Hello(Message, kind=0):
    """A client's first message, which asks for a seat."""

    rules: Annotated[int, Number("H")]  # RULES_VERSION
    seat: Annotated[int, Number("b", ANY_SEAT, MAX_PLAYERS - 1)]
    distance: Annotated[int, Number("B", 0, MAX_VIEW_DISTANCE)]  # view distance, in blocks
    proof: Annotated[bytes, Blob(32)]  # the token's SHA-256 digest, or empty


@dataclass
class Seen(Message, kind=1):
    """A client's acknowledgement of messages, which lets the server send more: see replication.py."""

    count: Annotated[int, _COUNT]  # messages handled since the last Seen


@dataclass
class Follow(Message, kind=2):
    """A spectator's choice of the player to watch."""

    player: Annotated[int, _PLAYER]


@dataclass
class Input(Message, kind=3):
    """A person's controls for one step. It holds no position: the server alone decides where a player is."""

    right: Annotated[float, Number("d", -180, 180)] = 0.0  # degrees to turn right, and then down
    down: Annotated[float, Number("d", -180, 180)] = 0.0
    slot: Annotated[int, Number("b", -1, HOTBAR_SLOTS - 1)] = -1  # to select, or -1 to keep it
    walk: Annotated[int, Number("B", 0, 2)] = 0  # this and those below: the choice on the Head of that name
    strafe: Annotated[int, Number("B", 0, 2)] = 0
    jump: Annotated[int, _FLAG] = 0
    stance: Annotated[int, Number("B", 0, len(Stance) - 1)] = 0
    verb: Annotated[int, Number("B", 0, Verb.DROP.value)] = 0
    amount: Annotated[int, _FLAG] = 0


@dataclass
class Move(Message, kind=4):
    """A request to move items between slots. A cell is a container's position, or empty for the player's slots."""

    source_cell: Annotated[tuple[int, ...], _CELL]
    source: Annotated[int, Number("B")]
    target_cell: Annotated[tuple[int, ...], _CELL]
    target: Annotated[int, Number("B")]
    count: Annotated[int, Number("B", 1, 64)]


@dataclass
class Craft(Message, kind=5):
    """A request to craft once, from rows of item ids with 0 for an empty cell."""

    grid: Annotated[tuple[tuple[int, ...], ...], ListOf(ListOf(_ITEM, 3), 3)]


@dataclass
class Write(Message, kind=6):
    """A request to set the text of a sign."""

    cell: Annotated[tuple[int, ...], _CELL]
    lines: Annotated[tuple[str, ...], ListOf(Text(SIGN_WIDTH), SIGN_LINES)]


@dataclass
class Welcome(Message, kind=16):
    """The server's reply to Hello, with the seat that the client got."""

    seat: Annotated[int, Number("b", NO_SEAT, MAX_PLAYERS - 1)]


@dataclass
class Rules(Message, kind=17):
    """What a client needs to know of the task. On receiving it, the client discards all its state."""

    task: Annotated[str, Text(60)]
    players: Annotated[int, Number("B", 1, MAX_PLAYERS)]
    terrain: Annotated[int, Number("B", 0, len(Terrain) - 1)]
    has_map: Annotated[int, _FLAG]
    map_seed: Annotated[int, Number("Q")]  # of the terrain generated beyond the saved map's chunks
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
    """The followed player's achievements, sent when they change."""

    names: Annotated[tuple[str, ...], ListOf(Text(60), MAX_SENT_ACHIEVEMENTS)]


@dataclass
class Frame(Message, kind=19):
    """The world after a step, as its differences from the last Frame that this client was sent."""

    seed: Annotated[int, Number("q")]
    tick: Annotated[int, Number("q", 0, 2**53)]
    time: Annotated[int, Number("H", 0, DAY_TICKS - 1)]
    outcome: Annotated[int, Number("B", 0, len(Outcome) - 1)]
    followed: Annotated[int, _PLAYER]
    total: Annotated[float, Number("d", -1e300, 1e300)]  # the followed player's return so far
    inputs: Annotated[int, Number("H")]  # acknowledges this many Inputs, consumed since the last Frame
    requests: Annotated[int, Number("H")]  # the same, for Move, Craft and Write
    body: Annotated[np.ndarray, BODY]  # of the followed player
    destroyed: Annotated[np.ndarray, DESTROYED]
    spawned: Annotated[np.ndarray, SPAWNED]
    placed: Annotated[np.ndarray, PLACED]
    moved: Annotated[np.ndarray, MOVED]
    turned: Annotated[np.ndarray, TURNED]
    changed: Annotated[np.ndarray, CHANGES]  # the other fields of entities
    players: Annotated[np.ndarray, CHANGES]
    containers: Annotated[np.ndarray, CHANGES]
    edited: Annotated[np.ndarray, EDITS]
    unedited: Annotated[np.ndarray, EDITS]  # edits to remove: undone, or out of range


@dataclass
class Chunk(Message, kind=20):
    """One chunk of a saved map."""

    x: Annotated[int, _CHUNK_X]
    z: Annotated[int, _CHUNK_Z]
    packed: Annotated[bytes, Blob(1 << 17)]  # zlib, of the ids and then the data values, each by y, z and x


@dataclass
class Forget(Message, kind=21):
    """Tells a client to unload chunks that are out of range."""

    places: Annotated[np.ndarray, CHUNK_POSITIONS]  # chunk positions


@dataclass
class PackRules(Rules, kind=22):
    """Sent in place of Rules by a server that has content packs. The client must have its own copy of each."""

    pack_names: Annotated[tuple[str, ...], ListOf(Text(MAX_NAME), MAX_PACKS)]
    pack_digests: Annotated[tuple[str, ...], ListOf(Text(16), MAX_PACKS)]


@dataclass
class GeneratorRules(PackRules, kind=23):
    """Sent in place of Rules by a server whose terrain has settings other than the defaults. It may have no packs."""

    settings: Annotated[str, Text(MOST_TEXT)]  # a `GeneratorSettings.text`


@dataclass
class Instruction(Message, kind=24):
    """The followed player's goal, in a task that sets goals. It is sent when it changes: see `Caption`."""

    words: Annotated[tuple[str, ...], ListOf(Text(MAX_NAME + 8), 255)]
    clauses: Annotated[tuple[str, ...], ListOf(Text(MAX_NAME + 32), MAX_CLAUSES)]
    statuses: Annotated[tuple[int, ...], ListOf(Number("B", 0, len(ClauseStatus) - 1), MAX_CLAUSES)]  # of each clause


@dataclass
class MazeRules(PackRules, kind=25):
    """Sent in place of Rules in a task that has a [maze], which a client generates from the seed. It has its keys."""

    size: Annotated[tuple[int, ...], ListOf(Number("B", MIN_MAZE_SIZE, MAX_MAZE_SIZE), 2)]
    height: Annotated[int, Number("B", 0, 255)]
    rooms: Annotated[float, Number("d", 0, 1)]
    loops: Annotated[float, Number("d", 0, 1)]
    divided: Annotated[int, _FLAG]
    walls: Annotated[tuple[str, ...], ListOf(Text(MAX_NAME), MAX_SUBJECTS)]
    floors: Annotated[tuple[str, ...], ListOf(Text(MAX_NAME), MAX_SUBJECTS)]
    objects: Annotated[tuple[str, ...], ListOf(Text(MAX_NAME), MAX_SUBJECTS)]


@dataclass
class Recipes(Message, kind=26):
    """The recipes of a task that shuffles them, in place of those of Rules. It is sent for each episode."""

    recipes: Annotated[np.ndarray, RECIPES]  # those that differ from the game's


@dataclass
class DimensionRules(GeneratorRules, kind=27):
    """Sent in place of Rules by a server whose world has dimensions. Its entities have more fields."""


@dataclass
class DimensionMazeRules(MazeRules, kind=28):
    """The same, in a task that has a [maze]."""


Request = Move | Craft | Write  # what a player does on a screen
FROM_SPECTATOR = Seen, Follow
FROM_PLAYER = Seen, Input, Move, Craft, Write
_RULES = Rules, PackRules, GeneratorRules, MazeRules, DimensionRules, DimensionMazeRules
FROM_SERVER = *_RULES, Achievements, Instruction, Frame, Chunk, Forget, Recipes
