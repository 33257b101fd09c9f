"""Pictures and videos for people. They are drawn from copies of worlds, so they can never change a trajectory.

- video_writer.py: writes frames to an mp4 or GIF file, through mp4_encoder.py or gif_encoder.py.
- recorder.py: draws the frames of a video of a batch as it steps, with interpolation.py for those between steps.
- env_render.py and window.py: an env's `render()`, and the window of `render_mode="human"`.
- follow_camera.py: draws one player's first-person, third-person or overhead view, with camera_placement.py.
- cutaway.py: the fourth camera, which cuts away the rock between itself and the player.
- hud.py and overlays.py: what is drawn over a frame, with the 2D drawing of draw2d.py.
- gl/: the OpenGL mesh renderer.

The ray caster that draws agents' observations is in `voxelgym.sensors.camera`.
"""
