"""Goals that are set for each episode, in the structs of `state/goals.py`.

- `clauses`: write a goal, for any task that sets one.
- `drawing`: draw one from a task's grammar, at the start of an episode.
- `counting`: count what players collect, craft, place, kill and build towards it.
- `judging`: at the end of a step, count what they touch, move on to the next stage, and record its events.

The last three are optional rules, which an env with no grammar never compiles.
"""
