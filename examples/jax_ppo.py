"""PPO in JAX alone, with the whole of training in one compiled function.

With no flags it learns Gather, in about a minute on two CPU cores. On a GPU, with the same loop for both:

    large="--num-envs 16384 --minibatches 32 --width 512 --discount 0.99 --learning-rate 1e-3"
    python examples/jax_ppo.py $large --steps 80000000 --task Diamond --max-episode-steps 400
    python examples/jax_ppo.py $large --steps 40000000 --task Craftax-Classic-Symbolic-v1   # pip install craftax
"""

import argparse
import dataclasses
import itertools
import time
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import voxelgym.jax
from voxelgym import Block

Tree = Any  # nested lists, tuples and dicts of arrays
REPORTS = 10  # lines of progress in a run


@dataclass(frozen=True)
class Config:
    """The settings, each of which is also a flag."""

    task: str = "Gather"  # one of voxelgym's with one agent, or a symbolic Craftax id
    seed: int = 0
    steps: int = 1_500_000  # over all worlds
    num_envs: int = 256
    max_episode_steps: int = 0  # of a voxelgym task; 0 for its own limit
    horizon: int = 16  # steps of each world between two updates
    minibatches: int = 8  # in the one pass over each rollout
    width: int = 128  # of the two hidden layers
    learning_rate: float = 2e-3  # it falls linearly to zero
    discount: float = 0.97
    gae_lambda: float = 0.85
    clip: float = 0.2
    entropy_weight: float = 0.02
    value_weight: float = 0.5
    max_grad_norm: float = 0.5


class BatchedCraftax:
    """A Craftax env with what a voxelgym env has built in: a batch, restarts, and the returns of episodes.

    Each step makes a new world for every 16 envs, and gives them to those that have ended ("optimistic resets").
    """

    def __init__(self, name: str, num_envs: int) -> None:
        from craftax.craftax_env import make_craftax_env_from_name

        self.env, self.num_envs = make_craftax_env_from_name(name, auto_reset=False), num_envs
        self.num_actions = self.env.num_actions

    def _new_worlds(self, key: jax.Array, count: int) -> Tree:
        return jax.vmap(self.env.reset)(jax.random.split(key, count))

    def reset(self, key: jax.Array) -> Tree:
        """Return the observations and the state of new worlds."""
        obs, worlds = jax.tree.map(lambda leaf: leaf.astype(leaf.dtype), self._new_worlds(key, self.num_envs))
        return obs, (worlds, jnp.zeros(self.num_envs))

    def step(self, key: jax.Array, state: Tree, actions: jax.Array) -> Tree:
        """Step every world, and return `(obs, state, reward, done, info)`."""
        (step_key, reset_key), (worlds, returns) = jax.random.split(key), state
        keys, spares = jax.random.split(step_key, self.num_envs), max(self.num_envs // 16, 1)
        obs, worlds, reward, done, info = jax.vmap(self.env.step)(keys, worlds, actions)
        picks, returns = jnp.cumsum(done) % spares, returns + reward

        def restart(new: jax.Array, old: jax.Array) -> jax.Array:
            return jnp.where(done.reshape(-1, *[1] * (old.ndim - 1)), new[picks], old)

        obs, worlds = jax.tree.map(restart, self._new_worlds(reset_key, spares), (obs, worlds))
        info |= {"returned_episode": done, "returned_episode_returns": returns, "terminated": done}
        return obs, (worlds, returns * ~done), reward, done, info


def block_features() -> np.ndarray:
    """Return three numbers for each block id: 1 if it is solid or -1 if a fluid, 1 for a log, and 1 for an ore."""
    table = np.zeros((256, 3), np.float32)
    for block in Block:
        is_fluid = "WATER" in block.name or "LAVA" in block.name
        table[block] = -1 if is_fluid else block != Block.AIR, block == Block.LOG, block.name.endswith("_ORE")
    return table * np.float32([0.25, 1, 1])  # most cells are solid, and would drown out the rest


def encode(obs: Tree) -> jax.Array:
    """Turn a batch of observations into rows of floats."""
    if not isinstance(obs, dict):  # Craftax's already are
        return obs
    numbers = [part.astype(jnp.float32) for name, part in obs.items() if name != "voxels"]
    parts = [jnp.sign(part) * jnp.log1p(jnp.abs(part)) for part in numbers]
    parts += [jnp.asarray(block_features())[obs["voxels"]], 4 * jax.nn.one_hot(obs["target"][:, 0].astype(int), 128)]
    return jnp.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)


