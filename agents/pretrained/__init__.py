"""The checkpoints that come with the package. docs/baselines.md says how each was trained.

diamond-pixels-ppo sees 64×64 frames. diamond-ppo sees x-ray voxels, which show ore through rock.
"""

from pathlib import Path


def shipped() -> dict[str, Path]:
    """Return the path of each shipped checkpoint, by the name that `--policy` takes."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.safetensors"))}
