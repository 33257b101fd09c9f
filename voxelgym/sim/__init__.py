"""The rules of the game. `tick.py` lists them in order."""