def new_network(key: jax.Array, sizes: list[int]) -> Tree:
    """Return the weights and biases of a perceptron. The last layer starts near zero, for a uniform policy."""
    gains, keys = [*[2**0.5] * (len(sizes) - 2), 0.01], jax.random.split(key, len(sizes) - 1)
    return [
        (gain * jax.random.normal(key, (inputs, outputs)) / inputs**0.5, jnp.zeros(outputs))
        for key, gain, (inputs, outputs) in zip(keys, gains, itertools.pairwise(sizes), strict=True)
    ]


def forward(network: Tree, obs: Tree) -> tuple[jax.Array, jax.Array]:
    """Return the log-probability of each action, and the value."""
    rows = encode(obs)
    for weights, biases in network[:-1]:
        rows = jax.nn.relu(jax.nn.standardize(rows @ weights + biases))
    outputs = rows @ network[-1][0] + network[-1][1]
    return jax.nn.log_softmax(outputs[:, 1:]), outputs[:, 0]


def chosen(log_probs: jax.Array, actions: jax.Array) -> jax.Array:
    """Return the log-probability of each row's action."""
    return jnp.take_along_axis(log_probs, actions[:, None], axis=1)[:, 0]


def advantages(config: Config, rollout: dict[str, Any], last_value: jax.Array) -> jax.Array:
    """Return generalised advantage estimates, of shape (horizon, worlds).

    The observation after an end is the next episode's. So at a time limit, the value before the step stands in for
    that of the final observation.
    """

    def back(later: Tree, now: dict[str, Any]) -> Tree:
        advantage, value = later
        value = jnp.where(now["done"], now["value"] * ~now["terminated"], value)
        error = now["reward"] + config.discount * value - now["value"]
        advantage = error + config.discount * config.gae_lambda * ~now["done"] * advantage
        return (advantage, now["value"]), advantage

    return jax.lax.scan(back, (jnp.zeros_like(last_value), last_value), rollout, reverse=True)[1]


def loss(network: Tree, config: Config, batch: dict[str, Any]) -> jax.Array:
    """Return PPO's clipped loss, with its terms for the value and the entropy."""
    log_probs, value = forward(network, batch["obs"])
    ratio = jnp.exp(chosen(log_probs, batch["action"]) - batch["log_prob"])
    advantage = (batch["advantage"] - batch["advantage"].mean()) / (batch["advantage"].std() + 1e-8)
    gain = jnp.minimum(ratio * advantage, ratio.clip(1 - config.clip, 1 + config.clip) * advantage)
    value_error, entropy = value - batch["value"] - batch["advantage"], -(jnp.exp(log_probs) * log_probs).sum(1)
    return (config.value_weight * value_error**2 / 2 - gain - config.entropy_weight * entropy).mean()


def adam(config: Config, learner: Tree, gradient: Tree, total_steps: int) -> Tree:
    """Clip a gradient, and take one step of Adam. `learner` is (network, mean, mean square, steps taken)."""
    network, mean, square, steps = learner
    norm = jnp.sqrt(sum(jnp.sum(part**2) for part in jax.tree.leaves(gradient)))
    gradient = jax.tree.map(lambda part: part * jnp.minimum(1, config.max_grad_norm / (norm + 1e-12)), gradient)
    mean = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, mean, gradient)
    square = jax.tree.map(lambda old, new: 0.99 * old + 0.01 * new**2, square, gradient)
    rate, steps = config.learning_rate * (1 - steps / total_steps), steps + 1
    rate *= jnp.sqrt(1 - 0.99**steps) / (1 - 0.9**steps)
    network = jax.tree.map(lambda old, one, two: old - rate * one / (jnp.sqrt(two) + 1e-6), network, mean, square)
    return network, mean, square, steps


