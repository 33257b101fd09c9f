"""The game in a window for `voxelgym play`, locally or on a server. Only `devices` and `window` import pygame.

Modules:
    window: the window, its event loop and pausing.
    session, remote_session: a game on this machine; a game on a server.
    devices: key bindings for the keyboard, mouse and gamepad.
    input_state: the controls that are held, as choices on the action heads.
    seat: one person's controls, open screen and view.
    action_mapping: controls to the nearest action of a task, while a dataset is recorded.
    screens, item_screens: the GUI for signs and action lists; for the inventory, crafting, chests and furnaces.

Client prediction and the rest of the networking are in `voxelgym.net`.
"""
