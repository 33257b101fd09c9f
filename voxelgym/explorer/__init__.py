"""The scripted explorer: a kernel that reads the worlds and presses the keyboard's keys. It changes no world.

api/explorer_policy.py makes a policy of it.

- `deciding`: the kernel, and the choice of the next activity. Start here.
- `memory`: what an explorer remembers, and its random draws.
- `steering`: smooth turns, walking and the hotbar.
- `surveying`: where one can walk, swim and see.
- The activities: `roaming` (wander, look, swim), `digging` (dig, collect, escape), `building` and `fighting`.
"""
