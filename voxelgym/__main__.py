"""`python -m voxelgym` is the `voxelgym` command."""

import sys

from voxelgym.cli import main

if __name__ == "__main__":
    sys.exit(main())
