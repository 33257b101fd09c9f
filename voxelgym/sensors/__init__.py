"""What agents observe. A sensor only reads the world."""
