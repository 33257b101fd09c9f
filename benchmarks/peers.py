"""Times one peer with random actions, resets included, and prints a line of JSON. compare.py runs it.

It does not import voxelgym, so the peers can have an environment of their own:

    pip install crafter craftax numba
"""

import argparse
import importlib.util
import json
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import metadata
from typing import Any

CRAFTAX_IDS = {"craftax-symbolic": "Craftax-Classic-Symbolic-v1", "craftax-pixels": "Craftax-Classic-Pixels-v1"}
PEERS = ("crafter", *CRAFTAX_IDS)
BATCH_SIZES = {"cpu": (64, 256, 1024), "cuda": (4096, 16_384, 65_536, 262_144)}
SCAN_STEPS = 32
WORLDS_PER_RESET = 16


def steps_per_second(advance: Callable[[], int], seconds: float) -> float:
    """Call `advance` for at least `seconds`, and return its rate.

    `advance` returns how many steps it took. Its first call, which may compile, is not timed.
    """
    advance()
    steps, started = 0, time.perf_counter()
    while not steps or time.perf_counter() - started < seconds:
        steps += advance()
    return steps / (time.perf_counter() - started)


def time_one_env(env: Any, is_over: Callable[[Any], bool], seconds: float) -> dict[str, float]:
    """Return a single env's steps and resets a second. `is_over` maps what `env.step` returns to a done flag."""
    import numpy as np

    random = np.random.default_rng(0)

    def episode() -> int:  # whole ones, so that resets have their true share
        env.reset()
        steps = 1
        while not is_over(env.step(random.integers(env.action_space.n))):
            steps += 1
        return steps

    def reset() -> int:
        env.reset()
        return 1

    speeds = {"steps_per_second": episode, "resets_per_second": reset}
    return {name: steps_per_second(advance, seconds) for name, advance in speeds.items()}


def time_crafter(seconds: float) -> dict[str, Any]:
    """Return Crafter's steps and resets a second."""
    import crafter

    return {"num_envs": 1} | time_one_env(crafter.Env(seed=0), lambda outcome: outcome[2], seconds)


def time_craftax_batch(name: str, count: int, seconds: float) -> dict[str, Any]:
    """Return the steps a second of `count` Craftax envs in a jitted scan.

    Craftax's own autoreset generates a world for every env on every step. This generates one for every 16 envs, and
    gives them to the envs that ended ("optimistic resets"), which favours Craftax.
    """
    import jax
    import jax.numpy as jnp
    from craftax.craftax_env import make_craftax_env_from_name

    env = make_craftax_env_from_name(name, auto_reset=False)
    spares = max(count // WORLDS_PER_RESET, 1)

    def reset(key: Any, worlds: int) -> Any:
        return jax.vmap(env.reset)(jax.random.split(key, worlds))

    def step(carry: Any, key: Any) -> Any:
        action_key, step_key, reset_key = jax.random.split(key, 3)
        actions = jax.random.randint(action_key, (count,), 0, env.num_actions)
        obs, state, _, done, _ = jax.vmap(env.step)(jax.random.split(step_key, count), carry[1], actions)
        picks = jnp.cumsum(done) % spares

        def choose(fresh: Any, old: Any) -> Any:
            return jnp.where(done.reshape(-1, *[1] * (old.ndim - 1)), fresh[picks], old)

        return jax.tree.map(choose, reset(reset_key, spares), (obs, state)), None

    @jax.jit
    def scan(carry: Any, key: Any) -> Any:
        key, used = jax.random.split(key)
        # The barrier stops XLA from leaving out the observations, which nothing here reads.
        return jax.lax.scan(
            lambda c, k: step(jax.lax.optimization_barrier(c), k), carry, jax.random.split(used, SCAN_STEPS)
        )[0], key

    key = jax.random.PRNGKey(0)
    # Weak types would change after one scan, and make the second call compile again.
    carry = jax.tree.map(lambda leaf: leaf.astype(leaf.dtype), jax.jit(reset, static_argnums=1)(key, count))

    def advance() -> int:
        nonlocal carry, key
        carry, key = jax.block_until_ready(scan(carry, key))
        return count * SCAN_STEPS

    advance()
    return {"num_envs": count, "steps_per_second": steps_per_second(advance, seconds)}


def time_craftax(name: str, device: str, batch_sizes: list[int], seconds: float) -> dict[str, Any]:
    """Time Craftax at each batch size that fits in memory, and return the fastest, with all under "tried"."""
    import jax

    jax.config.update("jax_platforms", device)  # fail, and never fall back on another device
    tried = []
    for count in batch_sizes:
        try:
            tried.append(time_craftax_batch(name, count, seconds))
        except jax.errors.JaxRuntimeError as error:
            if not tried or "RESOURCE_EXHAUSTED" not in str(error):
                raise
    return max(tried, key=lambda result: result["steps_per_second"]) | {"tried": tried}


def main() -> None:
    """Time the peer that the command line names, and print the result as JSON."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("--device", choices=BATCH_SIZES, default="cpu")
    parser.add_argument("--batch-sizes", type=int, nargs="+")
    parser.add_argument("--seconds", type=float, default=5.0)
    args = parser.parse_args()
    package = args.peer.partition("-")[0]
    for needed in (package, *["numba"] * (package == "crafter")):  # without it, Crafter's noise is 15 times slower
        if importlib.util.find_spec(needed) is None:
            sys.exit(f"{needed} is not installed: pip install {needed}, or give --peer-python")
    with redirect_stdout(sys.stderr):
        if args.peer == "crafter":
            result = time_crafter(args.seconds)
        else:
            sizes = args.batch_sizes or list(BATCH_SIZES[args.device])
            result = time_craftax(CRAFTAX_IDS[args.peer], args.device, sizes, args.seconds)
    print(json.dumps({"version": metadata.version(package), **result}))


if __name__ == "__main__":
    main()
