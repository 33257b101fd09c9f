"""The life of entities: spawning, AI, damage and removal."""
