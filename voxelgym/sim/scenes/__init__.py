"""The rules and kernels behind the batched scene calls: `set_blocks`, `blocks_at`, `spawn`, `give` and `teleport`."""
