"""Tasks: their files, their actions, and the kernels that run and score an episode."""
