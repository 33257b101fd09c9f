"""The first-person camera: a ray caster for the rgb, depth and segmentation sensors, on the CPU and on CUDA.

Rays are traced in SIMD packets (see jit/packets.py). Start at draw.py, which has the kernels.

- Setting up a frame: view.py (the pose and the ray through each pixel), section_table.py, and block_light.py with
  dimension_light.py.
- Terrain: terrain.py finds what a ray sees, with marching.py (voxel traversal), faces.py, surfaces.py (textures)
  and flat_blocks.py.
- Shortcuts, which change no pixel: skipping.py, with occupancy.py and skyline.py, and reuse.py.
- Entities: entities.py draws the boxes that model_boxes.py poses, at the angles from animation.py and
  dimension_poses.py.
- Colour: lighting.py, sky.py, dimension_sky.py, random_textures.py, colours.py, and output.py (fog, water and writing
  the pixels).
- Labels: labels.py, with normals.py, entity_labels.py and history.py; and calibration.py for the camera's matrices.
- The HUD: hud.py, with hand.py and hud_layout.py.

The OpenGL renderer in render/gl/ uses the same poses, brightness and sky colours. The labels and the HUD serve it too.
"""
