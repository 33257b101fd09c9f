"""Collision, movement and rays, for every kind of body."""
