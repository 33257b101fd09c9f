"""Writes episodes as datasets.

- For offline RL: `minari` is the Minari writer, and `hdf5` its crash-safe HDF5 file.
- For `voxelgym collect`: `collection` decides the episodes, and `rounds` plays them into an `episode_video` each and a
  `spool` of arrays. `shards` writes those as WebDataset samples, and `shard_folder` keeps the index.
"""
