"""Worlds over the network: a server, its clients, and spectators of a training run."""
