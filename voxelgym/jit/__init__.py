"""What rules are written with: the `@rule` decorator, structs, and a few primitives.

Nothing here imports numba. `lowering`, `cpu` and `cuda` do, when a kernel is missing from the cache.
"""

from voxelgym.jit.language import barrier, claim, clear, copy, floor, lanes, rare_rule, rule, team, teams, threads
from voxelgym.jit.structs import (
    Array,
    Pool,
    Ref,
    Struct,
    f32,
    f64,
    flag,
    i8,
    i16,
    i32,
    i64,
    struct,
    table,
    u8,
    u16,
    u32,
)

__all__ = [
    "Array",
    "Pool",
    "Ref",
    "Struct",
    "barrier",
    "claim",
    "clear",
    "copy",
    "f32",
    "f64",
    "flag",
    "floor",
    "i8",
    "i16",
    "i32",
    "i64",
    "lanes",
    "rare_rule",
    "rule",
    "struct",
    "table",
    "team",
    "teams",
    "threads",
    "u8",
    "u16",
    "u32",
]
