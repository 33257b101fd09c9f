"""Set up a task's scenario in a world, from the tables of `state/scenario.py`.

- `places`: draw the random positions, and the random keys of everything else.
- `structures`: build the task's structures.
- `mob_groups`: spawn its entities, at the start or in waves.
- `blueprint`: draw the random shape of a building task, and compare the world with it.
- `targets`: name one of a maze's objects after another.
- `trail`: lead the players away with markers, and judge their guess at where they started.
"""
