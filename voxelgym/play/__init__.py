"""The game in a window, for one or two people. Only `devices` and `window` import pygame."""