def report(steps: int, number: np.ndarray, sums: dict[str, np.ndarray]) -> None:
    """Print the means over the episodes that have ended in one part of the run, which is `steps` long."""
    count = sums["episodes"]
    means = f", return {sums['return'] / count:.2f}" if count else ""
    success = f", success {sums['success'] / count:.0%}" if count and "success" in sums else ""
    print(f"{steps * (int(number) + 1):>12,} steps: {count:,.0f} episodes{means}{success}", flush=True)


def train(config: Config, env: Any, updates: int, key: jax.Array) -> Tree:
    """Train for REPORTS times `updates` updates, and return the network."""

    def act(carry: Tree, key: jax.Array) -> Tree:
        (network, obs, state), (action_key, step_key) = carry, jax.random.split(key)
        log_probs, value = forward(network, obs)
        action = jax.random.categorical(action_key, log_probs)
        next_obs, state, reward, done, info = env.step(step_key, state, action)
        row = {"obs": obs, "action": action, "log_prob": chosen(log_probs, action), "value": value}
        row |= {"reward": reward, "done": done, "terminated": info["terminated"]}
        logged = {"episodes": 1.0, "return": info["returned_episode_returns"]}
        logged |= {"success": info["success"]} if "success" in info else {}
        return (network, next_obs, state), (row, {name: (one * done).sum() for name, one in logged.items()})

    def update(carry: Tree, key: jax.Array) -> Tree:
        (learner, obs, state), (act_key, order_key) = carry, jax.random.split(key)
        keys = jax.random.split(act_key, config.horizon)
        (network, obs, state), (rollout, logged) = jax.lax.scan(act, (learner[0], obs, state), keys)
        rollout["advantage"] = advantages(config, rollout, forward(network, obs)[1])
        rows = jax.tree.map(lambda part: part.reshape(-1, *part.shape[2:]), rollout)

        def learn(learner: Tree, picks: jax.Array) -> Tree:
            gradient = jax.grad(loss)(learner[0], config, jax.tree.map(lambda part: part[picks], rows))
            return adam(config, learner, gradient, REPORTS * updates * config.minibatches), None

        order = jax.random.permutation(order_key, len(rows["action"])).reshape(config.minibatches, -1)
        return (jax.lax.scan(learn, learner, order)[0], obs, state), logged

    def part_of_run(carry: Tree, number: jax.Array) -> Tree:
        keys = jax.random.split(jax.random.fold_in(run_key, number), updates)
        carry, logged = jax.lax.scan(update, carry, keys)
        steps = updates * config.horizon * config.num_envs
        jax.debug.callback(lambda *both: report(steps, *both), number, jax.tree.map(jnp.sum, logged))
        return carry, None

    network_key, reset_key, run_key = jax.random.split(key, 3)
    obs, state = env.reset(reset_key)
    network = new_network(network_key, [encode(obs).shape[1], config.width, config.width, 1 + env.num_actions])
    zeros = jax.tree.map(jnp.zeros_like, network)
    (learner, _, _), _ = jax.lax.scan(part_of_run, ((network, zeros, zeros, 0), obs, state), jnp.arange(REPORTS))
    return learner[0]


def main() -> None:
    """Train with the settings of the command line, and print the speed."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for field in dataclasses.fields(Config):
        flag = f"--{field.name.replace('_', '-')}"
        parser.add_argument(flag, type=type(field.default), default=field.default, help="default: %(default)s")
    config, started = Config(**vars(parser.parse_args())), time.perf_counter()
    if config.horizon * config.num_envs % config.minibatches:
        parser.error("--minibatches must divide --horizon times --num-envs")
    if config.task.startswith("Craftax"):
        env = BatchedCraftax(config.task, config.num_envs)
    else:
        env = voxelgym.jax.make(config.task, config.num_envs, max_episode_steps=config.max_episode_steps or None)
    updates, key = max(config.steps // (REPORTS * config.horizon * config.num_envs), 1), jax.random.key(config.seed)
    compiled = jax.jit(lambda key: train(config, env, updates, key)).lower(key).compile()
    ready = time.perf_counter()
    jax.block_until_ready(compiled(key))
    seconds, steps = time.perf_counter() - ready, REPORTS * updates * config.horizon * config.num_envs
    print(f"{steps / seconds:,.0f} steps/s on {jax.devices()[0].device_kind}: {seconds:.0f} s, ", end="")
    print(f"after {ready - started:.0f} s to make the env and compile")


if __name__ == "__main__":
    main()
