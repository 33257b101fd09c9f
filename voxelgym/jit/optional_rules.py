"""Optional rules: those that only some envs reach, and that are not compiled until a process makes such an env.

A kernel that reaches one has two builds. The *full* build has every rule, and is what `voxelgym compile` makes. The
*lean* build has a stub in place of each optional rule, and the optimiser removes the branches that lead to those. The
two give the same results in any world that reaches no optional rule, and a lean build must never be run on another. A
wheel holds the full builds, and the lean ones of the camera.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from voxelgym.jit.language import rule

F = TypeVar("F", bound=Callable[..., Any])

OPTIONAL: set[Callable[..., Any]] = set()
_needed = False


def optional(function: F) -> F:
    """Marks a rule that is called only in worlds whose batch has called `need_optional_rules`."""
    OPTIONAL.add(function)
    return function


@optional
@rule
def in_full_build() -> bool:
    """Return True, or in a lean build False, so that the code which depends on it is left out."""
    return True


def need_optional_rules() -> None:
    """Make every later load of a kernel in this process give its full build. Earlier launchers keep what they have."""
    global _needed
    _needed = True


def are_optional_rules_needed() -> bool:
    """Return whether `need_optional_rules` has been called."""
    return _needed
