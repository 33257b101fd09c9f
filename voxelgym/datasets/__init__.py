"""Writes episodes as datasets for offline RL: `minari` is the Minari writer, and `hdf5` its crash-safe HDF5 file."""
