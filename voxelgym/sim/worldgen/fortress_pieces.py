"""The pieces of a Nether fortress, each of which fills a tile of 19 x 19 blocks.

A piece is a function from (u, v), measured from the tile's middle, to a *pillar*: what it builds at that place, as bit
masks over the height above the deck. 0 builds nothing. A piece that has a direction leads away from the start along u.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import inline_rule, rule

TILE, HALF_TILE = 19, 9
NOT_BUILT = -1  # in place of a block: the caverns are left as they are
LOWEST_PART, HIGHEST_PART = -5, 10  # heights above the deck, apart from piers
SPAWNER_AHEAD, SPAWNER_RISE = 3, 3  # where a platform's spawner is, from the middle of its tile's deck
_BRICK, _FENCE, _AIR = 0, 16, 32  # the shifts of the masks. Where they overlap, the first wins
_PIER, _SPAWNER = 1 << 48, 1 << 49  # a pier is brick from the deck down to the bedrock
_STAIRS = 52  # the shift of the height of its one block of stairs, if any, which rise along u
HEADING = 56  # the shift of the direction of u, in quarter turns from +x towards +z
_EDGE = 2  # from the middle of a walkway to its parapet or wall
_HALL, _STAIR_ROOM = 6, 3  # from their middles to their walls


@inline_rule
def _span(material: int, lowest: int, highest: int) -> int:
    """Return the pillar that has a material from one height above the deck to another, inclusive."""
    return (2 << highest - LOWEST_PART) - (1 << lowest - LOWEST_PART) << material


@rule
def built_block(pillar: int, rise: int) -> int:
    """Return the block that a pillar has at a height above the deck, or NOT_BUILT."""
    if rise < 0 and pillar & _PIER:
        return Block.NETHER_BRICK
    if not LOWEST_PART <= rise <= HIGHEST_PART:
        return NOT_BUILT
    if rise == SPAWNER_RISE and pillar & _SPAWNER:
        return Block.MOB_SPAWNER
    if rise > 0 and rise == pillar >> _STAIRS & 15:
        return Block.NETHER_BRICK_STAIRS
    masks = pillar >> rise - LOWEST_PART
    if masks >> _BRICK & 1:
        return Block.NETHER_BRICK
    return Block.NETHER_BRICK_FENCE if masks >> _FENCE & 1 else Block.AIR if masks >> _AIR & 1 else NOT_BUILT


@rule
def built_data(pillar: int, rise: int) -> int:
    """Return the data value that a pillar has at a height above the deck: the facing of stairs, and otherwise 0."""
    heading = pillar >> HEADING
    return heading >> 1 | (heading & 1) << 1 if built_block(pillar, rise) == Block.NETHER_BRICK_STAIRS else 0


@rule
def _wall(height: int, has_window: bool) -> int:
    return _span(_BRICK, 1, 1) | _span(_FENCE, 2, 3) | _span(_BRICK, 4 if has_window else 2, height)


@rule
def walkway(along: int, aside: int, is_covered: bool) -> int:
    """Return a pillar of a bridge or a corridor, from its distances to the tile's middle and to the walkway's."""
    if aside > _EDGE:
        return 0
    pillar = _span(_BRICK, -1 - max(along - 4, 0) * 3 // 4, 0) | _span(_AIR, 1, 4)
    pillar |= _PIER if along >= HALF_TILE - 1 else 0
    if is_covered:
        return pillar | _span(_BRICK, 5, 5) | (_wall(4, along & 1 == 0 and along > _EDGE) if aside == _EDGE else 0)
    return pillar | (_span(_BRICK, 1, 1) if aside == _EDGE else 0)


@rule
def crossing(u: int, v: int, is_covered: bool) -> int:
    """Return a pillar of two walkways that cross."""
    return walkway(max(abs(u), abs(v)), min(abs(u), abs(v)), is_covered)


@rule
def hall(u: int, v: int) -> int:
    """Return a pillar of the hall, which a bridge enters and three corridors leave."""
    ring, aside = max(abs(u), abs(v)), min(abs(u), abs(v))
    if ring > _HALL:
        return walkway(ring, aside, u >= -_HALL)
    pillar = _span(_BRICK, -2, 0) | _span(_AIR, 1, 7) | _span(_BRICK, 8, 8) | (_PIER if aside >= _HALL - 1 else 0)
    if ring < _HALL:
        return pillar | (_span(_FENCE, 1, 7) if ring == 3 and aside == 3 else 0)
    pillar |= _span(_BRICK, 9, 9) if aside & 1 == 0 else _span(_FENCE, 9, 9)
    return pillar | (_span(_BRICK, 4, 7) if aside < _EDGE else _wall(7, aside == 4))


@rule
def stair_room(u: int, v: int) -> int:
    """Return a pillar of a room on a bridge, with stairs along one wall up to its fenced roof."""
    if max(abs(u), abs(v)) > _STAIR_ROOM:
        return walkway(abs(u), abs(v), False)
    pillar = _span(_BRICK, -2, 0) | _span(_AIR, 1, 8)
    if max(abs(u), abs(v)) == _STAIR_ROOM:
        wall = _span(_BRICK, 4, 4) if abs(v) < _EDGE else _wall(4, v < 0 and abs(u) < _EDGE)
        return pillar | wall | _span(_FENCE, 5, 5)
    return pillar | (_span(_BRICK, 1, u + 2) | u + 2 << _STAIRS if v == _EDGE and u >= -1 else _span(_BRICK, 4, 4))


@rule
def platform(u: int, v: int) -> int:
    """Return a pillar of the end of a bridge: two steps up to a fenced platform, 7 x 9, that has the spawner."""
    if u < -4:
        return walkway(-u, abs(v), False)
    if u < -2:
        steps = _span(_BRICK, -1, u + 5 + int(abs(v) == _EDGE)) | _span(_AIR, 1, 6)
        return steps | u + 5 << _STAIRS if abs(v) < _EDGE else steps if abs(v) == _EDGE else 0
    if u > 6 or abs(v) > 3:
        return 0
    is_fenced = u == 6 or abs(v) == 3 or (u == -2 and abs(v) == _EDGE)
    pillar = _span(_BRICK, 0, 2) | _span(_AIR, 3, 8) | (_span(_FENCE, 3, 3) if is_fenced else 0)
    pillar |= _PIER if abs(u - 2) <= 1 and abs(v) <= 1 else 0
    return pillar | (_SPAWNER if u == SPAWNER_AHEAD and v == 0 else 0)
