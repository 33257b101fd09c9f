"""Vehicles: the physics of `boats` and `minecarts`, and `riding` those or a saddled pig."""
