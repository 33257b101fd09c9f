"""Makes a user's function fail where Python would raise UnboundLocalError. numba would go on with some value."""

from typing import Any

from numba.core import cgutils, ir

from voxelgym.jit.frontend.rules import Lower


def _is_null(value: Any) -> bool:
    """Tell whether this is what numba assigns to a variable on a path that leaves it without a value."""
    return isinstance(value, ir.Expr) and value.op == "null"


def _maybe_unassigned(function: Any) -> list[str]:
    """Return the variables that are null on some path, and those that they are copied to."""
    assignments = [one for block in function.blocks.values() for one in block.find_insts(ir.Assign)]
    names = list(dict.fromkeys(one.target.name for one in assignments if _is_null(one.value)))
    for name in names:  # which grows
        copies = (one.target.name for one in assignments if isinstance(one.value, ir.Var) and one.value.name == name)
        names += [one for one in dict.fromkeys(copies) if one not in names]
    return names


class CheckedLower(Lower):
    """Keeps a flag beside each variable that may have no value, and tests it at each use but a copy."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self._is_unassigned = {
            name: cgutils.alloca_once_value(self.builder, cgutils.false_bit) for name in _maybe_unassigned(self.func_ir)
        }

    def lower_inst(self, inst: Any) -> None:
        flags, builder = self._is_unassigned, self.builder
        target, value = (inst.target.name, inst.value) if isinstance(inst, ir.Assign) else (None, inst)
        state = cgutils.true_bit if _is_null(value) else cgutils.false_bit
        if isinstance(value, ir.Var):
            state = builder.load(flags[value.name]) if value.name in flags else state
        elif isinstance(value, ir.Inst):
            for used in value.list_vars():
                if used.name in flags:
                    self.context.fail_if(builder, builder.load(flags[used.name]))
        if target in flags:
            builder.store(state, flags[target])
        super().lower_inst(inst)
