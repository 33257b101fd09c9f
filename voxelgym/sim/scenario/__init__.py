"""What a task sets up in a world: structures, mobs, waves and a shape to build."""
