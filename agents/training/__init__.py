"""The trainer: recurrent PPO.

- `ppo` is the algorithm, with `network` and `optimiser`.
- `actor` plays its rollouts, with `bonus` (exploration) and `patience` (early restarts).
- `rollout` and `env_adapter` step the env, with any `extensions`. `policy` plays a checkpoint.
- `run` is the training loop, with `config`, `run_dir`, `checkpoints`, `logs` and `tensorboard_writer`.
- `distributed` is for several GPUs. `cuda_graphs`, `streams`, `precision`, `fused` and `triton_kernels` are for speed.

A *decision* is one action of the policy, which lasts for `repeat` env steps.
"""
