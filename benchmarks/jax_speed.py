"""Times voxelgym.jax under `lax.scan` against the Gymnasium batch, in interleaved rounds, on JAX's default device.

Both play Diamond with random actions, as `voxelgym bench` does: episodes are cut at 1,000 steps, their ends are
staggered, and resets count in the time. If Craftax is installed, Craftax-Classic runs in the same scan. On a GPU the
Gymnasium batch needs torch.
"""

import argparse
import importlib.util
import os
import runpy
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # torch needs the GPU's memory too

import jax
import numpy as np

import voxelgym
import voxelgym.jax
from voxelgym.cli.devices import hardware, synchronize, to_device
from voxelgym.cli.timing import EPISODE_STEPS, TASK

CRAFTAX = "Craftax-Classic-Symbolic-v1"
Runner = Callable[[], None]  # it takes one round of steps, and waits for them


def random_actions(choices: int, args: argparse.Namespace) -> np.ndarray:
    """Return the actions of a round, which every round repeats."""
    return np.random.default_rng(0).integers(choices, size=(args.steps, args.num_envs))


def scanned(env: Any, first: Any, args: argparse.Namespace) -> Runner:
    """Return a runner that steps a JAX env in a scan, from the `(obs, state)` of its reset."""

    def step(carry: Any, inputs: Any) -> Any:
        obs, state, *rest = env.step(inputs[0], carry[1], inputs[1])
        # The barrier stops XLA from leaving out the results that nothing here reads.
        return jax.lax.optimization_barrier(((obs, state), rest))[0], None

    @jax.jit
    def scan(carry: Any, key: jax.Array, actions: jax.Array) -> Any:
        key, used = jax.random.split(key)
        return jax.lax.scan(step, carry, (jax.random.split(used, args.steps), actions))[0], key

    carried, actions = [first, jax.random.key(0)], jax.numpy.asarray(random_actions(env.num_actions, args))

    def run() -> None:
        carried[:] = jax.block_until_ready(scan(*carried, actions))

    return run


def looped(envs: Any, args: argparse.Namespace) -> Runner:
    """Return a runner that steps a Gymnasium batch from Python."""
    actions = list(to_device(random_actions(envs.single_action_space.n, args), envs.device))

    def run() -> None:
        for row in actions:
            envs.step(row)
        synchronize(envs.device)

    return run


def make_runners(args: argparse.Namespace) -> tuple[dict[str, Runner], str]:
    """Return each contender's runner, warmed up, and a description of the hardware."""
    options = {"obs": args.obs, "max_episode_steps": EPISODE_STEPS, "num_threads": args.num_threads}
    env, key = voxelgym.jax.make(TASK, args.num_envs, **options), jax.random.key(0)
    elapsed, runners = np.arange(args.num_envs) * EPISODE_STEPS // args.num_envs, {}
    for mode in ("NextStep", "SameStep"):
        envs = voxelgym.VoxelVectorEnv(TASK, args.num_envs, device=env.device, autoreset_mode=mode, **options)
        envs.reset(seed=env.gymnasium_seeds(key), options={"elapsed_steps": elapsed})
        runners[f"Gymnasium batch, {mode}"] = looped(envs, args)
    runners["voxelgym.jax"] = scanned(env, env.reset(key, elapsed_steps=elapsed), args)
    for run in [*runners.values()] * max(args.warmup_steps // args.steps, 1):
        run()
    if not args.no_craftax and importlib.util.find_spec("craftax"):
        adapter = runpy.run_path(str(Path(__file__).parents[1] / "examples/jax_ppo.py"))["BatchedCraftax"]
        craftax = adapter(CRAFTAX, args.num_envs)
        runners[CRAFTAX] = scanned(craftax, jax.jit(craftax.reset)(key), args)
        runners[CRAFTAX]()
    return runners, hardware(env.device) + f", {envs.num_threads} in use" * (env.device == "cpu")


def main() -> None:
    """Print each contender's median speed, and that of its ratio to the default Gymnasium batch in the same round."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--num-envs", type=int, default=256 if jax.default_backend() == "cpu" else 16_384)
    parser.add_argument("--num-threads", type=int)
    parser.add_argument("--obs", default="voxels", choices=("voxels", "pixels"))
    parser.add_argument("--steps", type=int, default=200, help="in a round")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--warmup-steps", type=int, default=EPISODE_STEPS)
    parser.add_argument("--no-craftax", action="store_true")
    args = parser.parse_args()
    runners, machine = make_runners(args)
    speeds: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(args.rounds):
        for name, run in runners.items():
            started = time.perf_counter()
            run()
            speeds[name].append(args.steps * args.num_envs / (time.perf_counter() - started))
    print(f"{args.num_envs:,} worlds, {args.obs}, JAX {jax.__version__}, on {machine}")
    for name, rounds in speeds.items():
        ratios = np.divide(rounds, speeds["Gymnasium batch, NextStep"])
        spread = f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
        print(f"{name:<30}{statistics.median(rounds):>14,.0f} steps/s  {spread}")


if __name__ == "__main__":
    main()
