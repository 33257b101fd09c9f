"""Reading and checking TOML task files. docs/task-files.md describes the format.

task      `read_task` and `TaskFile`: the top-level keys, [options], [trials] and [actions]. Start here.
loading   Finding and parsing files, and merging in those that they extend.
dicts     The same for a task that is given as a Python mapping.
encoding  A task's merged tables as bytes, which identifies it and can be read again.
packs     Which content packs a task is read with.
rules     [start], [rules], [recipes] and [food].
shuffle   [shuffle]; `obtainable` is the tech tree with which it checks that every draw can be solved.
scenario  [structures], [mobs] and [blueprint].
rewards   [rewards], [achievements], [success] and [ends].
goals     [goals], with goal_splits for its held-out goals, and goal_sources for what its items are got from.
mazes     [maze] and [trail].
instructions  The key `instruction`, and the sentence of a task that lacks it.
arrays    The packed task's arrays, such as its reward terms and its structures' cells.
extents   The check that the start and the goal lie inside the world.
checks    Checks of tables and values that all the sections share.
"""
