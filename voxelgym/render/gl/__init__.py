"""The OpenGL mesh renderer, for large frames. It reads a world on the host, and draws with GL 3.3 through moderngl.

- scene.py: draws one player's view. Start here.
- camera_sensors.py: the camera observations of a whole batch, for `renderer="gl"`.
- mesh_cache.py: which sections are in view, and their meshes, which mesher.py builds with light from lighting.py.
- frame_setup.py: the camera, sky and entity boxes of a frame. effects.py adds the hand and particles.
- cut_faces.py: the faces that close the box which the cutaway camera leaves out.
- resources.py, framebuffer.py and shaders/: the GL programs, textures and render targets.
- context.py: the process's one GL context. current_context.py saves and restores the user's own.
"""
