"""The sensors: the kernels that fill agents' observations. A sensor only reads the world.

- registry.py: every sensor's name and Gymnasium space, the presets of the `obs` option, and which kernels run.
- voxels.py: the block ids round the agent. occlusion.py hides those that it could not see, for `xray=False`.
- features.py: the low-dimensional sensors (entities, target, inventory, vitals, pose, aim, compass, dimension,
  messages). sight_lines.py says which entities can be seen, for `xray=False`.
- blueprint.py: the shape that a building task asks for.
- goal.py: the player's goal, as numbers and as the tokens of a sentence. phrasebook.py has the sentences' templates.
- lidar.py: distances and labels along rings of rays.
- action_masks.py: which actions would do something.
- camera/: the ray caster, for rgb, depth and segmentation; the labels, such as normals and flow; and the HUD.

Video and other pictures for people are in `voxelgym.render`.
"""
