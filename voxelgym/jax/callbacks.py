"""Makes a call of a `JaxBatch` an XLA operation, which has a side effect, and which `vmap` cannot multiply."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap
from jax.experimental.buffer_callback import buffer_callback

from voxelgym.jax.batch import JaxBatch

Arrays = Mapping[str, Any]


def _run(batch: JaxBatch, name: str, context: Any, outputs: Sequence[Arrays], inputs: Arrays) -> None:
    batch.call(name, context, inputs, outputs)


def call(batch: JaxBatch, name: str, inputs: Arrays, outputs: Sequence[Arrays]) -> list[Arrays]:
    """Trace one call. The compiled code keeps the batch alive.

    Args:
        batch: The worlds.
        name: The call, as `JaxBatch.call` takes it.
        inputs: Arrays, by the name of the buffer that each is copied to.
        outputs: For each stage, the shape and dtype of each buffer that is copied out.

    Returns:
        The arrays that `outputs` describes.
    """
    run = buffer_callback(functools.partial(_run, batch, name), list(outputs), has_side_effect=True)

    @custom_vmap
    def once(inputs: Arrays) -> Any:
        # On a GPU, XLA fuses a callback with the slices that a scan takes of its inputs and outputs. In JAX 0.11.2 it
        # then runs the original as well. So no result may go straight into a slice, and no input come straight from
        # one. Only the actions could, and XLA may look through a barrier there, so they get a harmless operation.
        inputs = {name: jnp.maximum(one, -1) if name == "call.actions" else one for name, one in inputs.items()}
        return jax.lax.optimization_barrier(run(inputs))

    @once.def_vmap
    def mapped(size: int, is_mapped: list[Any], *arguments: Any) -> tuple[Any, Any]:
        if size != 1:
            raise ValueError(
                f"The {size} members of this vmap would share the env's worlds, which live outside JAX. The env is "
                "already batched: raise num_envs, or loop over repeats with jax.lax.map. A vmap of size 1 works."
            )
        results = once(*jax.tree.map(lambda one, has_axis: one[0] if has_axis else one, list(arguments), is_mapped))
        return jax.tree.map(lambda one: one[None], results), jax.tree.map(lambda _: True, results)

    return once(dict(inputs))
