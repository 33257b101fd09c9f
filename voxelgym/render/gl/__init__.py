"""The mesh renderer, for large frames. It reads a world on the host, and draws with OpenGL 3.3 through moderngl."""
