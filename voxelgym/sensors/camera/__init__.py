"""The ray-cast first-person camera: rgb, depth and segmentation."""
