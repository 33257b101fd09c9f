"""Users' sensors, rewards and tick rules, compiled into the step. `voxelgym.ext` exports the public names.

`definitions` has the decorators, `reading` and `writing` the functions that users' code may call, `budget` the limit
on its changes, and `kernels` the kernels that run it. `jit/user_functions.py` prepares it for the compiler.
"""
