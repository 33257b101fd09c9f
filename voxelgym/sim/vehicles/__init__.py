"""Boats, minecarts, and riding them or a pig."""
