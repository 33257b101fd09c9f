"""The checkpoints that come with the package. docs/baselines.md says how each was trained.

diamond-ppo sees x-ray voxels, which show ore through rock. It is the best run of a preset that learns in 2 of 3 seeds.
"""

from pathlib import Path


def shipped() -> dict[str, Path]:
    """Return the path of each shipped checkpoint, by the name that `--policy` takes."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.safetensors"))}
