"""The game in a window, here or on a server. Only `devices` and `window` import pygame."""
