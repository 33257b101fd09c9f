"""The envs that users hold, which validate all input, and the tools built on them.

- Envs: `env` (Gymnasium), `vector` (Gymnasium vector) and `parallel` (PettingZoo), on `base_env` and `one_world`.
- Parts of the vector env: `multitask` (several tasks in a batch), `next_episodes` (choosing tasks and seeds),
  `vector_state` (snapshots), `vector_info`, `async_steps`, `per_world` (`call`, `get_attr`, `set_attr`) and
  `world_selection`.
- `registry` (task ids), `seeds`, `levels` (choosing them) and `global_state` (for a centralised critic).
- `keyboard` is the action space of that name.
- `callbacks` runs `reward_fn`, `terminate_fn` and `on_reset`. `events` is the argument of the first two.
- `scenes` edits many worlds in one call, and `scene_rows` validates its arguments.
- The text sensor: `text_observation`, `action_failures` and `shared_text`.
- Tools: `evaluation` with `statistics`, `recording` (videos), `policies` (`--policy`), `explorer_policy` and
  `step_results`.
"""
