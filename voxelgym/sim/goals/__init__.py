"""Goals that are set for each episode, in the structs of `state/goals.py`.

- `clauses`: write a goal, for any task that sets one.
"""
